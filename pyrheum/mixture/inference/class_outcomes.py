"""What the classes predict: each outcome's mean by class, and a test that the classes differ."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.arguments import names_in, one_of, proportion
from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, quoted
from pyrheum.data.coding import read_variable
from pyrheum.data.declarations import codebook_of
from pyrheum.data.levels import Factor
from pyrheum.data.tables import require_columns
from pyrheum.mixture.inference import one_step
from pyrheum.mixture.inference.adjusting import Adjusters
from pyrheum.mixture.inference.class_means import ClassMeans
from pyrheum.mixture.inference.contrasts import contrasted, holm, pairs_of
from pyrheum.mixture.inference.estimates import Estimates
from pyrheum.mixture.inference.membership import METHODS, Membership
from pyrheum.mixture.inference.outcome_result import ClassOutcomes, TermWords
from pyrheum.mixture.inference.permutation_test import equal_means, equal_shares, no_effect

_MOST_LEVELS, _MOST_CATEGORIES = 20, 100  # As for items: more are an id or a measurement.


def outcomes(
    membership: Membership,
    data: Any,
    columns: Sequence[Hashable],
    method: str,
    level: float,
    *,
    adjust: Any = (),
    treatment: Hashable | None = None,
    reference: Hashable | None = None,
) -> Estimates:
    """Estimate each outcome's mean, or its levels' shares, in each class."""
    one_of("method", method, METHODS)
    proportion("level", level)
    table, columns = membership.join(data), names_in(columns)
    if not columns:
        raise DataError("columns is empty. Name one column or more.")
    if method == "one_step" and (names_in(adjust) or treatment is not None):
        raise DataError("adjust= and treatment= need method='three_step'.")
    require_columns(table, columns)
    against = None if reference is None else membership.position(reference)
    each, codebook = [], membership.codebook | codebook_of(data)
    words: TermWords = {}
    for name in columns:
        kept, terms, values = _read_outcome(table[name])
        adjusters = Adjusters.read(membership, table, kept, adjust, treatment, [name], codebook)
        if (adjusters.kept != kept).any():
            _, terms, values = _read_outcome(table[name][adjusters.kept])
        words |= _term_words(table[name][adjusters.kept], codebook)
        each.append(_Outcome(membership, adjusters, name, terms, values, method, level))

    def stacked(tables: Any) -> pd.DataFrame:
        return pd.concat(list(tables), ignore_index=True)

    estimates, terms = stacked(one.table() for one in each), each[0].adjusters.terms
    anything = np.any([one.adjusters.kept for one in each], axis=0)
    plain = not terms and treatment is None
    arms = {x: y for one in each for x, y in one.adjusters.arm_words(treatment, codebook).items()}
    options = {"adjust": terms or None, "treatment": treatment, "reference": reference}
    return ClassOutcomes(
        settings={"columns": columns, **options, "method": method, "level": level},
        left_out=membership.left_out(anything, "no outcome" if plain else "a value is missing"),
        codebook=codebook,
        table=estimates,
        overall={"n": len(table), "method": method},
        tests=stacked(one.tests(treatment) for one in each),
        contrasts=stacked(one.contrasts(against) for one in each),
        effects=None if treatment is None else stacked(one.effects() for one in each),
        term_words=words,
        arm_words=arms,
        adjusted_for=each[0].adjusters.term_words,
        remarks=membership.remarks,
    )


def _read_outcome(column: pd.Series) -> tuple[Mask, list[str], Floats]:
    """Return who has the outcome, its terms, and their values: a number, or each level's 0 or 1."""
    variable = read_variable(column)
    if isinstance(variable, Factor):
        kept, n_levels = variable.codes >= 0, len(variable.levels)
        if n_levels > (_MOST_CATEGORIES if column.dtype == "category" else _MOST_LEVELS):
            raise DataError(
                f"Column {column.name!r} looks like an id, with {n_levels:,} different labels. "
                "Leave it out, or merge its levels."
            )
        terms = [str(level) for level in variable.levels]
        values = np.eye(n_levels)[variable.codes[kept]]
    else:
        kept = ~np.isnan(variable)
        terms, values = ["mean"], variable[kept, None]
    if not np.any(values != values[:1]):
        raise DataError(f"Column {column.name!r} does not vary among the patients who have it.")
    return kept, terms, values


def _term_words(column: pd.Series, codebook: Codebook) -> TermWords:
    """Word the terms worth showing. Of two levels, the first only mirrors the second."""
    name, variable = column.name, read_variable(column)
    if isinstance(variable, Factor):
        shown = variable.levels[1 if len(variable.levels) == 2 else 0 :]
        return {(name, str(level)): (codebook.condition(name, level), True) for level in shown}
    if np.isin(variable, [0, 1]).all():
        return {(name, "mean"): (codebook.condition(name, 1, yes_no=True), True)}
    return {(name, "mean"): (codebook.variable(name), False)}


