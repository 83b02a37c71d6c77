"""Proportional odds regression (McCullagh, JRSS B 1980;42:109), as ``MASS::polr``.

A positive slope makes the higher levels more likely.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.core.r_syntax import r_value
from pyrheum.data.levels import level_name
from pyrheum.prediction import entries
from pyrheum.prediction.model_frame import Rows
from pyrheum.prediction.models.adapter import Assumption, RJob, TrainingSet
from pyrheum.prediction.models.kernel_model import (
    KernelAdapter,
    KernelModel,
    Solved,
    likelihood_facts,
    refuse_given,
)
from pyrheum.prediction.outcomes.ordered_levels import Graded
from pyrheum.prediction.outcomes.outcome import Coded
from pyrheum.regression.brant import check_proportional_odds
from pyrheum.regression.proportional_odds import level_probabilities, ordinal_regression


class OrdinalModel(KernelModel):
    """The numbers of a proportional odds model. Its intercepts are polr's thresholds."""

    levels_: Rows  # Those that the training rows have. A fold may lack a rare one.


class OrdinalAdapter(KernelAdapter):
    predicts = Graded
    record = OrdinalModel
    routine = "polr"
    label = "Proportional odds regression"
    ratio = "odds_ratio"
    assumes = True

    def solved(self, training: TrainingSet, clusters: Rows | None = None) -> Solved:
        codes, weights = np.unique(training.y, return_inverse=True)[1], training.weights
        fit = ordinal_regression(
            training.x, codes, weights=weights, offset=training.offset, clusters=clusters
        )
        n = len(codes) if weights is None else weights.sum()
        deviances = {"null_deviance": -2 * fit.null_log_lik, "deviance": -2 * fit.log_lik}
        return Solved.of(fit, **deviances, **likelihood_facts(fit, n))

    def keep(self, estimates: Solved, training: TrainingSet) -> None:
        super().keep(estimates, training)
        self.estimator.levels_ = np.flatnonzero(np.bincount(training.y))

    def _level_names(self) -> list[str]:
        return [level_name(self.outcome.labels[code]) for code in self.estimator.levels_]

    def intercept_names(self) -> list[str]:
        return ["|".join(pair) for pair in pairwise(self._level_names())]

    def from_predictor(self, predictor: Floats, strata: Rows | None = None) -> Floats:
        fit, chances = self.estimator, np.zeros((len(predictor), len(self.outcome.labels)))
        chances[:, fit.levels_] = level_probabilities(fit.intercept_, predictor)
        return chances

    def r_prediction(self) -> list[str]:
        return [
            f"below <- cbind(0, plogis(outer(-lp, {r_value(self.estimator.intercept_)}, `+`)), 1)",
            "chances <- below[, -1, drop = FALSE] - below[, -ncol(below), drop = FALSE]",
            f"colnames(chances) <- {r_value(self._level_names())}",
            "chances",
        ]

    def assumption(self, training: TrainingSet, terms: Sequence[Sequence[int]]) -> Assumption:
        self.require_plain()
        found = check_proportional_odds(
            training.x,
            training.y,
            terms=terms,
            weights=training.weights,
            offset=training.offset,
            clusters=training.patients,
        )
        cuts = np.array(self.intercept_names())
        return Assumption("proportional odds", "Brant's test", found.tests, cuts, found.slopes)

    def _handed_over(self, training: TrainingSet, **options: Any) -> Any:
        from statsmodels.miscmodels.ordinal_model import OrderedModel

        self.require_plain()
        refuse_given("statsmodels", weights=training.weights)
        fit = self.estimator
        kept = ~fit.estimates_.aliased[fit.n_intercepts_ :]
        levels = self.outcome.labelled(training.y)
        design = pd.DataFrame(training.x, columns=training.terms).loc[:, kept]
        model = OrderedModel(pd.Series(levels), design, offset=training.offset, distr="logit")
        # statsmodels has the first threshold, and then the log of each step.
        start = [*fit.coef_[kept], fit.intercept_[0], *np.log(np.diff(fit.intercept_))]
        return model.fit(np.array(start), **{"method": "newton", "disp": False} | options)

    def r_job(self, terms: list[str], y: Coded) -> RJob:
        return super().r_job(terms, y)._replace(settings={"n_levels": len(self.outcome.labels)})

    @classmethod
    def encode(cls, estimator: Any) -> dict[str, Any]:
        return super().encode(estimator) | {"levels": estimator.levels_.tolist()}

    @classmethod
    def decode(cls, stored: dict[str, Any]) -> Any:
        fit = super().decode(stored)
        fit.levels_ = entries.whole(stored, "levels", 0, len(stored["estimates"]) + 1)
        entries.require((np.diff(fit.intercept_) >= 0).all(), "thresholds")
        return fit

    def suits_outcome(self) -> bool:
        every = list(range(len(self.outcome.labels)))
        return self.estimator.levels_.tolist() == every and super().suits_outcome()


ADAPTER = OrdinalAdapter
