"""Which items of a reporting guideline a report covers, and which are left to the author.

The items are summed up in our own words; the guidelines themselves have the full text.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from pyrheum.core.account import Topic
from pyrheum.core.display import DisplayTable
from pyrheum.core.prose import capitalised, joined
from pyrheum.core.references import GROLTS_2017, TRIPOD_2024

Topics = Mapping[Topic, Sequence[int]]  # The sections that cover each.


class _Entry(NamedTuple):
    """An item is covered by any of its ``topics``, all but for what is left ``to_add``."""

    number: str
    asks: str
    topics: tuple[Topic, ...] = ()
    to_add: str = ""


@dataclass(frozen=True)
class Checklist:
    """A guideline's items, and a sentence that counts them."""

    name: str
    source: str
    summary: str
    table: DisplayTable


_BUILT, _JUDGED = (Topic.MODEL_BUILDING,), (Topic.PERFORMANCE,)
_CLASSES, _GAPS = (Topic.CLASSES,), (Topic.MISSING_DATA,)
_BY_GROUP, _UPDATED = (Topic.PERFORMANCE_BY_GROUP,), (Topic.UPDATING,)
_CENTRES = "the same by centre, if these groups are not the centres"

_TRIPOD = [
    _Entry("1", "A title with the kind of study, the patients and the outcome"),
    _Entry("2", "An abstract"),
    _Entry("3a", "The clinical need, and the models that exist"),
    _Entry("3b", "Who the model is for, and who would use it when"),
    _Entry("3c", "Known inequalities in health between groups"),
    _Entry("4", "The aims"),
    _Entry("5a", "Where the data came from"),
    _Entry("5b", "The dates of recruitment and follow-up"),
    _Entry("6a", "The setting and centres"),
    _Entry("6b", "Who was eligible", (Topic.PARTICIPANT_FLOW,), "criteria applied before the file"),
    _Entry("6c", "Treatments, and how they were allowed for"),
    _Entry("7", "How the data were cleaned and checked"),
    _Entry("8a", "The outcome and its horizon", _BUILT + _JUDGED, "how and why it was assessed"),
    _Entry("8b", "Who judged a subjective outcome"),
    _Entry("8c", "Whether they were blind to the predictors"),
    _Entry("9a", "How the candidate predictors were chosen"),
    _Entry("9b", "What each predictor is", _BUILT, "how and when each was measured"),
    _Entry("9c", "Who judged any subjective predictor"),
    _Entry("10", "Why there were enough patients", (Topic.SAMPLE_SIZE,), "the inputs' source"),
    _Entry("11", "What was done about missing values", _GAPS),
    _Entry("12a", "How the data were used and split", (Topic.INTERNAL_VALIDATION,)),
    _Entry("12b", "The form in which predictors entered", _BUILT),
    _Entry(
        "12c",
        "The kind of model, its tuning and internal validation",
        (Topic.INTERNAL_VALIDATION,),
        "why this kind of model",
    ),
    _Entry("12d", "How differences between centres were studied", _BY_GROUP, _CENTRES),
    _Entry("12e", "The measures and plots of performance", _JUDGED),
    _Entry("12f", "How a model was updated, if it was", _UPDATED),
    _Entry("12g", "How a tested model's predictions were computed", (Topic.EXTERNAL_VALIDATION,)),
    _Entry("13", "Any correction for a rare outcome"),
    _Entry("14", "What was done about fairness"),
    _Entry("15", "What the model gives, and any threshold", (Topic.THRESHOLD,), "why it suits"),
    _Entry("16", "How the test data differ from the training data"),
    _Entry("17", "Ethical approval and consent"),
    _Entry("18a", "Funding"),
    _Entry("18b", "Conflicts of interest"),
    _Entry("18c", "The protocol"),
    _Entry("18d", "Registration"),
    _Entry("18e", "Access to the data"),
    _Entry("18f", "Access to the code"),
    _Entry("19", "The part played by patients and the public"),
    _Entry("20a", "The flow of patients", (Topic.PARTICIPANT_FLOW,), "any follow-up time"),
    _Entry("20b", "Their characteristics and missing values", (Topic.CHARACTERISTICS,)),
    _Entry("20c", "The test patients beside the training patients"),
    _Entry("21", "The patients and events in each analysis", _BUILT + _JUDGED),
    _Entry("22", "The whole model, for others to use", (Topic.FULL_MODEL,)),
    _Entry("23a", "Performance, with intervals", _JUDGED, "the same in each key subgroup"),
    _Entry("23b", "Differences in performance between centres", _BY_GROUP, _CENTRES),
    _Entry("24", "The updated model", _UPDATED, "its performance in other patients"),
    _Entry("25", "What the results mean"),
    _Entry("26", "Limitations"),
    _Entry("27a", "What to do in use when an input is poor or absent"),
    _Entry("27b", "What a user must do and know"),
    _Entry("27c", "What should be studied next"),
]

