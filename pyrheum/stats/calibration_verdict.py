"""Whether predictions are calibrated, in words. benchmarks/model_verdicts.py tries the rule."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from pyrheum.core.account import Step
from pyrheum.core.prose import estimate_text
from pyrheum.core.references import VAN_CALSTER_2016
from pyrheum.stats.measure_words import measure_text
from pyrheum.stats.measured import Measured

# A fault must be clear from chance and large enough to matter, since a huge cohort finds some fault
# in any model. A slope of 0.9 is the least that Riley et al. accept (BMJ 2020;368:m441).
_SLOPE, _RATIO = 0.9, 0.9
_BIAS = 0.1  # Of a number, as a share of its RMSE.
# Calibration is called good only if the intervals rule out a fault of this size.
_GROSS_SLOPE, _GROSS_RATIO, _GROSS_BIAS = 0.7, 0.75, 0.3
_SIGNIFICANT = 0.05
_GOOD, _UNKNOWN, _SUSPECT, _FAULT = range(4)

CALIBRATION_STEP = Step(
    "Calibration was assessed by its slope and intercept, and by a lowess curve of outcome on "
    "prediction.",
    [VAN_CALSTER_2016],
)


class CalibrationVerdict(NamedTuple):
    """A sentence, and whether it reports a fault."""

    sentence: str
    is_fault: bool

    @property
    def cautions(self) -> list[str]:
        return [self.sentence] if self.is_fault else []

    @property
    def details(self) -> list[str]:
        return [] if self.is_fault else [self.sentence]


def calibration_verdict(
    parts: Mapping[str, Mapping[str, Measured]], level: float
) -> CalibrationVerdict:
    """Judge each part's slope and average, and report the worst.

    A part is named as a sentence's subject, such as "The risks". The tests share one error rate.
    """
    strict = 1 - _SIGNIFICANT / (2 * len(parts))
    ranked = [_judged(subject, measures, level, strict) for subject, measures in parts.items()]
    grade, sentence = max(ranked, key=lambda pair: pair[0])
    return CalibrationVerdict(sentence, grade == _FAULT)


def _judged(
    subject: str, measures: Mapping[str, Measured], level: float, strict: float
) -> tuple[int, str]:
    """Return a grade and its sentence. A fault is tested at ``strict``, and shown at ``level``."""
    slope = measures.get("slope", Measured(np.nan, np.nan))
    shown = _shown("slope", slope, level)
    if faults := _faults(measures, shown, strict):
        return _FAULT, f"{subject} are {faults}."
    if np.isnan(slope.estimate):
        return _UNKNOWN, f"{subject} have no calibration slope: they are constant, or never wrong."
    is_good = _within(slope.limits(level), _GROSS_SLOPE)
    if is_good and ("intercept" not in measures or _is_near_on_average(measures, level)):
        return _GOOD, f"{subject} are well calibrated overall, with {shown}."
    if faults := _faults(measures, shown, level):
        return _SUSPECT, f"{subject} may be {faults}."
    doubt = _shown("intercept", measures["intercept"], level) if is_good else shown
    whether = f"{subject[0].lower()}{subject[1:]} are well calibrated"
    return _UNKNOWN, f"The data cannot tell whether {whether}: {doubt}."


def _shown(name: str, measure: Measured, level: float) -> str:
    return f"calibration {name} {estimate_text(measure.estimate, *measure.limits(level), level)}"


def _faults(measures: Mapping[str, Measured], slope_shown: str, level: float) -> str:
    """Describe whatever is large, and clear from chance at this level."""
    faults = []
    if "slope" in measures:
        low, high = measures["slope"].limits(level)
        way = "the wrong way round" if high < 0 else "too extreme" if high < 1 else ""
        way = "too close together" if low > 1 else way
        if way and not _within([measures["slope"].estimate], _SLOPE):
            faults.append(f"{way}, with {slope_shown}")
    if "intercept" in measures:
        size, (low, high) = abs(measures["intercept"].estimate), measures["intercept"].limits(level)
        if "rmse" in measures:
            matters, amount = size > _BIAS * measures["rmse"].estimate, f"by {measure_text(size)}"
        else:
            # The ratio of odds, as that of events barely moves if nearly all have the outcome.
            matters, ratio = size > -np.log(_RATIO), measures["observed_to_expected"].estimate
            amount = f"with {100 * ratio:,.0f} events for every 100 predicted"
        if matters and (low > 0 or high < 0):
            faults.append(f"too {'low' if low > 0 else 'high'} on average, {amount}")
    return "; and ".join(faults)


def _is_near_on_average(measures: Mapping[str, Measured], level: float) -> bool:
    """Say whether a gross fault in the mean prediction is ruled out."""
    gross = _GROSS_BIAS * measures["rmse"].estimate if "rmse" in measures else -np.log(_GROSS_RATIO)
    return bool(np.abs(measures["intercept"].limits(level)).max() < gross)


def _within(ratios: Iterable[float], least: float) -> bool:
    return all(least <= each <= 1 / least for each in ratios)
