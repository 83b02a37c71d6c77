"""Tests of one AUC against another, or against chance."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.arguments import one_of, proportion
from pyrheum.core.errors import DataError, FitError, quoted
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading, decimals
from pyrheum.core.prose import estimate_text, p_text
from pyrheum.core.references import DELONG_1988
from pyrheum.core.result import Result
from pyrheum.stats import ranks, score_figures
from pyrheum.stats.areas import Area, bootstrap_areas
from pyrheum.stats.roc import RocCurve, roc, too_few

if TYPE_CHECKING:
    from pyrheum.core.random import Seed

_METHODS = {"delong": "DeLong's", "bootstrap": "Bootstrap", "mann_whitney": "Mann-Whitney"}
# From this many cases or controls on, R's wilcox.test uses the normal approximation.
_EXACT_BELOW = 50


def roc_test(
    curve: RocCurve,
    other: RocCurve | None = None,
    *,
    paired: bool = True,
    method: Literal["delong", "bootstrap", "mann_whitney"] | None = None,
    alternative: Literal["two_sided", "greater", "less"] = "two_sided",
    level: float = 0.95,
    times: int = 2000,
    seed: "Seed" = 1,
    specificity: tuple[float, float] | None = None,
    sensitivity: tuple[float, float] | None = None,
    standardize: bool = False,
) -> "RocTest":
    """Test whether two AUCs differ, as ``pROC::roc.test``, or whether one differs from 0.5.

    Parameters
    ----------
    curve, other : RocCurve
        From ``rh.roc``. Without ``other``, the test is against chance.
    paired : bool
        Whether both curves are of the same patients. This is checked: rows are matched by index,
        their outcomes must agree, and a row that lacks either score is left out of both.
    method : {"delong", "bootstrap", "mann_whitney"}, optional
        By default DeLong's test; the stratified bootstrap for partial areas; and against chance
        the Mann-Whitney test, as R's ``wilcox.test``, with "delong" as the other choice.
    alternative : {"two_sided", "greater", "less"}
        "greater" means that ``curve`` has the larger AUC.
    level : float
        The confidence level of the difference's two-sided interval.
    times, seed : int
        The number of bootstrap samples, and the ``set.seed`` that precedes them.
    specificity, sensitivity, standardize
        Compare partial areas, as in ``RocCurve.partial_auc``.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44:837.
    Robin et al. (2011), BMC Bioinformatics 12:77.

    Examples
    --------
    >>> flare = [0, 0, 0, 1, 1, 1]
    >>> test = rh.roc_test(rh.roc(flare, [1, 2, 4, 3, 5, 6]), rh.roc(flare, [1, 5, 3, 2, 6, 4]))
    >>> round(test.estimate, 3)
    0.222
    """
    curves = [curve] if other is None else [curve, other]
    for given in curves:
        if not isinstance(given, RocCurve):
            raise DataError(
                f"roc_test compares curves, not a {type(given).__name__}. "
                "Make each with rh.roc(observed, score)."
            )
    one_of("paired", paired, [True, False])
    one_of("alternative", alternative, ["two_sided", "greater", "less"])
    area, level = Area.chosen(specificity, sensitivity, standardize), proportion("level", level)
    chosen = _method_against_chance(method, area) if other is None else area.method(method)
    left_out = pd.concat([given.left_out for given in curves])
    if other is not None and paired:
        curves, left_out = _on_shared_rows(curve, other)
    for given in curves:
        given.require_two_of_each()

    aucs = [area.observed(given.counts) for given in curves]
    if np.isnan(aucs).any():
        raise FitError(
            "A curve is below the diagonal in that range, where a standardized area is undefined. "
            "Use standardize=False."
        )
    estimate = aucs[0] - (0.5 if other is None else aucs[1])
    settings = {"paired": other is not None and paired, "method": chosen}
    settings |= {"alternative": alternative, "level": level, "standardize": standardize}
    settings |= {"specificity": specificity, "sensitivity": sensitivity}
    df = np.inf
    if chosen == "bootstrap":
        settings |= {"times": times, "seed": seed}
        rows = [(given.events, given.values) for given in curves]
        first, second = bootstrap_areas(rows, area, times, seed, paired=paired)
        variance = float(pd.Series(first - second).var())
    elif other is None:
        variance = curve.variance
    elif paired:
        variance = _paired_variance(*curves)
    else:
        variance, df = _welch(*curves)

    std_error = variance**0.5
    if chosen == "mann_whitney":
        statistic, p_value = _mann_whitney(curve, alternative)
    else:
        statistic, p_value = _wald(estimate, std_error, df, alternative)
    return RocTest(
        curves=tuple(curves),
        aucs=tuple(aucs),
        estimate=estimate,
        std_error=std_error,
        statistic=statistic,
        df=df,
        p_value=p_value,
        settings=settings,
        left_out=left_out,
        codebook=curve.codebook | curves[-1].codebook,
    )


def _method_against_chance(method: str | None, area: Area) -> str:
    if area.axis:
        raise DataError(
            "The test against chance is for the whole AUC. For a partial one, see curve.ci()."
        )
    method = "mann_whitney" if method is None else method
    one_of("Against chance, method", method, ["mann_whitney", "delong"])
    return method


def _on_shared_rows(curve: RocCurve, other: RocCurve) -> tuple[list[RocCurve], pd.Series]:
    """Return both curves on the same rows in the same order, and the rows that this leaves out."""
    left_out = curve.left_out
    if not (curve.index.equals(other.index) and left_out.index.equals(other.left_out.index)):
        if curve.index.has_duplicates or other.index.has_duplicates:
            raise _not_paired("their indexes differ and repeat some labels")
        first, second = ({*given.index, *given.left_out.index} for given in (curve, other))
        if first != second:
            alone = sorted(first ^ second, key=str)
            raise _not_paired(f"only one of them has row {quoted(alone, most=3)}")
        left_out = pd.concat([left_out, other.left_out[~other.left_out.index.isin(left_out.index)]])
        shared = curve.index[curve.index.isin(other.index)]
        if shared.empty:
            raise _not_paired("no row has both scores")
        curve, other = (
            replace(
                roc(given.observed.loc[shared], given.scores.loc[shared], event=given.labels[1]),
                words=given.words,
                codebook=given.codebook,
            )
            for given in (curve, other)
        )
    if (differ := curve.events != other.events).any():
        raise _not_paired(f"their events differ in row {quoted(curve.index[differ], most=3)}")
    return [curve, other], left_out


def _not_paired(cause: str) -> DataError:
    return DataError(
        f"The curves are not paired: {cause}. For the same patients, give both curves the same "
        "outcome, event and unique index; for different patients, use paired=False."
    )


def _paired_variance(curve: RocCurve, other: RocCurve) -> float:
    def shares(given: RocCurve) -> ranks.Floats:
        (controls, cases), levels = ranks.placements(given.counts), ranks.levels_of(given.values)
        return np.where(given.events, cases[levels], controls[levels])

    gaps = shares(curve) - shares(other)
    return float(sum(gaps[rows].var(ddof=1) / rows.sum() for rows in (curve.events, ~curve.events)))


def _welch(*curves: RocCurve) -> tuple[float, float]:
    variance = sum(curve.variance for curve in curves)
    spread = sum(curve.variance**2 / (len(curve.events) - 1) for curve in curves)
    return variance, variance**2 / spread if spread else np.inf


def _wald(estimate: float, std_error: float, df: float, alternative: str) -> tuple[float, float]:
    from scipy.special import stdtr

    if not std_error > 1e-14 and estimate:
        raise FitError(
            f"The difference of {estimate:.3g} has no variance, as when scores are constant or "
            "separate the outcomes completely, so it cannot be tested this way. Test each curve "
            "against chance with rh.roc_test(curve)."
        )
    statistic = estimate / std_error if estimate else 0.0
    less, greater = float(stdtr(df, statistic)), float(stdtr(df, -statistic))
    tails = {"less": less, "greater": greater, "two_sided": 2 * min(less, greater)}
    return statistic, tails[alternative]


def _mann_whitney(curve: RocCurve, alternative: str) -> tuple[float, float]:
    from scipy.stats import mannwhitneyu

    distinct = len(curve.counts.scores)
    if distinct == 1:
        return curve.n_cases * curve.n_controls / 2, 1.0
    exact = distinct == len(curve.values) and max(curve.n_cases, curve.n_controls) < _EXACT_BELOW
    test = mannwhitneyu(
        curve.values[curve.events],
        curve.values[~curve.events],
        alternative=alternative.replace("_", "-"),
        method="exact" if exact else "asymptotic",
    )
    return float(test.statistic), float(test.pvalue)


@dataclass(kw_only=True, repr=False, eq=False)
class RocTest(Result):
    """A test of a difference in AUC.

    Attributes
    ----------
    curves : tuple of RocCurve
        The one or two curves, on the rows that the test used.
    aucs : tuple of float
        Their areas, whole or partial.
    estimate, std_error : float
        The first area minus the second, or minus 0.5, and its standard error.
    statistic, df, p_value : float
        The statistic is z, with infinite ``df``; t for DeLong's unpaired test; and the W of
        ``wilcox.test`` for the Mann-Whitney test.
    """

    curves: tuple[RocCurve, ...]
    aucs: tuple[float, ...]
    estimate: float
    std_error: float
    statistic: float
    df: float
    p_value: float

    def ci(self) -> tuple[float, float]:
        """Return the two-sided confidence limits of the difference."""
        from scipy.special import stdtrit

        reach = float(stdtrit(self.df, (1 + self.settings["level"]) / 2)) * self.std_error
        return self.estimate - reach, self.estimate + reach

    def tidy(self) -> pd.DataFrame:
        """Return the difference, its test and its interval in one row."""
        names = [*(str(curve.name) for curve in self.curves), "0.5"]
        row: dict[str, Any] = {"term": " - ".join(names[:2])}
        row |= {
            key: getattr(self, key) for key in ("estimate", "std_error", "statistic", "p_value")
        }
        row["conf_low"], row["conf_high"] = self.ci()
        return pd.DataFrame([row])

    def glance(self) -> pd.DataFrame:
        """Return the test and how it was made."""
        how = {key: self.settings[key] for key in ("method", "paired", "alternative")}
        test = {"statistic": self.statistic, "df": self.df, "p_value": self.p_value}
        return pd.DataFrame([test | how])

    @property
    def _area(self) -> str:
        partial = any(self.settings[axis] is not None for axis in ("specificity", "sensitivity"))
        return "partial AUC" if partial else "AUC"

    @property
    def _test(self) -> str:
        design = (
            "" if len(self.curves) == 1 else "paired " if self.settings["paired"] else "unpaired "
        )
        return f"{_METHODS[self.settings['method']]} {design}test"

    @property
    def _labels(self) -> list[str]:
        first, second, *_ = *(curve.label for curve in self.curves), "chance"
        return ["the first curve", "the second curve"] if first == second else [first, second]

    def headline(self) -> str:
        return f"{self._test} of the {self._area} of {' against '.join(self._labels)}"

    def answer(self) -> Answer:
        (first, second), level = self._labels, self.settings["level"]
        areas = " against ".join(f"{area:.3g}" for area in [*self.aucs, 0.5][:2])
        verdict = "does not clearly differ from"
        if self.p_value < 1 - level:
            verdict = f"is {'higher' if self.estimate > 0 else 'lower'} than"
        elif (side := self.settings["alternative"]) != "two_sided":
            verdict = f"is not clearly {'higher' if side == 'greater' else 'lower'} than"
        other = f"that of {second}" if len(self.curves) > 1 else second
        return Answer(
            f"The {self._area} of {first} {verdict} {other}: {areas} ({p_text(self.p_value)}).",
            too_few(*self.curves),
            [f"The difference is {estimate_text(self.estimate, *self.ci(), level, 3)}."],
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        table = self.tidy().assign(term=" less ".join(self._labels))
        return {f"Difference in {self._area}": table.drop(columns="std_error")}

    def headings(self) -> Mapping[str, Heading]:
        return {"term": Heading("Scores"), "estimate": Heading("Difference", written=decimals(3))}

    def methods(self) -> list[Step]:
        settings, method = self.settings, self.settings["method"]
        against = " was compared with that of " if len(self.curves) > 1 else " was compared with "
        sentence = f"The {self._area} of {against.join(self._labels)}"
        for axis in "specificity", "sensitivity":
            if settings[axis] is not None:
                sentence += ", over a {} of {:g} to {:g}".format(axis, *sorted(settings[axis]))
                sentence += " with McClish's correction," if settings["standardize"] else ","
        sentence += " by " + {"delong": "", "bootstrap": "a ", "mann_whitney": "the "}[method]
        sentence += self._test.replace("Bootstrap", "bootstrap")
        if method == "bootstrap":
            sentence += f" of {settings['times']:,} samples (random seed {self.seed})"
        sentence += "" if settings["alternative"] == "two_sided" else ", one-sided"
        sentence += ", with DeLong's interval" if method == "mann_whitney" else ""
        return [Step(f"{sentence}.", [] if method == "bootstrap" else [DELONG_1988])]

    def notes(self) -> list[str]:
        notes = super().notes()
        if self.settings["alternative"] != "two_sided":
            notes.append(f"The test is one-sided ({self.settings['alternative']}).")
        if self.settings["method"] == "mann_whitney":
            notes.append("The standard error and the interval are DeLong's.")
        if len(self.curves) == 2 and not self.settings["paired"]:
            curve, other = self.curves
            if curve.index.equals(other.index) and np.array_equal(curve.events, other.events):
                notes.append("The curves seem to be of the same patients; if so, use paired=True.")
        return notes

    def plots(self) -> dict[str, Plot]:
        return {"roc": score_figures.COMPARED_ROCS}
