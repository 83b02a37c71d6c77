"""Logistic regression, as R's ``glm(family = binomial)``."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyrheum.core.arguments import one_of
from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.errors import DataError, FitError
from pyrheum.core.parallel import in_turn
from pyrheum.prediction.models.linear_classifier import LinearClassifier
from pyrheum.regression import irls
from pyrheum.regression.basis import basis_of, inverse_of
from pyrheum.regression.binomial import logistic_regression, null_log_lik
from pyrheum.regression.profile import profile_limits
from pyrheum.regression.regression_fit import Codes
from pyrheum.regression.separation import diverging, separates_alone
from pyrheum.regression.wald import normal_quantile, wald_table


class Logistic(LinearClassifier):
    """Logistic regression for two classes, equal to R's ``glm(family = binomial)``.

    Unlike scikit-learn's, it has no penalty unless asked. The fit follows glm's own iteration
    and keeps no rows; ``to_statsmodels`` builds statsmodels' results for further inference.

    Parameters
    ----------
    ridge : float
        Adds ``ridge`` times the sum of squared slopes to the deviance. Use it to tune, under
        separation, or with more predictors than patients. It is scikit-learn's ``1 / C``.
    standardize : bool
        Whether the penalty applies to slopes per standard deviation, so that units do not matter.
    fit_intercept : bool
        False is R's ``- 1``.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        Log odds of ``classes_[1]``. An aliased predictor has 0 here, and is empty in ``tidy``.
    covariance_ : ndarray or None
        R's ``vcov``, with the intercept first. None under a penalty.
    aliased_, separated_ : ndarray of bool
        The terms, intercept first, that earlier ones determine, and that have no finite estimate.
    deviance_, null_deviance_, aic_, n_iter_, converged_
        As in glm.

    References
    ----------
    Nelder and Wedderburn, J R Stat Soc A 1972;135:370. Ridge: le Cessie and van Houwelingen,
    Applied Statistics 1992;41:191.

    Examples
    --------
    >>> smokes, flared = [[0]] * 4 + [[1]] * 4, [0, 0, 0, 1, 0, 1, 1, 1]
    >>> rh.Logistic().fit(smokes, flared).tidy().odds_ratio.round(3).tolist()
    [0.333, 9.0]
    """

    aliased_: Mask
    separated_: Mask
    separating_: Mask
    converged_: bool
    n_rows_: int
    n_iter_: int
    deviance_: float
    null_deviance_: float

    def __init__(
        self, *, ridge: float = 0.0, standardize: bool = True, fit_intercept: bool = True
    ) -> None:
        self.ridge = ridge
        self.standardize = standardize
        self.fit_intercept = fit_intercept

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _fit(
        self, x: Floats, codes: Codes, weights: Floats | None = None, offset: Floats | None = None
    ) -> None:
        if len(self.classes_) > 2:
            raise DataError(
                f"Only binary classification is supported, but y has {len(self.classes_)} "
                "classes. Merge some, or use rh.LDA or rh.RandomForest."
            )
        if not isinstance(self.ridge, Real) or not 0 <= self.ridge < np.inf:
            raise DataError(f"ridge must be a number, 0 or more, not {self.ridge!r}.")
        signs, intercept = 2.0 * codes - 1, bool(self.fit_intercept)
        width = x.shape[1] + intercept
        self.aliased_, self.separated_ = np.zeros(width, bool), np.zeros(width, bool)
        self.separating_ = np.zeros(x.shape[1], bool)
        self.covariance_: Floats | None = None
        self.n_rows_ = len(x)
        self._solve(x, signs, weights, offset)
        shift = 0.0 if offset is None else offset
        self.null_deviance_ = -2 * null_log_lik(signs, weights, shift, intercept)

    def _solve(
        self, x: Floats, signs: Floats, weights: Floats | None, offset: Floats | None
    ) -> None:
        intercept = bool(self.fit_intercept)
        if self.ridge:
            estimates, solution = irls.ridge(
                x,
                signs,
                self.ridge,
                intercept=intercept,
                standardize=self.standardize,
                weights=weights,
                offset=offset,
            )
        else:
            estimates, solution = self._unpenalised(x, signs, intercept, weights, offset)
        self._keep(estimates)
        self.converged_, self.deviance_ = solution.converged, solution.deviance
        self.n_iter_ = solution.iterations + (not self.ridge)

    def with_slopes(
        self,
        slopes: Floats,
        x: Floats,
        codes: Codes,
        classes: np.ndarray,
        names: Sequence[str] | None,
        weights: Floats | None = None,
        offset: Floats | None = None,
    ) -> "Logistic":
        """Return a model with these slopes, whose intercept alone is fitted.

        :meta private:
        """
        shift, intercept = 0.0 if offset is None else offset, bool(self.fit_intercept)
        rest = logistic_regression(
            x[:, :0], codes, weights=weights, offset=x @ slopes + shift, intercept=intercept
        )
        fit = Logistic.given(np.append(rest.coefficients, slopes), classes, names, intercept)
        fit.n_rows_, fit.n_iter_, fit.converged_ = len(x), rest.iterations, rest.converged
        fit.deviance_ = -2 * rest.log_lik
        fit.null_deviance_ = -2 * null_log_lik(2.0 * codes - 1, weights, shift, intercept)
        return fit

    @staticmethod
    def given(
        estimates: Floats, classes: np.ndarray, names: Sequence[str] | None, intercept: bool
    ) -> "Logistic":
        """Return a model with these coefficients, which has seen no rows.

        :meta private:
        """
        fit, p = Logistic(fit_intercept=intercept), len(estimates) - intercept
        fit._keep(estimates)
        fit.classes_, fit.n_features_in_, fit.covariance_ = classes, p, None
        if names is not None:
            fit.feature_names_in_ = np.array(names, dtype=object)
        fit.aliased_, fit.separated_ = np.zeros((2, len(estimates)), dtype=bool)
        fit.thin_, fit.separating_ = np.zeros((2, p), dtype=bool)
        fit.n_rows_, fit.n_iter_, fit.converged_ = 0, 0, True
        fit.deviance_ = fit.null_deviance_ = 0.0
        return fit

    def _keep(self, estimates: Floats) -> None:
        self.intercept_ = estimates[:1] if self.fit_intercept else np.zeros(1)
        self.coef_ = estimates[None, bool(self.fit_intercept) :]

    def _unpenalised(
        self,
        x: Floats,
        signs: Floats,
        intercept: bool,
        weights: Floats | None,
        offset: Floats | None,
    ) -> tuple[Floats, irls.Solution]:
        if not intercept and x.size and not np.square(x).any():
            raise FitError("Every predictor is 0 in every row, and there is no intercept.")
        basis = basis_of(x, intercept)
        solution = irls.maximum_likelihood(basis, signs, weights, 0.0 if offset is None else offset)
        kept, width = basis.kept, len(self.aliased_)
        estimates = np.zeros(width)
        estimates[kept] = basis.back @ solution.coefficients
        root = basis.back @ inverse_of(solution.factor)
        self.covariance_ = root @ root.T
        self.aliased_[:] = True
        self.aliased_[kept] = False
        self.separated_[kept] = diverging(basis, signs, solution)
        if self.separated_.any():
            self.separating_ = separates_alone(x, signs > 0, complete=solution.margins.min() > 0)
        return estimates, solution

    @property
    def rank_(self) -> int:
        """The number of coefficients that are not aliased."""
        return int(np.count_nonzero(~self.aliased_))

    @property
    def aic_(self) -> float:
        """Akaike's criterion, which is undefined here under a penalty."""
        return np.nan if self.covariance_ is None else self.deviance_ + 2 * self.rank_

    def cautions(self) -> list[str]:
        """Name any separation, or a failure to converge."""
        if not self.separated_.any():
            return [] if self.converged_ else ["The fit did not converge; do not rely on it."]
        if self.separating_.any():
            cause = self.named(self.separating_)
        else:
            cause = f"a combination of {self.named(self.separated_[bool(self.fit_intercept) :])}"
        return [
            f"Separation: {cause} predicts the outcome perfectly in some or all rows, so some "
            "odds ratios are infinite and have no p-value or interval. Check for a copy of the "
            'outcome, merge rare levels, or use the model "firth" or rh.Logistic(ridge=1).'
        ]

    def tidy(
        self,
        X: Any = None,
        y: Any = None,
        *,
        interval: Literal["wald", "profile"] = "wald",
        level: float = 0.95,
        **given: Floats,
    ) -> pd.DataFrame:
        """Return the coefficients with their tests, intervals and odds ratios.

        Parameters
        ----------
        X, y
            The training data, which only profile intervals need.
        interval : {"wald", "profile"}
            R's ``confint.default`` and ``confint``.
        level : float
            The confidence level.
        **given
            Any ``weights`` and ``offset`` of the training data.
        """
        one_of("interval", interval, ["wald", "profile"])
        z = normal_quantile(level)
        terms, estimate = self._all_terms(), np.where(self.aliased_, np.nan, self._estimates())
        if self.covariance_ is None:
            with np.errstate(over="ignore"):
                ratios = np.exp(estimate)
            return pd.DataFrame({"term": terms, "estimate": estimate, "odds_ratio": ratios})
        error, limits = np.full(len(terms), np.nan), None
        error[~self.aliased_] = np.sqrt(self.covariance_.diagonal())
        if interval == "profile":
            limits = self._profiled(X, y, error, z, given)
        finite = ~self.separated_
        return wald_table(
            terms, estimate, error, level, ratio="odds_ratio", testable=finite, limits=limits
        )

    def to_statsmodels(self, X: Any, y: Any, **options: Any) -> Any:
        """Return this fit as statsmodels' ``GLMResults``, for contrasts and diagnostics.

        ``X`` and ``y`` are the training data. Aliased terms are left out. ``options``, such as
        ``cov_type="HC0"``, go to ``GLM.fit``.
        """
        from statsmodels.genmod.families import Binomial
        from statsmodels.genmod.generalized_linear_model import GLM

        given = {name: options.pop(name, None) for name in ("weights", "offset")}
        design, signs = self._training(X, y, **given)
        if self.covariance_ is None or self.separated_.any():
            raise FitError("A penalised or separated fit has no valid tests or standard errors.")
        terms = np.array(self._all_terms())
        model = GLM(
            (signs + 1) / 2,
            pd.DataFrame(design, columns=terms[~self.aliased_]),
            Binomial(),
            offset=given["offset"],
            var_weights=given["weights"],
        )
        return model.fit(start_params=self._estimates()[~self.aliased_], **options)

    def _all_terms(self) -> list[str]:
        return ["(Intercept)", *self._terms()] if self.fit_intercept else self._terms()

    def _estimates(self) -> Floats:
        return np.concatenate([self.intercept_[: bool(self.fit_intercept)], self.coef_[0]])

    def _training(
        self, X: Any, y: Any, weights: Any = None, offset: Any = None
    ) -> tuple[Floats, Floats]:
        """Return the full-rank design and the outcome's signs, if they are what was fitted."""
        if X is None or y is None:
            raise DataError("This needs the training data. Pass X and y.")
        x, signs = self._new(X), np.where(np.ravel(y) == self.classes_[1], 1.0, -1.0)
        design = np.column_stack([np.ones(len(x)), x]) if self.fit_intercept else x
        log_odds = design @ self._estimates() + (0.0 if offset is None else offset)
        weights = np.ones(len(x)) if weights is None else weights
        if len(signs) != len(x) or not np.isclose(
            2 * weights @ np.logaddexp(0, -signs * log_odds), self.deviance_
        ):
            raise DataError("X and y are not the data that this model was fitted to.")
        return design[:, ~self.aliased_], signs

    def _profiled(
        self, X: Any, y: Any, errors: Floats, z: float, given: dict[str, Floats]
    ) -> tuple[Floats, Floats]:
        design, signs = self._training(X, y, **given)
        limits = np.full((len(errors), 2), np.nan)
        kept = np.flatnonzero(~self.aliased_).tolist()
        estimates = self._estimates()[kept]
        for j, term in enumerate(in_turn(kept, "Profiling", "term")):
            if not self.separated_[term]:
                limits[term] = profile_limits(design, signs, estimates, j, errors[term], z, **given)
        return limits[:, 0], limits[:, 1]
