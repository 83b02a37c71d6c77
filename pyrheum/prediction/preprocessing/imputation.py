"""Filling gaps by rules learnt from training rows. No rule sees an outcome or another new row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError
from pyrheum.formula.columns import Column
from pyrheum.prediction.preprocessing.donor_tree import DonorTree, donor_tree

SWEEPS = 10  # As in scikit-learn; the ridge makes the estimates settle sooner.
_WIDEST_CHAIN = 5_000  # Its matrix of slopes takes 200 MB.
_TIE = 1e-9  # Shares of a level that differ only by rounding.


@dataclass(frozen=True, eq=False)
class Coding:
    """The columns as standardised numbers, in which a factor has one for each level."""

    levels: NDArray[np.intp]  # By column; 0 for a measurement.
    centre: Floats
    scale: Floats

    @classmethod
    def of(cls, columns: Sequence[Column], values: Floats) -> "Coding":
        """Learn the means and SDs of the known values."""
        levels = np.array([len(column.levels or ()) for column in columns], dtype=np.intp)
        width = np.maximum(levels, 1).sum()
        raw = cls(levels, np.zeros(width), np.ones(width)).coded(values)
        counts = np.maximum((~np.isnan(raw)).sum(axis=0), 1)
        centre = np.nansum(raw, axis=0) / counts
        return cls(levels, centre, usable_scale(np.nansum((raw - centre) ** 2, 0) / counts, centre))

    @property
    def owners(self) -> NDArray[np.intp]:
        """The column from which each coded one comes."""
        return np.arange(len(self.levels)).repeat(np.maximum(self.levels, 1))

    def coded(self, values: Floats) -> Floats:
        """Return the coded rows, with NaN for each gap."""
        owners = self.owners
        coded = values[:, owners]
        if (dummy := self.levels[owners] > 0).any():
            level = (np.arange(len(owners)) - owners.searchsorted(owners))[dummy]
            coded[:, dummy] = np.where(np.isnan(coded[:, dummy]), np.nan, coded[:, dummy] == level)
        return (coded - self.centre) / self.scale

    def decoded(self, coded: Floats) -> Floats:
        """Return the columns, with each factor at its likeliest level."""
        raw, starts = coded * self.scale + self.centre, self.owners.searchsorted(self.positions)
        values = raw[:, starts]
        for j in np.flatnonzero(self.levels):
            shares = raw[:, starts[j] : starts[j] + self.levels[j]]
            values[:, j] = (shares >= shares.max(axis=1, keepdims=True) - _TIE).argmax(axis=1)
        return values

    @property
    def positions(self) -> NDArray[np.intp]:
        """The columns' numbers."""
        return np.arange(len(self.levels))


