"""What the linear, ordinal and Cox models share: coefficients, their tests, and their file."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.errors import DataError, FitError, quoted
from pyrheum.core.estimators import Estimator
from pyrheum.core.random import Seed
from pyrheum.prediction import entries
from pyrheum.prediction.model_frame import Rows
from pyrheum.prediction.models.adapter import (
    Adapter,
    Coefficients,
    RJob,
    RValue,
    TrainingSet,
    without_tests,
)
from pyrheum.prediction.models.rubin import Pooling, rubin
from pyrheum.prediction.outcomes.outcome import Coded
from pyrheum.regression.regression_fit import RegressionFit
from pyrheum.regression.wald import wald_table


@dataclass(frozen=True, eq=False)
class Solved:
    """Any intercept or thresholds come first, then a slope for each term."""

    values: Floats
    covariance: Floats | None  # None if the slopes were given, and not estimated.
    aliased: Mask
    runaway: Mask
    converged: bool
    df: float  # For Student's t.
    overall: dict[str, float]

    @classmethod
    def of(cls, fit: RegressionFit, df: float = np.inf, **overall: float) -> Self:
        """Keep what a kernel found."""
        overall = {name: float(value) for name, value in overall.items()}
        flags = fit.aliased, fit.runaway, bool(fit.converged)
        return cls(fit.coefficients, fit.covariance, *flags, float(df), overall)

    def encode(self) -> dict[str, Any]:
        """Return the entries of a model file, in which null stands for what is not finite."""
        return {
            "estimates": self.values.tolist(),
            "covariance": None if self.covariance is None else _plain(self.covariance),
            "aliased": self.aliased.tolist(),
            "runaway": self.runaway.tolist(),
            "converged": self.converged,
            "df": _plain(self.df),
            "overall": {name: _plain(value) for name, value in self.overall.items()},
        }

    @classmethod
    def decode(cls, stored: dict[str, Any]) -> Self:
        """Rebuild what ``encode`` returned."""
        width, covariance, overall = len(stored["estimates"]), None, stored["overall"]
        if stored["covariance"] is not None:
            covariance = entries.numbers(stored, "covariance", width, width, gaps=True)
            entries.require(not (covariance.diagonal() < 0).any(), "covariance")
        return cls(
            entries.numbers(stored, "estimates", width),
            covariance,
            entries.flags(stored, "aliased", width),
            entries.flags(stored, "runaway", width),
            entries.flag(stored, "converged"),
            np.inf if stored["df"] is None else entries.number(stored, "df", least=0),
            {name: float(entries.numbers(overall, name, gaps=True)) for name in overall},
        )


def _plain(values: Any) -> Any:
    return np.where(np.isfinite(values), values, np.array(None)).tolist()


class KernelModel(Estimator):
    """The numbers of a regression that ``rh.fit`` made. It predicts through that result."""

    estimates_: Solved
    feature_names_in_: np.ndarray
    n_rows_: int

    @property
    def n_features_in_(self) -> int:
        return len(self.feature_names_in_)

    @property
    def n_intercepts_(self) -> int:
        return len(self.estimates_.values) - self.n_features_in_

    @property
    def intercept_(self) -> Floats:
        return self.estimates_.values[: self.n_intercepts_]

    @property
    def coef_(self) -> Floats:
        return self.estimates_.values[self.n_intercepts_ :]


class KernelAdapter(Adapter):
    """A regression whose fit is one call of a kernel in ``pyrheum.regression``."""

    allows: ClassVar[tuple[str, ...]] = ("weights", "offset", "1")
    record: ClassVar[type[KernelModel]]
    routine: ClassVar[str]  # Its function in R.
    library = "statsmodels"  # That which it converts to.
    caption = "Coefficients"
    interpreted = False

    @classmethod
    def configured(cls, estimator: Any, setting: Mapping[str, Any], seed: Seed) -> Any:
        return cls.record()

    @abstractmethod
    def solved(self, training: TrainingSet, clusters: Rows | None = None) -> Solved:
        """Call the kernel."""

    def intercept_names(self) -> list[str]:
        """Name the estimates that come before the slopes."""
        return []

    def keep(self, estimates: Solved, training: TrainingSet) -> None:
        """Take on some estimates, and learn from the rows whatever else predicting needs."""
        fit = self.estimator
        fit.estimates_, fit.n_rows_ = estimates, len(training.y)
        fit.feature_names_in_ = np.array(training.terms, dtype=object)

    def fit(self, training: TrainingSet) -> None:
        self.keep(self.solved(training), training)

    def with_slopes(self, slopes: Floats, training: TrainingSet) -> Self:
        model = type(self)(self.record(), self.outcome)
        offset = predictor_of(training.x, slopes, training.offset)
        first = model.solved(training._replace(x=training.x[:, :0], terms=[], offset=offset))
        values = np.append(first.values, slopes)
        none = np.zeros(len(values), dtype=bool)
        model.keep(Solved(values, None, none, none, first.converged, np.inf, {}), training)
        return model

    def predict(self, x: Any, offset: Floats | None = None, strata: Rows | None = None) -> Floats:
        return self.from_predictor(predictor_of(x, self.estimator.coef_, offset), strata)

    def refuse_saturated(self) -> None:
        fit = self.estimator
        if self.has_tests and np.count_nonzero(~fit.estimates_.aliased) >= fit.n_rows_:
            raise FitError(
                f"With {len(fit.estimates_.values):,} coefficients for {fit.n_rows_:,} rows, the "
                'model fits any outcome perfectly. Use fewer predictors, select= or "lasso".'
            )

    def coefficients(self) -> Coefficients:
        fit, estimates = self.estimator, self.estimator.estimates_
        covariance = estimates.covariance
        if covariance is not None and len(runaway := np.flatnonzero(estimates.runaway)):
            covariance = covariance.copy()
            covariance[runaway, runaway] = np.inf
        return Coefficients(fit.intercept_, fit.coef_, covariance, estimates.df)

    # Inference

    @property
    def has_tests(self) -> bool:
        return self.estimator.estimates_.covariance is not None

    def cluster(self, training: TrainingSet, patients: Rows) -> None:
        self.estimator.estimates_ = self.solved(training, patients)

    def pool(self, fits: list[Self], n_clusters: int | None) -> Pooling:
        whole, parts = self.estimator.estimates_, [each.estimator.estimates_ for each in fits]
        aliased = np.all([part.aliased for part in parts], axis=0)
        df = self.residual_df if n_clusters is None else n_clusters - 1
        values = np.array([part.values for part in parts])
        covariances = np.nan_to_num([part.covariance for part in parts])
        mean, total, pooling = rubin(values, covariances, max(df, 1))
        self.estimator.estimates_ = replace(
            whole,
            values=mean,
            covariance=np.where(np.outer(~aliased, ~aliased), total, np.nan),
            aliased=aliased,
            runaway=np.any([part.runaway | part.aliased for part in parts], axis=0) & ~aliased,
            converged=all(part.converged for part in parts),
        )
        return pooling

    @property
    def residual_df(self) -> int:
        """The degrees of freedom of a fit to complete data."""
        return int(self.estimator.n_rows_ - np.count_nonzero(~self.estimator.estimates_.aliased))

    def converted(self, library: str, training: TrainingSet, **options: Any) -> Any:
        if library != self.library:
            raise DataError(f"{self.title} converts to {self.library}: use to_{self.library}().")
        return self._handed_over(training, **options)

    @abstractmethod
    def _handed_over(self, training: TrainingSet, **options: Any) -> Any:
        """Return the fit as the result of ``library``."""

    def require_plain(self) -> None:
        """Refuse to hand over a fit that another library would not find too."""
        if not self.has_tests or self.cautions():
            raise FitError("A penalised or unbounded fit has no valid tests or standard errors.")

    # Reporting

    def _names(self) -> np.ndarray:
        return np.array([*self.intercept_names(), *self.estimator.feature_names_in_], dtype=object)

    def tidy(self, terms: list[str], level: float = 0.95) -> pd.DataFrame:
        found, names = self.estimator.estimates_, self._names().tolist()
        values = np.where(found.aliased, np.nan, found.values)
        errors = np.full(len(names), np.nan)
        if found.covariance is not None:
            errors = np.sqrt(found.covariance.diagonal())
        options = {"ratio": self.ratio, "testable": ~found.runaway, "df": found.df}
        table = wald_table(names, values, errors, level, **options)
        if self.ratio:  # A threshold's exponential is not a ratio.
            table.loc[: self.estimator.n_intercepts_ - 1, table.columns[-3:]] = np.nan
        return table if self.has_tests else without_tests(table)

    def glance(self, independent: bool) -> dict[str, Any]:
        return dict(self.estimator.estimates_.overall)

    def cautions(self) -> list[str]:
        found = self.estimator.estimates_
        if found.runaway.any():
            return [
                f"The likelihood has no maximum: {quoted(self._names()[found.runaway])} has an "
                "infinite ratio, with no p-value or interval. Check for a copy of the outcome, or "
                "merge rare levels."
            ]
        return [] if found.converged else ["The fit did not converge; do not rely on it."]

    def notes(self, grouped: bool) -> list[str]:
        aliased = self._names()[self.estimator.estimates_.aliased]
        note = f"No estimate for {quoted(aliased)}: aliased, or fixed by earlier terms."
        return [note] if len(aliased) else []

    # R, and model files

    @property
    def r_obstacle(self) -> str | None:
        if self.cautions():
            return "a fit that is exact or has no maximum"
        return None if self.has_tests else "a model whose slopes were shrunk"

    def r_job(self, terms: list[str], y: Coded) -> RJob:
        found = self.estimator.estimates_
        finite = ~(found.runaway | found.aliased)
        table = self.tidy(terms)[finite]
        values = [
            RValue("estimate", "coefficient", table["estimate"], True, table["term"]),
            RValue("std_error", "standard errors", table["std_error"], True),
            RValue("log_lik", "log-likelihood", found.overall["log_lik"], True),
        ]
        return RJob(self.routine, {}, {"finite": finite, "y": self.outcome.for_r(y)}, values)

    @classmethod
    def encode(cls, estimator: Any) -> dict[str, Any]:
        own = {"terms": estimator.feature_names_in_.tolist(), "n": estimator.n_rows_}
        return own | dict(estimator.estimates_.encode())

    @classmethod
    def decode(cls, stored: dict[str, Any]) -> Any:
        fit = cls.record()
        fit.feature_names_in_ = np.array(entries.labels(stored, "terms", 0), dtype=object)
        fit.estimates_, fit.n_rows_ = Solved.decode(stored), entries.count(stored, "n", least=1)
        entries.require(fit.n_intercepts_ >= 0, "estimates")
        return fit

    def suits_outcome(self) -> bool:
        return bool(self.estimator.n_intercepts_ == len(self.intercept_names()))


def predictor_of(x: Floats, slopes: Floats, offset: Floats | None) -> Floats:
    """Return the linear predictor, without any intercept."""
    return x @ slopes if offset is None else x @ slopes + offset


def likelihood_facts(fit: RegressionFit, n: float, extra: int = 0) -> dict[str, float]:
    """Return the log-likelihood, AIC and BIC; ``extra`` counts parameters beyond coefficients."""
    k = np.count_nonzero(~fit.aliased) + extra
    deviance = -2 * fit.log_lik
    return {"log_lik": fit.log_lik, "aic": deviance + 2 * k, "bic": deviance + np.log(n) * k}


def refuse_given(library: str, **given: Any) -> None:
    """Refuse parts of a model that another library would ignore."""
    if lost := [name for name, value in given.items() if value is not None]:
        raise DataError(f"{library} has no such model with {' or '.join(lost)}.")
