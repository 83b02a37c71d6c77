"""The adapter of ``rh.Logistic``."""

from collections.abc import Sequence
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import FitError
from pyrheum.core.r_syntax import r_value
from pyrheum.prediction.entries import count, flag, flags, number, numbers, require
from pyrheum.prediction.model_frame import Rows
from pyrheum.prediction.models.adapter import Coefficients, RJob, RValue, TrainingSet
from pyrheum.prediction.models.linear_adapter import LinearAdapter, decode_line, encode_line
from pyrheum.prediction.models.logistic_estimator import Logistic
from pyrheum.prediction.models.rubin import Pooling, rubin
from pyrheum.prediction.models.small_cells import size_reasons
from pyrheum.prediction.outcomes.outcome import Coded
from pyrheum.regression import irls
from pyrheum.regression.sandwich import sandwich

# From next to no penalty to next to no slopes. Steps are finest where the best one usually lies,
# so that choosing a neighbour hardly moves a risk.
_RIDGES = [0.01, 0.1, 0.3, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0, 2e3, 1e4, 1e5]


class LogisticAdapter(LinearAdapter):
    caption = "Coefficients"
    grid: ClassVar = {"ridge": _RIDGES}
    along: str | None = "ridge"
    allows: ClassVar[tuple[str, ...]] = ("weights", "offset", "1")
    ratio = "odds_ratio"

    def fit(self, training: TrainingSet) -> None:
        if not training.intercept:
            self.estimator.fit_intercept = False
        self.estimator.fit_arrays(
            *self._arrays(training), weights=training.weights, offset=training.offset
        )

    def _arrays(self, training: TrainingSet) -> tuple[Floats, Rows, np.ndarray, list[str]]:
        return training.x, self.codes(training.y), np.array(self.classes), training.terms

    def predict(self, x: Any, offset: Floats | float = 0.0) -> Floats:
        return self.from_predictor(x @ self.estimator.coef_[0] + offset)

    def path(self, values: Sequence[Any], training: TrainingSet, new: Any, **given: Any) -> Floats:
        if not all(isinstance(ridge, int | float) and 0 < ridge < np.inf for ridge in values):
            return super().path(values, training, new, **given)
        intercept = bool(training.intercept and self.estimator.fit_intercept)
        falling, signs = sorted(set(values), reverse=True), 2.0 * training.y - 1
        fits = irls.ridge_path(
            training.x,
            signs,
            falling,
            intercept=intercept,
            standardize=self.estimator.standardize,
            weights=training.weights,
            offset=training.offset,
        )
        estimates = {ridge: fit[0] for ridge, fit in zip(falling, fits, strict=True)}
        lines = np.array([estimates[ridge] for ridge in values])
        log_odds = lines[:, 1:] @ new.T + lines[:, :1] if intercept else lines @ new.T
        return expit(log_odds + given.get("offset", 0.0))

    def refuse_saturated(self) -> None:
        fit = self.estimator
        if not fit.ridge and fit.rank_ >= fit.n_rows_:
            raise FitError(
                f"With {len(fit.aliased_):,} coefficients for {fit.n_rows_:,} rows, a logistic "
                "model fits any outcome perfectly. Use fewer predictors, select=, tune=, "
                'the model "lasso" or rh.Logistic(ridge=1).'
            )

    def coefficients(self) -> Coefficients | None:
        fit, covariance = self.estimator, None
        if fit.covariance_ is not None:
            first, width = int(not fit.fit_intercept), fit.n_features_in_ + 1
            kept, lost = (first + np.flatnonzero(x) for x in (~fit.aliased_, fit.separated_))
            covariance = np.full((width, width), np.nan)
            covariance[:first] = covariance[:, :first] = 0.0
            covariance[np.ix_(kept, kept)] = fit.covariance_
            covariance[lost, lost] = np.inf
        return Coefficients(fit.intercept_, fit.coef_[0], covariance)

    def from_predictor(self, predictor: Floats, strata: Rows | None = None) -> Floats:
        return expit(predictor + self.estimator.intercept_[0])

    def with_slopes(self, slopes: Floats, training: TrainingSet) -> Any:
        plain = Logistic(fit_intercept=training.intercept and self.estimator.fit_intercept)
        fit = plain.with_slopes(slopes, *self._arrays(training), training.weights, training.offset)
        return LogisticAdapter(fit, self.outcome)

    def r_prediction(self) -> list[str]:
        return [f"plogis({r_value(self.estimator.intercept_[0])} + lp)"]

    def rescaled(self, intercept: float, slope: float) -> Self:
        fit = copy(self.estimator)
        fit.intercept_, fit.coef_ = intercept + slope * fit.intercept_, slope * fit.coef_
        if not fit.fit_intercept:
            fit.fit_intercept, fit.aliased_ = True, np.append(False, fit.aliased_)
        fit.covariance_ = None
        return type(self)(fit, self.outcome)

    @property
    def has_tests(self) -> bool:
        return self.estimator.covariance_ is not None

    def cluster(self, training: TrainingSet, patients: Rows) -> None:
        fit, x = self.estimator, training.x
        terms = np.vstack([np.ones((int(fit.fit_intercept), len(x))), x.T])[~fit.aliased_]
        residuals = training.y - self.predict(
            x, 0.0 if training.offset is None else training.offset
        )
        residuals *= 1.0 if training.weights is None else training.weights
        fit.covariance_ = sandwich(fit.covariance_, terms * residuals, patients)

    def pool(self, fits: list[Self], n_clusters: int | None) -> Pooling:
        whole, parts = self.estimator, [each.estimator for each in fits]
        width = len(whole.aliased_)
        covariances = np.zeros((len(parts), width, width))
        for covariance, part in zip(covariances, parts, strict=True):
            covariance[np.ix_(~part.aliased_, ~part.aliased_)] = part.covariance_
        df = whole.n_rows_ - whole.rank_ if n_clusters is None else n_clusters - 1
        estimates = np.array([part._estimates() for part in parts])
        mean, total, pooling = rubin(estimates, covariances, max(df, 1))
        whole.aliased_ = np.all([part.aliased_ for part in parts], axis=0)
        unsure = np.any([part.separated_ | part.aliased_ for part in parts], axis=0)
        whole.separated_ = unsure & ~whole.aliased_
        whole.separating_ = np.any([part.separating_ for part in parts], axis=0)
        whole.converged_ = all(part.converged_ for part in parts)
        whole.deviance_ = float(np.mean([part.deviance_ for part in parts]))
        whole._keep(mean)
        whole.covariance_ = total[np.ix_(~whole.aliased_, ~whole.aliased_)]
        return pooling

    def regression(self, purpose: str) -> Any:
        return self.estimator

    @property
    def title(self) -> str:
        return "Ridge logistic regression" if self.estimator.ridge else "Logistic regression"

    def glance(self, independent: bool) -> dict[str, Any]:
        fit = self.estimator
        deviances = {"null_deviance": fit.null_deviance_, "deviance": fit.deviance_}
        if fit.ridge:
            return {**deviances, "ridge": float(fit.ridge)}
        if not self.has_tests:
            return deviances if fit.n_rows_ else {}
        return deviances | {
            "df_residual": fit.n_rows_ - fit.rank_,
            "log_lik": -fit.deviance_ / 2,
            "aic": fit.aic_,
            "bic": fit.deviance_ + np.log(fit.n_rows_) * fit.rank_,
        }

    def notes(self, grouped: bool) -> list[str]:
        fit = self.estimator
        if fit.ridge:
            return ["Penalised coefficients are shrunk, so they have no p-values or intervals."]
        aliased = fit.aliased_[bool(fit.fit_intercept) :]
        note = f"No estimate for {fit.named(aliased)}: aliased, or fixed by earlier terms."
        return [note] if aliased.any() else []

    @property
    def r_obstacle(self) -> str | None:
        if self.estimator.ridge:
            return "ridge logistic regression"
        return None if self.has_tests else "a model whose slopes were given or shrunk"

    def r_job(self, terms: list[str], y: Coded) -> RJob:
        fit, finite = self.estimator, ~self.estimator.separated_
        table = fit.tidy()[finite]
        values = [
            RValue("estimate", "coefficient", table["estimate"], True, table["term"]),
            RValue("std_error", "standard errors", table["std_error"], True),
            RValue("p_value", "p-values", table["p_value"]),
            RValue("limits", "Wald limits", table[["conf_low", "conf_high"]], True),
            RValue("deviance", "deviance", fit.deviance_),
            RValue("null_deviance", "null deviance", fit.null_deviance_),
            RValue("aic", "AIC", fit.aic_),
        ]
        note = "Separation makes some coefficients infinite; they are not compared."
        settings = {"intercept": bool(fit.fit_intercept)}
        arguments = {"events": y, "finite": finite}
        return RJob("glm", settings, arguments, values, [] if finite.all() else [note])

    @classmethod
    def disclosures(cls, estimator: Any) -> list[str]:
        if not estimator.n_rows_:  # Its coefficients were given.
            return []
        reasons = size_reasons([estimator.n_rows_], int(np.count_nonzero(estimator.coef_)) + 1)
        if estimator.deviance_ < 2 * np.log(2):  # One row on the wrong side would add more.
            reasons.append("It gives back the outcome of every patient that it was trained on.")
        return [*super().disclosures(estimator), *reasons]

    @classmethod
    def encode(cls, estimator: Any) -> dict[str, Any]:
        return encode_line(estimator) | {
            "covariance": np.asarray(estimator.covariance_).tolist(),
            "aliased": estimator.aliased_.tolist(),
            "separated": estimator.separated_.tolist(),
            "separating": estimator.separating_.tolist(),
            "converged": bool(estimator.converged_),
            "n": estimator.n_rows_,
            "iterations": estimator.n_iter_,
            "deviance": estimator.deviance_,
            "null_deviance": estimator.null_deviance_,
        }

    @classmethod
    def decode(cls, stored: dict[str, Any]) -> Any:
        options = stored["options"]
        fit = Logistic(
            ridge=number(options, "ridge", least=0),
            standardize=bool(number(options, "standardize", 0, 1)),
            fit_intercept=bool(number(options, "fit_intercept", 0, 1)),
        )
        return cls._decoded(fit, stored)

    @staticmethod
    def _decoded(fit: Logistic, stored: dict[str, Any]) -> Logistic:
        decode_line(fit, stored)
        require(len(fit.classes_) == 2, "classes")
        p, width = fit.n_features_in_, fit.n_features_in_ + fit.fit_intercept
        fit.aliased_ = flags(stored, "aliased", width)
        fit.separated_ = flags(stored, "separated", width)
        fit.separating_ = flags(stored, "separating", p)
        fit.covariance_ = None
        if not fit.ridge and stored["covariance"] is not None:
            fit.covariance_ = numbers(stored, "covariance", fit.rank_, fit.rank_)
            require(fit.covariance_.diagonal().min() >= 0, "covariance")
        fit.converged_ = flag(stored, "converged")
        fit.n_rows_, fit.n_iter_ = count(stored, "n"), count(stored, "iterations")
        fit.deviance_ = number(stored, "deviance", least=0)
        fit.null_deviance_ = number(stored, "null_deviance", least=0)
        return fit


ADAPTER = LogisticAdapter
