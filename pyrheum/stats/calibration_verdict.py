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
    return CalibrationVerdict(sentence, grade == 2)


def _judged(
    subject: str, measures: Mapping[str, Measured], level: float, strict: float
) -> tuple[int, str]:
    """Return 0 for good, 1 for unknown and 2 for a fault, with the sentence."""
    slope = measures.get("slope", Measured(np.nan, np.nan))
    faults, is_good = [], _within(slope.limits(level), _GROSS_SLOPE)
    shown = f"calibration slope {estimate_text(slope.estimate, *slope.limits(level), level)}"
    low, high = slope.limits(strict)
    if (high < 1 or low > 1) and not _within([slope.estimate], _SLOPE):
        faults.append(f"too {'extreme' if high < 1 else 'close together'}, with {shown}")
    if "intercept" in measures:
        fault, is_near = _on_average(measures, level, strict)
        faults, is_good = faults + fault, is_good and is_near
    if faults:
        return 2, f"{subject} are {'; and '.join(faults)}."
    if np.isnan(slope.estimate):
        return 1, f"{subject} have no calibration slope: they are constant, or never wrong."
    if is_good:
        return 0, f"{subject} are well calibrated overall, with {shown}."
    whether = f"{subject[0].lower()}{subject[1:]} are well calibrated"
    return 1, f"The data cannot tell whether {whether}: {shown}."


def _on_average(
    measures: Mapping[str, Measured], level: float, strict: float
) -> tuple[list[str], bool]:
    """Return any fault in the mean prediction, and whether a gross one is ruled out."""
    intercept = measures["intercept"]
    low, high = intercept.limits(strict)
    way = "low" if low > 0 else "high" if high < 0 else ""
    if "rmse" in measures:
        size, unit = abs(intercept.estimate), measures["rmse"].estimate
        matters, amount = size > _BIAS * unit, f"by {measure_text(size)}"
        is_near = bool(np.abs(intercept.limits(level)).max() < _GROSS_BIAS * unit)
    else:
        # The ratio of odds, since that of events barely moves where nearly all have the outcome.
        matters = abs(intercept.estimate) > -np.log(_RATIO)
        ratio = measures["observed_to_expected"].estimate
        amount = f"with {100 * ratio:,.0f} events for every 100 predicted"
        is_near = bool(np.abs(intercept.limits(level)).max() < -np.log(_GROSS_RATIO))
    return [f"too {way} on average, {amount}"] if way and matters else [], is_near


def _within(ratios: Iterable[float], least: float) -> bool:
    return all(least <= each <= 1 / least for each in ratios)
