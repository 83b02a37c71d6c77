"""Tests of a difference between groups, as R computes them, and standardised differences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtr, stdtr

from pyrheum.clinical.table_one.fisher import fisher_p_value
from pyrheum.core.arrays import Floats, Integers

# Each test's name in the table, and in a sentence.
IN_WORDS = {
    "Student's t": "Student's t test",
    "Welch's t": "Welch's t test",
    "ANOVA": "analysis of variance",
    "Welch's ANOVA": "Welch's analysis of variance",
    "Wilcoxon, exact": "Wilcoxon's exact rank-sum test",
    "Wilcoxon, corrected": "Wilcoxon's rank-sum test with a continuity correction",
    "Kruskal-Wallis": "the Kruskal-Wallis test",
    "Chi-squared, corrected": "the chi-squared test with Yates's correction",
    "Chi-squared, uncorrected": "the chi-squared test",
    "Fisher's exact": "Fisher's exact test",
}


class GroupTest(NamedTuple):
    """A named test. With no name, the data allowed none."""

    test: str = ""
    statistic: float = np.nan
    df: float = np.nan
    df_denominator: float = np.nan
    p_value: float = np.nan


def compare_means(n: Floats, mean: Floats, variance: Floats, *, pooled: bool) -> GroupTest:
    """Compare means by a t test for two groups, or an analysis of variance for more."""
    k = len(n)
    if pooled:
        df = n.sum() - k
        squares = np.nansum((n - 1) * variance)
        if not squares > 0:
            return GroupTest()
        error = squares / df / n
    else:
        error = variance / n
        if np.isnan(error).any() or not (error.any() if k == 2 else error.all()):
            return GroupTest()
    if k == 2:
        if not pooled:
            df = error.sum() ** 2 / (error**2 / (n - 1)).sum()
        t = (mean[0] - mean[1]) / np.sqrt(error.sum())
        name = "Student's t" if pooled else "Welch's t"
        return GroupTest(name, t, df, np.nan, 2 * stdtr(df, -abs(t)))
    share = 1 / error / (1 / error).sum()
    f = ((mean - share @ mean) ** 2 / error).sum() / (k - 1)
    if not pooled:
        imbalance = ((1 - share) ** 2 / (n - 1)).sum() / (k**2 - 1)
        f, df = f / (1 + 2 * (k - 2) * imbalance), 1 / (3 * imbalance)
    return GroupTest("ANOVA" if pooled else "Welch's ANOVA", f, k - 1, df, fdtrc(k - 1, df, f))


def compare_ranks(samples: Sequence[Floats]) -> GroupTest:
    """Compare by Wilcoxon's rank-sum test for two groups, or Kruskal and Wallis's for more."""
    values, ties = np.unique(np.concatenate(samples), return_counts=True)
    if len(values) == 1:
        return GroupTest()
    n = np.array([len(sample) for sample in samples], dtype=float)
    total = n.sum()
    centred_ranks = np.cumsum(ties) - (ties + total) / 2
    excess = np.array([centred_ranks[values.searchsorted(sample)].sum() for sample in samples])
    variance = ties @ centred_ranks**2 / (total - 1)
    if len(n) > 2:
        h = (excess**2 / n).sum() / variance
        return GroupTest("Kruskal-Wallis", h, len(n) - 1, np.nan, chdtrc(len(n) - 1, h))
    w = excess[0] + n.prod() / 2
    if n.max() < 50 and ties.max() == 1:  # R's rule.
        from scipy.stats import mannwhitneyu

        exact = mannwhitneyu(*samples, method="exact").pvalue
        return GroupTest("Wilcoxon, exact", w, p_value=exact)
    z = max(abs(excess[0]) - 0.5, 0) / np.sqrt(variance * n.prod() / total)
    return GroupTest("Wilcoxon, corrected", w, p_value=2 * ndtr(-z))


def expected_counts(table: Integers) -> Floats:
    """Return the counts expected if the groups did not differ."""
    return np.outer(table.sum(axis=1), table.sum(axis=0) / table.sum())


def chi_squared(table: Integers, *, correct: bool) -> GroupTest:
    """Do Pearson's test; as in R, Yates's correction applies to 2 by 2 tables alone."""
    expected = expected_counts(table)
    gaps = np.abs(table - expected)
    df = (table.shape[0] - 1) * (table.shape[1] - 1)
    corrected = correct and df == 1
    statistic = (np.maximum(gaps - 0.5 * corrected, 0) ** 2 / expected).sum()
    name = "Chi-squared, corrected" if corrected else "Chi-squared, uncorrected"
    return GroupTest(name, statistic, df, np.nan, chdtrc(df, statistic))


def fisher(table: Integers) -> GroupTest:
    """Do Fisher's exact test."""
    return GroupTest("Fisher's exact", p_value=fisher_p_value(table))


def mean_difference(mean: Floats, variance: Floats) -> float:
    """Return the absolute standardised difference of means, averaged over pairs of groups."""
    gap = np.abs(mean[:, np.newaxis] - mean)
    with np.errstate(divide="ignore", invalid="ignore"):
        pairs = gap / np.sqrt((variance[:, np.newaxis] + variance) / 2)
    return _mean_of_pairs(np.where(gap == 0, 0, pairs))


def share_difference(table: Integers) -> float:
    """Return Yang and Dalton's standardised difference, averaged over pairs of rows.

    Their Mahalanobis distance has a closed form, so a level that a group lacks does no harm.
    """
    shares = table / table.sum(axis=1, keepdims=True)
    p, q = shares[:, np.newaxis], shares
    both = np.where(p + q > 0, p + q, 1)
    apart, overlap = ((p - q) ** 2 / both).sum(axis=2), (p * q / both).sum(axis=2)
    with np.errstate(divide="ignore"):
        return _mean_of_pairs(np.sqrt(apart / overlap))


def _mean_of_pairs(pairs: Floats) -> float:
    return float(pairs.sum() / (pairs.size - len(pairs)))
