"""Measures of performance as a clinician reads them: their names, their key, and plain words."""

from collections.abc import Iterable, Mapping
from math import ceil, isfinite, isnan, log10
from typing import Any

import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.core.headings import Heading
from pyrheum.core.prose import capitalised, estimate_text, number_text, percent_text

# Each measure's name as it stands in a sentence, and what it is, for a table's key.
_MEASURES = {
    "auc": ("AUC", "the area under the ROC curve, 0.5 for chance and 1 if perfect"),
    "c": ("C index", "the share of pairs of patients ranked rightly, 0.5 for chance"),
    "accuracy": ("accuracy", "the share of patients classed rightly"),
    "sensitivity": ("sensitivity", "the share of those with the outcome who are found"),
    "specificity": ("specificity", "the share of those without the outcome who are cleared"),
    "ppv": ("positive predictive value", "the share of positives who have the outcome"),
    "npv": ("negative predictive value", "the share of negatives who do not have it"),
    "ppv_at_prevalence": ("positive predictive value at the stated prevalence", ""),
    "npv_at_prevalence": ("negative predictive value at the stated prevalence", ""),
    "f1": ("F1", "the harmonic mean of sensitivity and positive predictive value"),
    "mcc": ("MCC", "Matthews' correlation of prediction and outcome, 0 for chance"),
    "brier": ("Brier score", "the mean squared error of the risks, 0 if perfect"),
    "scaled_brier": ("scaled Brier score", "0 if no better than one risk for all, 1 if perfect"),
    "log_loss": ("log loss", "an error that most punishes confident mistakes, 0 if perfect"),
    "r_squared": ("R²", "the share of the outcome's variance that is explained"),
    "rmse": ("RMSE", "the root mean squared error, in the outcome's units"),
    "mse": ("mean squared error", ""),
    "mae": ("mean absolute error", ""),
    "slope": ("calibration slope", "ideally 1, and under 1 if predictions are too extreme"),
    "intercept": ("calibration intercept", "ideally 0, and over 0 if predictions are too low"),
    "observed_to_expected": ("observed over expected", "ideally 1, and over 1 if risks are low"),
}
_MOST_PLACES = 5  # Of a percentage: one patient in ten million.
CUTOFF_WORDS = {
    "youden": "Youden's index",
    "topleft": "the least distance to the ROC curve's top left",
}


def measure_name(name: str) -> str:
    """Name a measure as it stands in a sentence."""
    return _MEASURES[name][0] if name in _MEASURES else name.replace("_", " ")


def measure_text(value: float) -> str:
    """Write a measure to two places, or to three figures if it is large."""
    return number_text(value, 2 if abs(value) < 10 else None)


def change_text(value: float) -> str:
    """Write a change in a measure, which is often too small for two places."""
    return number_text(value, 3) if abs(value) < 1 else measure_text(value)


def places_for(share: float, least: int) -> int:
    """Return the decimal places that show two figures of a percentage, if ``least`` do not."""
    return min(max(ceil(1 - log10(100 * share)), least), _MOST_PLACES) if share > 0 else least


def cutoff_text(cutoff: float, scores: Floats) -> str:
    """Write a cutoff to three figures, or to as many as divide the sorted scores as it does."""
    if not isfinite(cutoff):
        return number_text(cutoff)
    rounded = (float(f"{cutoff:.{figures}g}") for figures in range(3, 18))
    shown = next(x for x in rounded if scores.searchsorted(x) == scores.searchsorted(cutoff))
    return f"{shown:z,}".removesuffix(".0")


def with_interval(row: Any, level: float) -> str:
    """Write a row's estimate, conf_low and conf_high for a sentence."""
    estimate, low, high = (float(row[key]) for key in ("estimate", "conf_low", "conf_high"))
    places = 0 if abs(estimate) >= 100 else 1 if abs(estimate) >= 10 else 2
    return estimate_text(estimate, low, high, level, 3 if abs(estimate) < 0.1 else places)


def measure_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Put the ``metric`` column into words."""
    return table.assign(metric=[capitalised(measure_name(name)) for name in table["metric"]])


def side_by_side(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Give each model's estimates and limits, which are indexed by measure, their own columns."""
    columns = {
        name + end: table[key]
        for name, table in tables.items()
        for end, key in [("", "estimate"), ("_low", "conf_low"), ("_high", "conf_high")]
    }
    return measure_rows(pd.DataFrame(columns).rename_axis("metric").reset_index())


def measure_headings(names: Iterable[str]) -> dict[str, Heading]:
    """Head a column for each measure, and a ``metric`` column whose key explains them all."""
    meanings = {name: _MEASURES.get(name, ("", ""))[1] for name in names}
    key = "; ".join(f"{measure_name(name)} is {what}" for name, what in meanings.items() if what)
    return {
        "metric": Heading("Measure", key),
        "estimate": Heading("Estimate", written=measure_text),
        **{x: Heading(capitalised(measure_name(x)), meanings[x], measure_text) for x in meanings},
    }


COUNTS = {
    "tp": Heading("True positives"),
    "fp": Heading("False positives"),
    "fn": Heading("False negatives"),
    "tn": Heading("True negatives"),
    "cutoff": Heading("Cutoff", "the score from which a patient counts as positive", number_text),
}


def plain_performance(estimates: Mapping[str, float], what: str = "risk") -> list[str]:
    """Say what the first measure of discrimination among some means for patients."""
    known = {name: value for name, value in estimates.items() if not isnan(value)}
    name = next((name for name in known if name in ("auc", "c", "r_squared")), None)
    if name is None:
        return []
    share = percent_text(max(known[name], 0))
    if name == "r_squared":
        error = f", and is off by {measure_text(known['mae'])} on average" if "mae" in known else ""
        return [f"It explains {share} of the variation between patients{error}."]
    if name == "c":
        pair = "Of two patients whose outcomes differ, it puts them in the right order"
    else:
        pair = f"Of two patients, one with the outcome, it gives that one the higher {what}"
    return [f"{pair} {share} of the time; chance would give 50%."]


def plain_classification(estimates: Mapping[str, float], cutoff: str) -> list[str]:
    """Say what the sensitivity and specificity mean, if there are any."""
    found, cleared = (estimates.get(name, float("nan")) for name in ("sensitivity", "specificity"))
    if isnan(found) or isnan(cleared):
        return []
    return [
        f"At {cutoff} it finds {percent_text(found)} of those with the outcome and clears "
        f"{percent_text(cleared)} of those without."
    ]
