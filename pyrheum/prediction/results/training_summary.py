"""What a model file keeps of the training rows, and how those rows are recognised."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.formula.term_words import Choices, choices_in
from pyrheum.prediction.model_frame import ModelFrame
from pyrheum.prediction.outcomes.outcome import Coded
from pyrheum.prediction.results.disclosure import from_rows
from pyrheum.prediction.training.pipeline import Pipeline

_CHECKSUMS = 2**16  # Enough to tell tables of one size apart, and too few to test guesses at a row.
_KEPT_BITS = 24  # A number that has been through a text file can differ in its last digits.
_BEYOND_CHANCE = 3  # Standard errors.
_SAME_LABELS = 30  # Rows that agree in index, predictors and outcome do not all do so by chance.


class Validated(NamedTuple):
    """What a validation found, as the model that is then fitted to all the rows keeps it."""

    performance: str  # Such as "AUC 0.74 (95% CI 0.66 to 0.82)".
    design: str
    beats_chance: bool
    cautions: list[str]  # On its calibration, on trials that differ, or that it is too good.


@dataclass(frozen=True, kw_only=True)
class TrainingSummary:
    """It stands for a ``ModelFrame`` in a model that has no rows."""

    n: int
    counts: dict[str, int]
    ranges: dict[str, tuple[float, float]]
    checksum: int | None  # Of all the rows together. Format 1 and some fits from R have none.
    disclosures: list[str]  # Those that only the rows show.
    notes: list[str]  # On the rows that were left out.
    cautions: list[str] = field(default_factory=list)  # Too few, or against an assumption.
    choices: Choices = field(default_factory=dict)
    hashes: np.ndarray | None = None  # Of each row, for a fit from R. They are never saved.

    def __len__(self) -> int:
        return self.n

    @classmethod
    def of(
        cls, frame: ModelFrame, pipeline: Pipeline, notes: list[str], cautions: list[str]
    ) -> Self:
        """Sum up the rows that a pipeline was trained on."""
        ranges = training_ranges(frame, pipeline)
        checksum = _checksum(row_hashes(frame.values, frame.y, pipeline))
        return cls(
            n=len(frame),
            counts=frame.counts,
            ranges=ranges,
            checksum=checksum,
            disclosures=from_rows(frame, pipeline),
            notes=notes,
            cautions=cautions,
            choices=training_choices(frame, pipeline),
        )


def training_ranges(frame: ModelFrame, pipeline: Pipeline) -> dict[str, tuple[float, float]]:
    """Return the lowest and highest value of each numeric column that a pipeline reads."""
    return {
        column.name: (float(np.nanmin(frame.values[:, j])), float(np.nanmax(frame.values[:, j])))
        for j in pipeline.features.needed
        if (column := frame.columns[j]).levels is None
    }


def training_choices(frame: ModelFrame, pipeline: Pipeline) -> Choices:
    """Return the values of each numeric column that a pipeline reads, if they are only codes."""
    read = pipeline.features.needed
    return choices_in([frame.columns[j] for j in read], frame.values[:, read], frame.codebook)


def count_trained(
    training: ModelFrame | TrainingSummary,
    pipeline: Pipeline,
    values: Floats,
    y: Coded,
    index: pd.Index,
) -> int:
    """Count the rows that a pipeline was trained on, unless chance explains those that match."""
    new, n = row_hashes(values, y, pipeline), len(y)
    if isinstance(training, ModelFrame):
        old = row_hashes(training.values, training.y, pipeline)
    elif training.hashes is not None:
        old = training.hashes
    elif n != training.n:
        return 0
    elif training.checksum is None:
        return n if pipeline.model.outcome.counts(y) == training.counts else 0
    else:  # The earliest files of format 2 summed up every bit.
        sums = _checksum(new), _checksum(row_hashes(values, y, pipeline, bits=53))
        return n if training.checksum in sums else 0
    matched = int(pd.Index(new).isin(old).sum())
    if matched == n and new.sum() == old.sum():
        return n
    if matched == n >= _SAME_LABELS and isinstance(training, ModelFrame):
        labelled = [
            pd.MultiIndex.from_arrays([i.to_flat_index(), h])
            for i, h in [(index, new), (training.index, old)]
        ]
        if labelled[0].isin(labelled[1]).all():
            return n
    # A new patient matches a training row about as often as one training row matches another.
    # Those matches come in pairs, so they are worth half their number.
    chance, worth = pd.Index(old).duplicated(keep=False).mean(), len(old) / 2
    share = (matched + chance * worth) / (n + worth)
    error = np.sqrt(share * (1 - share) * (1 / n + 1 / worth))
    return matched if matched / n - chance > _BEYOND_CHANCE * error else 0


def doubt_of_count(training: ModelFrame | TrainingSummary, n_trained: int) -> str:
    """Say why ``count_trained`` may be wrong, if it may."""
    if isinstance(training, ModelFrame) or training.hashes is not None or not training.n:
        return ""
    if not n_trained:
        return "The model keeps no training rows, so any of them among these would go unnoticed."
    if training.checksum is None:  # The other half of an even split has the same counts too.
        return "These are taken for its training rows by their counts alone, and may be others."
    return ""


def row_hashes(values: Floats, y: Coded, pipeline: Pipeline, bits: int = _KEPT_BITS) -> np.ndarray:
    """Hash each row's predictors and outcome."""
    fractions, powers = np.frexp(np.column_stack([values[:, pipeline.features.needed], y]))
    rows = np.ldexp(np.round(fractions * 2.0**bits), powers - bits)
    table = pd.DataFrame(np.nan_to_num(rows, nan=np.inf))  # A gap has several bit patterns.
    return pd.util.hash_pandas_object(table, index=False).to_numpy()


def _checksum(hashes: np.ndarray) -> int:
    return int(hashes.sum()) % _CHECKSUMS
