"""The adapter of ``rh.Lasso``. It finds the slopes, and the outcome's plain model does the rest."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError
from pyrheum.core.r_syntax import RProgram
from pyrheum.core.random import Seed
from pyrheum.prediction.entries import flag, number, numbers, require
from pyrheum.prediction.model_frame import Rows
from pyrheum.prediction.models.adapter import Adapter, Coefficients, RJob, RValue, TrainingSet
from pyrheum.prediction.models.lasso_estimator import Lasso
from pyrheum.prediction.models.linear_adapter import LinearAdapter
from pyrheum.prediction.models.r_inputs import RInputs
from pyrheum.prediction.models.registry import MODELS, adapter_named, name_of
from pyrheum.prediction.models.specification import unfitted
from pyrheum.prediction.outcomes.outcome import Coded, Outcome

_FAMILIES = {"binomial": "logistic", "gaussian": "linear", "cox": "Cox"}
_PATH = ["penalty", "deviance", "std_error", "n_terms"]


class LassoAdapter(Adapter):
    caption = "Coefficients"
    allows: ClassVar = ("weights", "offset", "strata")
    interpreted = False
    predicts = None  # Whichever the outcome's column is.

    def __init__(self, estimator: Any, outcome: Outcome) -> None:
        super().__init__(estimator, outcome)
        if outcome.family not in _FAMILIES:
            raise DataError(
                f"The lasso needs two classes, a number or a time to an event, and {outcome.name} "
                f"is {outcome.kind}."
            )
        self._kind = adapter_named(outcome.usual_model)
        self.ratio = self._kind.ratio

    @classmethod
    def configured(cls, estimator: Any, setting: Mapping[str, Any], seed: Seed) -> Any:
        options = estimator.get_params() | dict(setting)
        return Lasso(
            **options | ({"random_state": seed} if options["random_state"] is None else {})
        )

    @property
    def _plain(self) -> Adapter:
        plain: Adapter = self._kind(self.estimator.model_, self.outcome)
        return plain

    def fit(self, training: TrainingSet) -> None:
        family, x = self.outcome.family, training.x
        if not training.intercept and family != "cox":
            raise DataError("The lasso needs an intercept. Take the - 1 out of the formula.")
        if training.strata is not None and "strata" not in self._kind.allows:
            raise DataError("strata() is for a time to an event. Make the column a predictor.")
        y = self.outcome.response(training.y, training.strata)
        patients = np.arange(len(x)) if training.patients is None else training.patients
        slopes = self.estimator.slopes(
            x, y, family, patients, weights=training.weights, offset=training.offset
        )
        plain = self._kind(unfitted(self.outcome.usual_model), self.outcome)
        self.estimator.hold(plain.with_slopes(slopes, training).estimator)

    def predict(self, x: Any, **given: Any) -> Floats:
        return self._plain.predict(x, **given)

    @property
    def cutoff(self) -> float | None:
        return 0.5 if self.outcome.family == "binomial" else None

    def coefficients(self) -> Coefficients | None:
        return self._plain.coefficients()

    def from_predictor(self, predictor: Floats, strata: Rows | None = None) -> Floats:
        return self._plain.from_predictor(predictor, strata)

    def with_slopes(self, slopes: Floats, training: TrainingSet) -> Any:
        return self._plain.with_slopes(slopes, training)

    def r_prediction(self) -> list[str]:
        return self._plain.r_prediction()

    def r_lines(self, inputs: RInputs) -> list[str]:
        return self._plain.r_lines(inputs)

    def r_disclosures(self) -> list[str]:
        return self._plain.r_disclosures()

    @classmethod
    def r_alone(cls, estimator: Any) -> RProgram:
        return LinearAdapter.r_alone(estimator)

    def rescaled(self, intercept: float, slope: float) -> Any:
        return self._plain.rescaled(intercept, slope) if hasattr(self.estimator, "model_") else None

    @property
    def title(self) -> str:
        penalty = {1: "Lasso", 0: "Ridge"}.get(self.estimator.mixing, "Elastic-net")
        return f"{penalty} {_FAMILIES[self.outcome.family]} regression"

    def tidy(self, terms: list[str]) -> pd.DataFrame:
        return self._plain.tidy(terms)

    @property
    def _slopes(self) -> Floats:
        found = self.coefficients()
        assert found is not None
        return found.slopes

    def glance(self, independent: bool) -> dict[str, Any]:
        fit, kept = self.estimator, int(np.count_nonzero(self._slopes))
        return {"mixing": float(fit.mixing), "penalty": fit.penalty_, "n_terms": kept}

    def cautions(self) -> list[str]:
        return self.estimator.cautions()

    def notes(self, grouped: bool) -> list[str]:
        fit, slopes = self.estimator, self._slopes
        how = {
            "min": ", with the least cross-validated deviance,",
            "1se": ", the largest within a standard error of the least cross-validated deviance,",
        }.get(fit.penalty, "")
        return [
            f"The penalty {fit.penalty_:.4g}{how} keeps {np.count_nonzero(slopes):,} of "
            f"{len(slopes):,} terms. They are chosen and shrunk, so have no p-values or intervals."
        ]

    @property
    def r_obstacle(self) -> str | None:
        chosen = isinstance(self.estimator.penalty, str)
        return (
            "a lasso from a file, which keeps no folds,"
            if chosen and self.estimator.folds_ is None
            else None
        )

    def r_job(self, terms: list[str], y: Coded) -> RJob:
        fit, family = self.estimator, self.outcome.family
        values = [RValue("estimate", "coefficient", self._slopes, True, terms)]
        if fit.path_ is not None:
            values.append(RValue("penalty", "penalty", fit.penalty_, True))
        response = self.outcome.response(y)
        if family == "cox":
            response = {"time": response.time, "event": response.event, "entry": response.entry}
        settings = {
            "family": family,
            "mixing": float(fit.mixing),
            "penalty": fit.penalty,
            "standardize": bool(fit.standardize),
        }
        folds = None if fit.folds_ is None else fit.folds_ + 1
        return RJob("glmnet", settings, {"y": response, "folds": folds}, values)

    @classmethod
    def encode(cls, estimator: Any) -> dict[str, Any]:
        name, path = name_of(estimator.model_), estimator.path_
        options = {
            key: np.asarray(getattr(estimator, key)).tolist()
            for key in ("mixing", "penalty", "folds", "standardize")
        }
        return {
            "options": options,
            "penalty": estimator.penalty_,
            "converged": estimator.converged_,
            "path": None
            if path is None
            else path.dropna().query("deviance < inf").to_numpy().tolist(),
            "model": {"name": name, **adapter_named(name).encode(estimator.model_)},
        }

    @classmethod
    def decode(cls, stored: dict[str, Any]) -> Any:
        fit, name = Lasso(**stored["options"]), stored["model"]["name"]
        fit.check_options()
        require(name in MODELS and name != "lasso", "model")
        fit.hold(adapter_named(name).decode(stored["model"]))
        fit.penalty_, fit.converged_ = number(stored, "penalty", least=0), flag(stored, "converged")
        fit.path_ = fit.folds_ = None
        if stored["path"] is not None:
            path = numbers(stored, "path", len(stored["path"]), len(_PATH))
            fit.path_ = pd.DataFrame(path, columns=_PATH).astype({"n_terms": int})
        return fit

    @classmethod
    def disclosures(cls, estimator: Any) -> list[str]:
        model = estimator.model_
        if hasattr(estimator, "thin_"):
            model.thin_ = estimator.thin_
        return list(adapter_named(name_of(model)).disclosures(model))

    def suits_outcome(self) -> bool:
        return (
            name_of(self.estimator.model_) == self.outcome.usual_model
            and self._plain.suits_outcome()
        )


ADAPTER = LassoAdapter
