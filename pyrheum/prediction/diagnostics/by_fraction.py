"""What the learning curve and the sensitivity to missing values share."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.prediction.outcomes.metric import Metric
from pyrheum.prediction.outcomes.outcome import Coded
from pyrheum.prediction.training.pipeline import Pipeline
from pyrheum.prediction.wording.subject import Diagnostic
from pyrheum.stats.scored_rows import rising_proportions

_MOST_POINTS = 100


def read_fractions(fractions: Sequence[float]) -> Floats:
    """Check the shares at which a measure is wanted."""
    return rising_proportions("fractions", fractions, most=_MOST_POINTS)


def score(
    metric: Metric, pipeline: Pipeline, values: Floats, y: Coded, weights: Floats | None
) -> float:
    """Measure a pipeline on some rows, at its own cutoff."""
    return metric.score(y, pipeline.predict(values), pipeline.decision.cutoff, weights)


@dataclass(kw_only=True, repr=False, eq=False)
class ByFraction(Diagnostic):
    """A measure at several fractions. ``table`` is ``tidy()``; ``scores`` is ``by_split()``."""

    table: pd.DataFrame
    scores: pd.DataFrame
    measure: str  # The metric's title.

    def tidy(self) -> pd.DataFrame:
        """Return the mean over splits at each fraction, with its corrected interval."""
        return self.table.copy()

    def by_split(self) -> pd.DataFrame:
        """Return each split's measure at each fraction."""
        return self.scores.copy()

    def _ends(self, table: pd.DataFrame) -> pd.DataFrame:
        row = {key: self.settings[key] for key in ("model", "metric")}
        first, last = table["estimate"].iloc[[0, -1]]
        return pd.DataFrame([row | {"at_smallest": first, "at_largest": last}])
