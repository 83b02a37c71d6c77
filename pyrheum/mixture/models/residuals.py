"""Bivariate residuals: how far each pair of items is from independent within the classes."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats, Integers
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, quoted
from pyrheum.mixture.items import Answers, Items
from pyrheum.mixture.models.item_model import Profiles

MOST_LEVELS = 5_000
# What a printed summary can check in about half a second: levels, and rows times levels squared.
_QUICK_LEVELS, _QUICK_PRODUCTS = 1_200, 2e10
_CELLS_AT_ONCE = 4_000_000
# The chance of a false alarm among all the pairs.
_ALARM = 0.01


def measurable(items: Items, rows: int, *, quickly: bool = False) -> bool:
    levels = int(items.n_levels.sum()) + len(items.continuous)
    if quickly and (levels > _QUICK_LEVELS or rows * levels**2 > _QUICK_PRODUCTS):
        return False
    return bool(np.sum(items.n_levels > 1) + len(items.continuous) > 1 and levels <= MOST_LEVELS)


@dataclass(frozen=True)
class Residuals:
    """Each matrix is items by items."""

    names: list[Hashable]
    pearson: Floats
    deviance: Floats
    df: Integers

    @classmethod
    def of(cls, items: Items, answers: Answers, memberships: Floats, profiles: Profiles) -> Self:
        """``memberships`` are the patients' posteriors times their weights."""
        if not measurable(items, len(memberships)):
            raise DataError(
                "Bivariate residuals need two items that vary, and at most "
                f"{MOST_LEVELS:,} levels in all."
            )
        observed, expected = _pair_tables(items, answers, memberships, profiles.probabilities)

        def by_pair(cells: Floats) -> Floats:
            return items.by_item(items.by_item(cells).T)

        expected = np.maximum(expected, 1e-300)
        pearson = by_pair((observed - expected) ** 2 / expected)
        deviance = 2 * by_pair(observed * np.log(np.maximum(observed, 1e-300) / expected))
        mixed, among = _score_tests(items, answers, memberships, profiles)
        pearson = np.block([[pearson, mixed.T], [mixed, among]])
        deviance = np.block([[np.maximum(deviance, 0), mixed.T], [mixed, among]])
        free = np.r_[items.n_levels - 1, np.ones(len(items.continuous), dtype=np.int64)]
        return cls(items.names, pearson, deviance, np.outer(free, free))

    def matrix(self) -> pd.DataFrame:
        """Return Pearson's statistic per degree of freedom; NaN for an item with itself."""
        residuals = self.pearson / np.where(self.df > 0, self.df, np.nan)
        np.fill_diagonal(residuals, np.nan)
        names = pd.Index(self.names, dtype=object, tupleize_cols=False)
        return pd.DataFrame(residuals, names, names)

    def pairs(self) -> pd.DataFrame:
        """Return a row per pair, the least likely under independence first."""
        from scipy.special import chdtrc

        at, matrix = np.nonzero(np.triu(self.df, 1)), self.matrix()
        table = pd.DataFrame(
            {
                "item_1": matrix.index[at[0]],
                "item_2": matrix.index[at[1]],
                "bvr": matrix.to_numpy()[at],
                "statistic": self.deviance[at],
                "df": self.df[at],
                "p_value": chdtrc(self.df[at], self.deviance[at]),
            }
        )
        return table.sort_values(["p_value", "bvr"], ascending=[True, False], ignore_index=True)

    def cautions(
        self, n: float, class_size: int, continuous: list[Hashable], codebook: Codebook
    ) -> list[str]:
        """Say so if BIC would pay for a pair's dependence, or for a class to absorb them all.

        A class has ``class_size`` parameters.
        """
        at, penalty = np.nonzero(np.triu(self.df, 1)), np.log(n)
        df, deviance = self.df[at], self.deviance[at]
        # Sparse tables inflate the deviance, and a stray rare answer inflates Pearson's statistic.
        absorbed = min(deviance.sum(), self.pearson[at].sum()) - df.sum() >= class_size * penalty
        if not len(df) or not (absorbed or np.any(deviance > df * penalty)):
            return []
        pairs = self.pairs()
        strong = (pairs["p_value"] < _ALARM / len(pairs)) & (pairs.statistic > pairs.df * penalty)
        if not (absorbed or strong.any()):
            return []
        worst = pairs.iloc[0]
        pair = worst["item_1"], worst["item_2"]
        declare = f" To model this pair, set dependent=[({quoted(pair)})]."
        return [
            "Items depend on each other within classes, most of all "
            f"{' and '.join(map(codebook.variable, pair))}, so BIC may overstate the number of "
            "subgroups." + ("" if set(pair) & set(continuous) else declare)
        ]


def _pair_tables(
    items: Items, answers: Answers, memberships: Floats, probabilities: Floats
) -> tuple[Floats, Floats]:
    """Count, and predict, every pair of levels among the patients who answered both items."""
    item, level = items.item_of_level, items.code_of_level
    observed = np.zeros((len(item), len(item)))
    both = np.zeros((memberships.shape[1], len(items.levels), len(items.levels)))
    step = _CELLS_AT_ONCE // max(len(item), 1)
    for start in range(0, len(memberships), step):
        codes, shares = answers.codes[:, start : start + step], memberships[start : start + step]
        marks = (codes[item] == level[:, None]) * np.sqrt(shares.sum(axis=1))
        observed += marks @ marks.T
        gaps = (codes < 0).any(axis=0)
        answered = (codes[:, gaps] >= 0).astype(float)
        for total, weights in zip(both, shares.T, strict=True):
            total += weights[~gaps].sum() + (answered * weights[gaps]) @ answered.T
    expected = np.zeros_like(observed)
    for total, chances in zip(both, probabilities, strict=True):
        expected += total[item][:, item] * np.outer(chances, chances)
    return observed, expected


def _score_tests(
    items: Items, answers: Answers, memberships: Floats, profiles: Profiles
) -> tuple[Floats, Floats]:
    """Test each continuous item's residuals within classes, against each item and each other."""
    present = ~np.isnan(answers.measures)
    residuals, products = np.zeros(present.shape), np.zeros((len(present), len(present)))
    for shares, means, sds in zip(memberships.T, profiles.means, profiles.sds, strict=True):
        standardised = np.nan_to_num((answers.measures - means[:, None]) / sds[:, None])
        residuals += standardised * shares
        products += (standardised * shares) @ standardised.T
    counted = present * memberships.sum(axis=1)
    mixed = np.zeros((len(present), len(items.levels)))
    for item, codes in enumerate(answers.codes if len(present) else []):
        marks = codes[:, None] == np.arange(items.n_levels[item])
        totals, counts = residuals @ marks, counted @ marks + 1e-300
        overall = totals.sum(axis=1) ** 2 / counts.sum(axis=1)
        mixed[:, item] = np.maximum(np.sum(totals**2 / counts, axis=1) - overall, 0)
    return mixed, products**2 / (counted @ present.T + 1e-300)
