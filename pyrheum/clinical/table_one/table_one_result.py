"""Table 1 as numbers, and as the text that is printed."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import floor, log10
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.clinical.grouping import Groups
from pyrheum.clinical.table_one import markup
from pyrheum.clinical.table_one.balance_figure import draw_balance
from pyrheum.clinical.table_one.characteristics import Cell, Characteristic
from pyrheum.clinical.table_one.group_tests import IN_WORDS, GroupTest
from pyrheum.clinical.wording import row_unit
from pyrheum.core.account import Step, Topic
from pyrheum.core.errors import counted, quoted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.core.prose import joined, p_cell
from pyrheum.core.references import AUSTIN_2009
from pyrheum.core.result import Result
from pyrheum.io.writing import FilePath, csv_text
from pyrheum.stats.figure_labels import rows_height

_SUMMARIES = {"mean": "mean (SD)", "median": "median [Q1, Q3]", "count": "n (%)"}
_MISSING = "Missing, n (%)"
_MOST_NAMED = 6  # Of the variables that had the commonest test.


@dataclass(kw_only=True, repr=False, eq=False)
class TableOne(Result):
    """Patients described overall and by group.

    Attributes
    ----------
    table : DataFrame
        The printed table, as text.
    comparisons : DataFrame
        A row per variable: term, test, statistic, df, df_denominator, p_value, smd.
    data, groups : DataFrame, Series
        The patients and columns described, and each patient's group.
    """

    _most_rows = 2_000  # Table 1 is read whole.

    variables: list[Characteristic]
    data: pd.DataFrame
    grouping: Groups
    maybe_codes: list[Hashable]

    @property
    def groups(self) -> pd.Series:
        """Each patient's group."""
        return self.grouping.series(self.data.index)

    @property
    def comparisons(self) -> pd.DataFrame:
        """The test and the standardised difference of each variable."""
        rows = [(each.name, *each.comparison, each.smd) for each in self.variables]
        return pd.DataFrame(rows, columns=["term", *GroupTest._fields, "smd"])

    @property
    def table(self) -> pd.DataFrame:
        """The printed table."""
        rows = [row for each in self.variables for row in self._printed(each)]
        return pd.DataFrame(rows, columns=self._header)

    def tidy(self) -> pd.DataFrame:
        """Return a row per variable, level and group, with the variable's test on each."""
        rows = [
            (one.name, level, group, *cell, one.comparison.test, one.comparison.p_value, one.smd)
            for one in self.variables
            for level, cells in one.cells.items()
            for group, cell in zip(self._columns, cells, strict=False)
        ]
        names = ["term", "level", "group", *Cell._fields, "test", "p_value", "smd"]
        table = pd.DataFrame(rows, columns=names)
        table["level"] = pd.Series([row[1] for row in rows], dtype=object)
        return table

    def glance(self) -> pd.DataFrame:
        """Return the numbers of patients, groups and variables."""
        counts = {"n": len(self.data), "n_groups": len(self.grouping.labels)}
        counts |= {"n_variables": len(self.variables), "n_left_out": len(self.left_out)}
        return pd.DataFrame([counts])

    def headline(self) -> str:
        """Say who is described."""
        by = f", by {self.grouping.variable}" if self.settings["by"] else ""
        return f"Characteristics of {counted(len(self.data), self._unit)}{by}"

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the printed table, narrowed for a page: the footnotes name the tests."""
        rows = []
        for variable in self.variables:
            own = self._printed(variable)
            name, level, *cells = own[0]
            if not level:
                rows.append([name, *cells])
                continue
            n_groups = len(self._columns)
            rows.append([name, *[""] * n_groups, *cells[n_groups:]])
            for _, level, *cells in own:
                rows.append([f"  {level}", *cells[:n_groups], *[""] * (len(cells) - n_groups)])
        table = pd.DataFrame(rows, columns=[x for x in self._header if x != "Level"])
        complete = not self._any_missing
        hidden = ["Test", _MISSING] if complete else ["Test"]
        caption = f"Characteristics of the {self._unit}s{', with none missing' if complete else ''}"
        return {caption: table.drop(columns=hidden, errors="ignore")}

    def headings(self) -> dict[str, Heading]:
        return {"SMD": Heading("SMD", self._smd_meaning)}

    def methods(self) -> list[Step]:
        kinds = dict.fromkeys(_SUMMARIES[each.shown_as] for each in self.variables)
        by = f", overall and by {self.grouping.variable}" if self._compared else ""
        steps = [Step(f"Characteristics were summarised as {joined(kinds, 'or')}{by}.")]
        if self._compared:
            sentence = (
                f"Groups were compared by {joined(['standardised differences', *self._tests])}."
            )
            steps.append(Step(sentence, [AUSTIN_2009]))
        return steps

    def topics(self) -> set[Topic]:
        return {Topic.CHARACTERISTICS}

    def notes(self) -> list[str]:
        """Return the footnotes, and a reminder of columns that may be codes."""
        notes = self._cautions()
        if self.maybe_codes:
            names = quoted(map(self.label, self.maybe_codes), 20)
            notes.append(
                f"Summarised as numbers, though they have few values: {names}. "
                "List any that are codes in categorical=."
            )
        if self._any_missing and any(each.shown_as == "count" for each in self.variables):
            notes.append(self._denominator)
        if tests := self._tests:
            uses = {test: joined(names) for test, names in tests.items()}
            usual = max(tests, key=lambda test: len(tests[test]))
            if len(tests[usual]) > _MOST_NAMED:
                del uses[usual]
                uses[usual] = "the others" if uses else "all"
            notes.append(f"Tests: {'; '.join(f'{test} for {x}' for test, x in uses.items())}.")
        return notes

    def plots(self) -> dict[str, Plot]:
        """Return the figure of standardised differences, if there are groups."""
        size = (6.0, min(1.2 + rows_height(self.label(each.name) for each in self.variables), 60))
        caption = "Standardised differences between the groups. Under 0.1 counts as balanced."
        balance = Plot(TableOne._draw_balance, caption, size, reported=False)
        return {"balance": balance} if self._compared else {}

    def label(self, name: Hashable) -> str:
        """Return the printed name of a column."""
        return self.codebook.variable(name)

    def to_html(self, path: FilePath | None = None) -> str:
        """Return the table and its footnotes as HTML, and write them to ``path`` if given."""
        return markup.saved(markup.html(self.table, self._footnotes()), path, ".html", ".htm")

    def to_markdown(self, path: FilePath | None = None) -> str:
        """Return the table and its footnotes as Markdown, and write them to ``path`` if given."""
        return markup.saved(markup.markdown(self.table, self._footnotes()), path, ".md")

    def to_latex(self, path: FilePath | None = None) -> str:
        """Return a booktabs table with its footnotes, and write it to ``path`` if given."""
        return markup.saved(markup.latex(self.table, self._footnotes()), path, ".tex")

    def to_csv(self, path: FilePath | None = None) -> str:
        """Return the table as CSV, and write it to ``path`` if given."""
        return markup.saved(csv_text(self.table), path, ".csv")

    def _draw_balance(self, ax: Any) -> None:
        table = self.comparisons
        draw_balance(table.assign(term=table["term"].map(self.label)), ax)

    @property
    def _unit(self) -> str:
        return row_unit(self.settings["id"], self.data.index)

    @property
    def _compared(self) -> bool:
        return len(self.grouping.labels) > 1

    @property
    def _any_missing(self) -> bool:
        return any(each.overall.missing for each in self.variables)

    @property
    def _tested(self) -> bool:
        return self._compared and self.settings["tests"] is not False

    @property
    def _tests(self) -> dict[str, list[str]]:
        """The variables of each test that was run."""
        found: dict[str, list[str]] = {}
        for each in self.variables:
            if each.comparison.test:
                found.setdefault(IN_WORDS[each.comparison.test], []).append(self.label(each.name))
        return found

    @property
    def _header(self) -> list[str]:
        sizes = [len(self.data), *np.bincount(self.grouping.codes)]
        titles = [self._columns[0], *map(self.grouping.title, self._columns[1:])]
        groups = [f"{title} (n = {n:,})" for title, n in zip(titles, sizes, strict=False)]
        header = ["Variable", "Level", *groups, _MISSING]
        if self._tested:
            header += ["p", "Test"]
        return [*header, "SMD"] if self._compared else header

    @property
    def _denominator(self) -> str:
        return f"Percentages are of the {self._unit}s with a value."

    @property
    def _smd_meaning(self) -> str:
        pairs = ", averaged over pairs of groups" if len(self.grouping.labels) > 2 else ""
        return f"absolute standardised difference{pairs}"

    @property
    def _columns(self) -> list[Hashable]:
        if not self._compared:
            return ["Overall"]
        total, taken = "Overall", {str(label).casefold() for label in self.grouping.labels}
        while total.casefold() in taken:
            total += " (all groups)"
        return [total, *self.grouping.labels]

    def _cautions(self) -> list[str]:
        notes = super().notes() + [
            f"The chi-squared test of {self.label(each.name)!r} is approximate: {each.doubt}. "
            "Merge rare levels."
            for each in self.variables
            if each.doubt
        ]
        untested = [self.label(each.name) for each in self.variables if not each.comparison.test]
        if self._tested and untested:
            notes.append(f"Not tested, for lack of values or of variation: {quoted(untested, 20)}.")
        if self.settings["by"] and not self._compared:
            only = self.grouping.codebook.level(self.grouping.name, self.grouping.labels[0])
            notes.append(f"Every {self._unit} has {self.grouping.variable} {only}.")
        return notes

    def _footnotes(self) -> list[str]:
        key = self._denominator
        if self._compared:
            key += f" SMD: {self._smd_meaning}."
        if any(each.comparison.test.endswith(" corrected") for each in self.variables):
            key += " Corrected: with a continuity correction."
        return [key, *self._cautions()]

    def _printed(self, variable: Characteristic) -> list[list[str]]:
        name = variable.name
        levels = [
            ("" if at is None else self.codebook.level(name, at), cells)
            for at, cells in variable.cells.items()
        ]
        if list(variable.cells) in ([0, 1], [1]) and levels[-1][0].casefold() in ("1", "yes"):
            levels = [("", variable.cells[1])]
        overall = variable.overall
        digits = self.settings["digits"]
        if digits is None:
            spread = overall.q3 - overall.q1 if variable.shown_as == "median" else overall.sd
            digits = max(1, 1 - floor(log10(spread))) if spread > 0 else 1
        rows = [
            ["", level, *(_text(cell, variable, digits) for cell in cells[: len(self._columns)])]
            for level, cells in levels
        ]
        rows[0][0] = f"{self.label(variable.name)}, {_SUMMARIES[variable.shown_as]}"
        ending = [f"{overall.missing:,} ({100 * overall.missing / len(self.data):.1f})"]
        if self._tested:
            ending += [p_cell(variable.comparison.p_value), variable.comparison.test]
        if self._compared:
            ending.append(_number(variable.smd, 3))
        return [rows[0] + ending, *(row + [""] * len(ending) for row in rows[1:])]


def _text(cell: Cell, variable: Characteristic, digits: int) -> str:
    if not cell.n:
        return ""
    if variable.shown_as == "count":
        return f"{cell.frequency:,} ({cell.percent:.1f})"
    if variable.shown_as == "mean":
        return f"{_number(cell.mean, digits)} ({_number(cell.sd, digits) or 'n/a'})"
    median, q1, q3 = (_number(value, digits) for value in (cell.median, cell.q1, cell.q3))
    return f"{median} [{q1}, {q3}]"


def _number(value: float, digits: int) -> str:
    return "" if np.isnan(value) else f"{value:z.{digits}f}"