_CURVES = (Topic.TRAJECTORIES,)
_GROLTS = [
    _Entry("1", "The scale of time", _CURVES),
    _Entry("2", "The mean and spread of time at each visit", (Topic.VISIT_TIMES,)),
    _Entry("3a", "Why values are missing"),
    _Entry("3b", "What goes with dropping out or not answering"),
    _Entry("3c", "What was done about missing values", _GAPS),
    _Entry("4", "The distribution of what was measured", (Topic.OBSERVED_DISTRIBUTION,)),
    _Entry("5", "The software", _CLASSES),
    _Entry("6a", "Other kinds of variation within classes", (Topic.WITHIN_CLASS_VARIANCES,)),
    _Entry("6b", "Variances that differ between classes"),
    _Entry("7", "Other shapes of curve"),
    _Entry("8", "How any covariates were used", (Topic.CLASS_COVARIATES,)),
    _Entry("9", "The random starts and iterations", _CLASSES),
    _Entry("10", "How models were compared", _CLASSES),
    _Entry("11", "All the models fitted, that of one class among them", _CLASSES),
    _Entry("12", "The size of each class in every model", (Topic.SIZES_IN_EACH_MODEL,)),
    _Entry("13", "Entropy", (Topic.ENTROPY,)),
    _Entry("14a", "A plot of the chosen model's curves", _CURVES),
    _Entry("14b", "Plots of every model's curves"),
    _Entry("14c", "Each class's curve over its patients' own", (Topic.INDIVIDUAL_CURVES,)),
    _Entry("15", "The chosen classes in numbers", _CLASSES),
    _Entry("16", "Access to the code"),
]
_ONLY_FOR_CURVES = {"1", "2", "6a", "6b", "7", "14a", "14b", "14c"}


def checklists(topics: Topics) -> list[Checklist]:
    """Return TRIPOD+AI for a report of a prediction model, and GRoLTS for one of classes."""
    found = []
    if topics.keys() & {Topic.MODEL_BUILDING, Topic.PERFORMANCE}:
        found.append(_checked("TRIPOD+AI", TRIPOD_2024, _TRIPOD, topics))
    if Topic.TRAJECTORIES in topics:
        found.append(_checked("GRoLTS", GROLTS_2017, _GROLTS, topics))
    elif Topic.CLASSES in topics:
        entries = [entry for entry in _GROLTS if entry.number not in _ONLY_FOR_CURVES]
        scope = "GRoLTS is written for trajectories, so its items on time and curves are left out. "
        found.append(_checked("GRoLTS", GROLTS_2017, entries, topics, scope))
    return found


def _checked(
    name: str, source: str, entries: list[_Entry], topics: Topics, scope: str = ""
) -> Checklist:
    rows = []
    for entry in entries:
        sections = sorted({n for topic in entry.topics for n in topics.get(topic, ())})
        where = f"Methods; section{'s' if len(sections) > 1 else ''} {joined(sections)}"
        rest = capitalised(entry.to_add)
        rows.append((entry.number, entry.asks, *((where, rest) if sections else ("", "All"))))
    frame = pd.DataFrame(
        rows, columns=["Item", "What is asked", "In this report", "For you to add"]
    )
    left = frame["For you to add"]
    whole, none = (left == "").sum(), (left == "All").sum()
    partly = f" and {n} in part" if (n := len(rows) - whole - none) else ""
    summary = (
        f"{scope}Of {len(rows)} items, this report covers {whole} in full{partly}. "
        f"The other {none} are for you to supply, where they apply."
    )
    table = DisplayTable.of("Item by item", frame, {}, most_rows=len(rows))
    return Checklist(name, source, summary, table)
