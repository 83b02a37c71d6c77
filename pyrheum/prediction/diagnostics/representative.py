"""One split of a validation, reported as a single test set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.account import Answer, Step
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError
from pyrheum.core.figures import Plot
from pyrheum.core.headings import Heading
from pyrheum.core.prose import percent_text
from pyrheum.core.references import DELONG_1988, WILSON_1927
from pyrheum.core.result import Result
from pyrheum.prediction.diagnostics.performance import flagged, stacked
from pyrheum.prediction.figures import comparisons
from pyrheum.prediction.figures.binding import drawing
from pyrheum.prediction.training.resamples import Resamples
from pyrheum.prediction.wording.names import OutcomeWords, candidate_names, in_sentence
from pyrheum.prediction.wording.training_steps import split_names
from pyrheum.stats.bootstrap import bootstrap_metrics
from pyrheum.stats.confusion import Confusion
from pyrheum.stats.measure_words import (
    COUNTS,
    measure_headings,
    measure_text,
    plain_classification,
    side_by_side,
    with_interval,
)
from pyrheum.stats.roc import RocCurve, roc

_SHOWN = ["auc", "accuracy", "sensitivity", "specificity", "ppv", "npv"]
_LIMITS = ["conf_low", "conf_high"]
_RESAMPLES = 2_000  # As in pROC.
_OPTIMISTIC = "Optimistic: the cutoffs were chosen on this test set."


def representative(runs: Sequence[Resamples], picker: Resamples) -> "Representative":
    """Report every candidate in the split where the picker's AUC is nearest its mean."""
    frame, plan, level = picker.frame, picker.plan, picker.plan.level
    picker.require_classes("representative()")
    areas = picker.scores[frame.outcome.metric("auc").name]
    if areas.isna().all():
        raise DataError("No test set has both outcomes, so none has an AUC. See pooled().")
    position = int((areas - areas.mean()).abs().idxmin())
    split = plan.splits[position]
    observed = frame.outcome.observed(frame.y[split.test], frame.index[split.test])
    patients = np.unique(frame.patients[split.test], return_inverse=True)[1]
    clustered, curves, tables = bool(patients.max() + 1 < len(patients)), {}, {}
    names, event_words = candidate_names(runs), OutcomeWords.of(frame).for_curves

    def measures(run: Resamples) -> pd.DataFrame:
        name, cutoff = str(run.candidate), run.cutoffs[position]
        risks = pd.Series(run.predictions[position], observed.index, name=name)
        curve = roc(observed, risks, **frame.outcome.settings)
        labels = Codebook({name: in_sentence(names[name])})
        curve = curves[name] = replace(curve, words=event_words, codebook=labels)
        tables[name] = curve.confusion(cutoff, level=level)
        table = tables[name].tidy().set_index("metric").reindex(_SHOWN)
        limits = curve.ci(level=level) if np.isfinite(curve.variance) else (np.nan, np.nan)
        table.loc["auc"] = [curve.auc, *limits]
        if clustered:
            options: dict[str, Any] = {"times": _RESAMPLES, "level": level, "seed": plan.seed}
            options |= {"groups": patients, "predictive_values": True}
            drawn = bootstrap_metrics(curve.events, curve.values, cutoff, **options)
            table[_LIMITS] = drawn.set_index("metric")[_LIMITS].reindex(_SHOWN)
        return table.reset_index()

    return Representative(
        table=flagged(stacked(runs, measures), picker),
        split=split.name,
        curves=curves,
        confusion=tables,
        clustered=clustered,
        names=names,
        split_name=split_names(picker)[position],
        codebook=frame.codebook,
        settings={"by": str(picker.candidate), "level": level, "seed": plan.seed},
    )


@dataclass(kw_only=True, repr=False, eq=False)
class Representative(Result):
    """The split in which one model's AUC is nearest its mean.

    Attributes
    ----------
    split : int or label
        Its name, as in ``predictions``.
    curves, confusion : dict
        By model, the ``RocCurve`` and the ``Confusion`` at the cutoff. Their own intervals take
        rows as independent; those of ``tidy()`` follow the groups.
    """

    table: pd.DataFrame
    split: Any
    clustered: bool
    names: dict[str, str]  # Each model's, in words.
    split_name: Any
    curves: dict[str, RocCurve]
    confusion: dict[str, Confusion]

    def tidy(self) -> pd.DataFrame:
        """Return a row per model and measure, with intervals for this test set alone."""
        return self.table.copy()

    def glance(self) -> pd.DataFrame:
        """Return the split's name, the model that picked it, and its numbers of rows and events."""
        curve = next(iter(self.curves.values()))
        sizes = {"n": len(curve.events), "n_events": curve.n_cases}
        return pd.DataFrame([{"split": self.split, "by": self.settings["by"], **sizes}])

    def _by_model(self) -> dict[str, pd.DataFrame]:
        table, n = self.table.set_index("metric"), len(_SHOWN)
        return {name: table[n * i : n * (i + 1)] for i, name in enumerate(self.names.values())}

    @property
    def _picker(self) -> str:
        return self.names[self.settings["by"]]

    def headline(self) -> str:
        return f"Representative split {self.split_name}, picked by {in_sentence(self._picker)}"

    def answer(self) -> Answer:
        own, level = self._by_model()[self._picker], self.settings["level"]
        at = f"a cutoff of {percent_text(self.confusion[self.settings['by']].cutoff or 0.0)}"
        return Answer(
            f"In a typical test set, {in_sentence(self._picker)} has AUC "
            f"{with_interval(own.loc['auc'], level)}.",
            [_OPTIMISTIC] if "optimistic" in self.table else [],
            plain_classification(own["estimate"].to_dict(), at),
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        counts = [
            {"model": self.names[name], **{key: getattr(own, key) for key in COUNTS}}
            for name, own in self.confusion.items()
        ]
        return {
            "Measures in this test set": side_by_side(self._by_model()),
            "Patients classed in this test set": pd.DataFrame(counts),
        }

    def headings(self) -> Mapping[str, Heading]:
        models = {name: Heading(name, written=measure_text) for name in self.names.values()}
        return models | measure_headings(_SHOWN) | COUNTS

    def methods(self) -> list[Step]:
        sentence = (
            f"The split in which the AUC of {in_sentence(self._picker)} was nearest its mean was "
            "reported alone, with "
        )
        if self.clustered:
            how = f"{_RESAMPLES:,} bootstrap samples of patients (random seed {self.seed})"
            return [Step(f"{sentence}intervals from {how}.")]
        return [Step(f"{sentence}DeLong's and Wilson's intervals.", [DELONG_1988, WILSON_1927])]

    def notes(self) -> list[str]:
        notes = []
        if "optimistic" in self.table:
            notes.append(_OPTIMISTIC)
        if self.clustered:
            notes.append("The intervals resample whole patients.")
        return notes

    def plots(self) -> dict[str, Plot]:
        caption = "ROC curves in the representative split; dots mark cutoffs."
        curves = {self.names[name]: curve for name, curve in self.curves.items()}
        draw = drawing(comparisons.split_curves, self.table, curves)
        return {"roc": Plot(draw, caption, (4.8, 4.8))}
