"""One variable of Table 1: its summary in each group, and the comparison between them."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from pyrheum.clinical.grouping import Groups
from pyrheum.clinical.table_one import group_tests
from pyrheum.clinical.table_one.fisher import TooManyTablesError
from pyrheum.clinical.table_one.group_tests import GroupTest
from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.errors import DataError

NUMBER_TESTS = ["t", "anova", "welch", "wilcoxon", "kruskal"]
CATEGORY_TESTS = ["chi_squared", "fisher"]
_LEAST_EXPECTED = 5  # Below this count, R's chisq.test warns of its approximation.


class Cell(NamedTuple):
    """A variable, or one level of it, in one group. ``n`` counts the patients with a value."""

    n: int
    missing: int
    frequency: float = np.nan
    percent: float = np.nan
    mean: float = np.nan
    sd: float = np.nan
    median: float = np.nan
    q1: float = np.nan
    q3: float = np.nan


@dataclass(frozen=True)
class Characteristic:
    """``cells`` has, by level (None for numbers), a cell for all patients and one per group."""

    name: Hashable
    shown_as: Literal["mean", "median", "count"]
    cells: dict[Any, list[Cell]]
    comparison: GroupTest
    smd: float = np.nan
    doubt: str = ""  # Why its chi-squared test is approximate, if it is.

    @property
    def overall(self) -> Cell:
        """The cell of all patients, at the first level."""
        return next(iter(self.cells.values()))[0]


def of_numbers(
    name: Hashable,
    values: Floats,
    members: list[Integers],
    order: list[int],
    *,
    skewed: bool,
    test: str | None,
) -> Characteristic:
    """Summarise a measurement. ``members`` has each group's rows, and ``order`` R's order."""
    samples = [values[rows] for rows in members]
    observed = [np.sort(sample[~np.isnan(sample)]) for sample in samples]
    everyone = np.sort(np.concatenate(observed), kind="stable")  # Merges the sorted runs.
    cells = list(map(_cell, [everyone, *observed], map(len, [values, *samples])))
    shown_as: Literal["mean", "median"] = "median" if skewed else "mean"
    order = [at for at in order if len(observed[at])]
    moments = [(cell.n, cell.mean, cell.sd**2) for cell in (cells[1 + at] for at in order)]
    if len(moments) < 2:
        return Characteristic(name, shown_as, {None: cells}, GroupTest())
    n, mean, variance = np.array(moments).T
    if test is None:
        comparison = GroupTest()
    elif test in ("wilcoxon", "kruskal"):
        comparison = group_tests.compare_ranks([observed[at] for at in order])
    else:
        comparison = group_tests.compare_means(n, mean, variance, pooled=test != "welch")
    smd = group_tests.mean_difference(mean, variance)
    return Characteristic(name, shown_as, {None: cells}, comparison, smd)


def _cell(ordered: Floats, size: int) -> Cell:
    n = len(ordered)
    if not n:
        return Cell(0, size)
    # Summing a constant such as 0.1 would leave a spread of rounding error to be tested.
    mean = ordered[0] if ordered[0] == ordered[-1] else ordered.sum() / n
    centred = ordered - mean
    sd = (centred @ centred / (n - 1)) ** 0.5 if n > 1 else np.nan
    q1, median, q3 = (_quantile(ordered, share) for share in (0.25, 0.5, 0.75))
    return Cell(n, size - n, mean=mean, sd=sd, median=median, q1=q1, q3=q3)


def _quantile(ordered: Floats, share: float) -> float:
    # R's default rule. np.quantile, which cannot know of the order, costs more than all the rest.
    below, part = divmod((len(ordered) - 1) * share, 1)
    low = ordered.item(int(below))
    return low + part * (ordered.item(int(below) + 1) - low) if part else low


def of_categories(
    name: Hashable, levels: Groups, groups: Groups, *, test: str | None, correct: bool, tested: bool
) -> Characteristic:
    """Summarise a category. With no ``test``, Fisher's is used where counts are small."""
    width = len(levels.labels) + 1
    counts = np.bincount(
        groups.codes * width + levels.codes + 1, minlength=len(groups.labels) * width
    ).reshape(-1, width)
    rows = [counts.sum(axis=0).tolist(), *counts.tolist()]
    sizes = [(sum(row[1:]), row[0]) for row in rows]
    cells = {
        label: [
            Cell(n, missing, row[at], 100 * row[at] / n if n else np.nan)
            for row, (n, missing) in zip(rows, sizes, strict=True)
        ]
        for at, label in enumerate(levels.labels, start=1)
    } or {None: [Cell(*size) for size in sizes]}
    table = counts[:, 1:]
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if len(table) < 2:
        return Characteristic(name, "count", cells, GroupTest())
    comparison, doubt = _compare_counts(name, table, test, correct) if tested else (GroupTest(), "")
    smd = group_tests.share_difference(table)
    return Characteristic(name, "count", cells, comparison, smd, doubt)


def _compare_counts(
    name: Hashable, table: Integers, test: str | None, correct: bool
) -> tuple[GroupTest, str]:
    if table.shape[1] < 2:
        return GroupTest(), ""
    smallest = group_tests.expected_counts(table).min()
    if test == "fisher" or (test is None and smallest < _LEAST_EXPECTED):
        try:
            return group_tests.fisher(table), ""
        except TooManyTablesError:
            if test:
                raise DataError(
                    f"{name!r} has {table.shape[1]} levels in {len(table)} groups of "
                    f"{table.sum():,} rows: too many possible tables for Fisher's exact test. "
                    "Merge rare levels, or use the test 'chi_squared'."
                ) from None
    doubt = ""
    if smallest < _LEAST_EXPECTED:
        doubt = f"an expected count is {smallest:.2g}"
        doubt += "" if test else " and the table is too large for an exact test"
    return group_tests.chi_squared(table, correct=correct), doubt