@dataclass(frozen=True)
class _Outcome:
    """One outcome. Its means are by *cell*: each class in the first arm, then in the next."""

    membership: Membership
    adjusters: Adjusters
    name: Hashable
    terms: list[str]
    values: Floats  # A column for each term.
    method: str
    level: float

    @cached_property
    def posteriors(self) -> Floats:
        return self.membership.among(self.adjusters.kept, self.adjusters.design)

    @cached_property
    def cells(self) -> Floats:
        return np.hstack([self.posteriors * arm[:, None] for arm in self.adjusters.in_arm.T])

    @cached_property
    def means(self) -> list[ClassMeans]:
        """For each term."""
        membership, adjusters, name = self.membership, self.adjusters, self.name
        design = np.c_[self.cells, adjusters.covariates]
        if np.linalg.matrix_rank(design, rtol=1e-7) < design.shape[1]:
            raise DataError(f"The classes follow from {quoted(adjusters.terms)}. Adjust for less.")
        arms = np.eye(len(adjusters.arms))
        distortions = np.kron(arms, membership.corrected.distortions).astype(float)
        means = [
            ClassMeans.three_step(column, self.cells, distortions, adjusters.covariates)
            for column in self.values.T
        ]
        if self.method == "three_step":
            return means
        joint = one_step.means(membership, adjusters.kept, self.values, name).T
        return [one_step.checked(*pair, name) for pair in zip(joint, means, strict=True)]

    def table(self) -> pd.DataFrame:
        classes, arms = self.membership.classes, self.adjusters.arms
        by_term = [each.table(self.level) for each in self.means]
        columns = {key: np.column_stack([each[key] for each in by_term]) for key in by_term[0]}
        if len(self.terms) > 1:  # Shares that were raised to zero leave the others too large.
            columns["estimate"] /= columns["estimate"].sum(axis=1, keepdims=True)
        order = np.arange(len(arms) * len(classes)).reshape(len(arms), -1).T.ravel()
        keys = {"class": classes} | ({"arm": arms} if len(arms) > 1 else {})
        keys |= {"term": self.terms}
        table = pd.MultiIndex.from_product([*keys.values()], names=[*keys]).to_frame(index=False)
        return self._named(table.assign(**{x: y[order].ravel() for x, y in columns.items()}))

    def effects(self) -> pd.DataFrame:
        classes = self.membership.classes
        return self._contrasted(np.eye(len(classes)), {"class": classes})

    def contrasts(self, reference: int | None) -> pd.DataFrame:
        classes = self.membership.classes
        own, other = pairs_of(len(classes), reference)
        weights = np.eye(len(classes))[own] - np.eye(len(classes))[other]
        table = self._contrasted(weights, {"class": classes[own], "against": classes[other]})
        return table.assign(p_holm=holm(table["p_value"].to_numpy()))

    def _contrasted(self, weights: Floats, keys: dict[str, Any]) -> pd.DataFrame:
        """Combine the classes' means or, with a treatment, each arm's effects in them."""
        arms, rows = self.adjusters.arms, pd.DataFrame(keys)
        if len(arms) > 1:
            weights = np.kron(np.eye(len(arms))[1:] - np.eye(len(arms))[0], weights)
            rows = pd.concat([rows.assign(arm=arm) for arm in arms[1:]], ignore_index=True)
        tables = [
            rows.assign(term=self.terms[j]).join(contrasted(self.means[j], weights, self.level))
            for j in self._telling
        ]
        return self._named(pd.concat(tables, ignore_index=True))

    @property
    def _telling(self) -> range:
        """The terms to compare. Of two levels, the first only mirrors the second."""
        return range(1 if len(self.terms) == 2 else 0, len(self.terms))

    def tests(self, treatment: Hashable | None) -> pd.DataFrame:
        adjusters, posteriors, k = self.adjusters, self.posteriors, len(self.membership.classes)
        if adjusters.design.shape[1] == 1:
            rows = [self._unadjusted_test()]
        else:
            rows = [self._adjusted_test(posteriors[:, 1:], adjusters.design)]
        if treatment is not None:
            crossed = np.delete(self.cells[:, k:], np.s_[::k], axis=1)
            rows.append(self._adjusted_test(crossed, np.c_[adjusters.design, posteriors[:, 1:]]))
        table = pd.DataFrame(rows, columns=["statistic", "df", "p_value"])
        table.insert(0, "n", len(self.values))
        if treatment is not None:
            table.insert(0, "term", ["class", f"class by {treatment}"])
        return self._named(table)

    def _unadjusted_test(self) -> tuple[float, int, float]:
        posteriors, values = self.membership.fitted[self.adjusters.kept], self.values
        test = equal_shares if len(np.unique(values)) == 2 else equal_means
        values = values[:, 1:] if len(self.terms) > 1 else values
        statistic, p_value = test(posteriors, values, self.membership.seed)
        return statistic, (posteriors.shape[1] - 1) * values.shape[1], p_value

    def _adjusted_test(self, terms: Floats, known: Floats) -> tuple[float, int, float]:
        """Permute residuals. Several levels are tested one by one, under Bonferroni's bound."""
        basis, values = np.linalg.qr(known)[0], self.values[:, self._telling]
        terms, residuals = (columns - basis @ (basis.T @ columns) for columns in (terms, values))
        if np.any(residuals.std(axis=0) < 1e-9 * values.std(axis=0)):
            raise DataError(f"{self.name!r} follows from what it is adjusted for. Adjust for less.")
        tests = [
            no_effect(terms, self.cells, x[:, None], self.membership.seed) for x in residuals.T
        ]
        statistic, p_value = min(tests, key=lambda test: test[1])
        return statistic, terms.shape[1], min(p_value * len(tests), 1)

    def _named(self, table: pd.DataFrame) -> pd.DataFrame:
        table.insert(0, "outcome", [self.name] * len(table))
        return table