def usable_scale(variance: Floats, centre: Floats) -> Floats:
    """Return the SDs, with 1 for a column that is constant but for rounding."""
    spread = np.sqrt(variance)
    return np.where(spread > 1e-11 * np.abs(centre), spread, 1.0)


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The mean or commonest value among the nearest training rows that have one.

    Troyanskaya et al., Bioinformatics 2001;17:520.
    """

    coding: Coding
    donors: Floats

    @property
    def _weights(self) -> Floats:
        """A factor counts as one column, however many levels it has."""
        return 1 / np.maximum(self.coding.levels, 1)[self.coding.owners]

    @cached_property
    def _tree(self) -> DonorTree:
        return donor_tree(self.donors, self._weights)

    def estimates(self, values: Floats) -> Floats:
        """Return the rows with an estimate in each gap, or NaN where there is no donor."""
        from pyrheum.prediction.preprocessing.nearest_donors import nearest_means

        rows = nearest_means(self._tree, self._weights, self.coding.coded(values))
        # A row with no known value is no nearer to one donor than to another.
        blank = np.isnan(values).all(axis=1, keepdims=True)
        return np.where(blank, np.nan, self.coding.decoded(rows))


@dataclass(frozen=True, eq=False)
class Chain:
    """Chained equations: each column's expected value given the others, by ridge regression.

    van Buuren and Groothuis-Oudshoorn, J Stat Softw 2011;45(3).
    """

    coding: Coding
    slopes: Floats  # Column j holds the regression of coded column j on the rest.
    means: Floats
    limits: Floats  # The lowest and highest coded values, which no estimate passes.

    @classmethod
    def of(cls, coding: Coding, values: Floats) -> "Chain":
        """Alternate between the regressions and the gaps that they fill."""
        n, width = len(values), len(coding.centre)
        if width > _WIDEST_CHAIN:
            raise DataError(
                f'missing="mice" takes up to {_WIDEST_CHAIN:,} columns and levels, not {width:,}. '
                'Use missing="knn" or "median".'
            )
        coded = np.ascontiguousarray(coding.coded(values))
        gaps, coded = np.isnan(coded), np.nan_to_num(coded)
        limits, owners = np.array([coded.min(axis=0), coded.max(axis=0)]), coding.owners
        for _ in range(SWEEPS if gaps.any() else 1):
            means = coded.mean(axis=0)
            # One inverse holds every regression. A penalty of one for each column is the prior
            # that the others explain half of a column's variance.
            precision = _ridge_inverse(coded - means, min(width, 10 * n))
            slopes = -precision / precision.diagonal()
            for j in np.flatnonzero(coding.levels):
                span = np.flatnonzero(owners == j)
                slopes[:, span] = -precision[:, span] @ np.linalg.inv(precision[np.ix_(span, span)])
            slopes[owners[:, None] == owners] = 0.0
            chain = cls(coding, slopes, means, limits)
            chain._sweep(coded, gaps, 1)
        return chain

    def estimates(self, values: Floats) -> Floats:
        """Return the rows with an estimate in each gap."""
        coded = np.ascontiguousarray(self.coding.coded(values))
        gaps, coded = np.isnan(coded), np.nan_to_num(coded)
        self._sweep(coded, gaps, SWEEPS)
        return self.coding.decoded(coded)

    def _sweep(self, coded: Floats, gaps: NDArray[np.bool_], times: int) -> None:
        from pyrheum.prediction.preprocessing.expected_values import fill_expected

        intercepts = self.means - self.means @ self.slopes
        by_column = np.ascontiguousarray(self.slopes.T)
        fill_expected(coded, gaps, by_column, intercepts, self.limits, times)


def _ridge_inverse(x: Floats, penalty: float) -> Floats:
    """Invert the penalised cross-products, through the rows if they are fewer than the columns."""
    n, width = x.shape
    if width <= n:
        return np.asarray(np.linalg.inv(x.T @ x + penalty * np.eye(width)), dtype=float)
    return (np.eye(width) - x.T @ (np.linalg.inv(x @ x.T + penalty * np.eye(n)) @ x)) / penalty


@dataclass(frozen=True, eq=False)
class Imputer:
    """Fills the gaps, then adds a column of 0 and 1 for each ``indicated`` one."""

    method: str
    typical: Floats  # Each column's median or commonest level.
    indicated: NDArray[np.intp]
    rule: Neighbours | Chain | None
    reads: NDArray[np.intp]  # The columns that the rule knows.

    def filled(self, values: Floats) -> Floats:
        """Return complete rows."""
        gaps = np.isnan(values)
        filled = np.asfortranarray(np.where(gaps, self.typical, values))
        flags, gaps[:, self.indicated] = gaps[:, self.indicated], False
        if self.rule is not None and len(rows := np.flatnonzero(gaps[:, self.reads].any(axis=1))):
            estimates = values[rows]
            estimates[:, self.reads] = self.rule.estimates(estimates[:, self.reads])
            filled[rows] = np.where(gaps[rows] & ~np.isnan(estimates), estimates, filled[rows])
        return np.asfortranarray(np.hstack([filled, flags])) if len(self.indicated) else filled

    @property
    def sources(self) -> NDArray[np.intp]:
        """The column behind each position in a filled row."""
        return np.append(np.arange(len(self.typical)), self.indicated)

    def confined(
        self, columns: Sequence[Column], values: Floats, used: NDArray[np.intp]
    ) -> "Imputer":
        """Learn the rule again, from the columns behind some positions in a filled row."""
        reads = np.unique(self.sources[used])
        rule = _rule(self.method, [columns[j] for j in reads], values[:, reads])
        return replace(self, rule=rule, reads=reads)


def _rule(method: str, columns: Sequence[Column], values: Floats) -> Neighbours | Chain | None:
    if method not in ("knn", "mice"):
        return None
    coding = Coding.of(columns, values)
    return Neighbours(coding, coding.coded(values)) if method == "knn" else Chain.of(coding, values)


def learn_imputer(
    method: str, columns: Sequence[Column], values: Floats, indicate: Sequence[str]
) -> Imputer:
    """Learn from training rows. A column that they wholly lack becomes a constant."""
    gaps, rising = np.isnan(values), np.sort(values, axis=0)
    known, each = len(values) - gaps.sum(axis=0), np.arange(len(columns))
    typical = rising[(known - 1) // 2, each] / 2 + rising[known // 2, each] / 2
    for j, column in enumerate(columns):
        if column.levels is not None and known[j]:
            typical[j] = np.bincount(rising[: known[j], j].astype(np.intp)).argmax()
    wanted = np.array(
        [method == "indicator" or column.name in indicate for column in columns], bool
    )
    indicated, rule = np.flatnonzero(gaps.any(axis=0) & wanted), _rule(method, columns, values)
    return Imputer(method, np.nan_to_num(typical), indicated, rule, each)
