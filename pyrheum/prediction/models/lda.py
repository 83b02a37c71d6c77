"""Linear discriminant analysis, as R's ``MASS::lda``."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from pyrheum.core.arguments import one_of, proportion
from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError, FitError, quoted
from pyrheum.prediction.entries import count, numbers, whole
from pyrheum.prediction.model_frame import Rows
from pyrheum.prediction.models.adapter import RJob, RValue
from pyrheum.prediction.models.linear_adapter import LinearAdapter, decode_line, encode_line
from pyrheum.prediction.models.linear_classifier import LinearClassifier
from pyrheum.prediction.models.small_cells import size_reasons
from pyrheum.prediction.outcomes.outcome import Coded
from pyrheum.regression.discriminant import discriminant


class LDA(LinearClassifier):
    """Linear discriminant analysis for two or more classes, equal to R's ``MASS::lda``.

    The pooled covariance divides by n - g, as R's does and scikit-learn's does not. A constant
    predictor, at which R stops, gets a coefficient of 0.

    Parameters
    ----------
    prior : sequence of float, optional
        The classes' probabilities, in the order of ``classes_``. By default, their shares.
    tol : float
        R's ``tol``: a combination of standardised predictors with a smaller SD is dropped.

    Attributes
    ----------
    prior_, counts_, means_, scaling_, svd_ : ndarray
        As in R. The sign of an axis is arbitrary there; here the last class scores above 0.
    coef_, intercept_ : ndarray
        The same model as linear scores: with two classes, the log odds of the second.

    References
    ----------
    Fisher, Annals of Eugenics 1936;7:179.

    Examples
    --------
    >>> crp, flared = [[1], [2], [3], [5], [6], [7]], [0, 0, 0, 1, 1, 1]
    >>> rh.LDA().fit(crp, flared).predict_proba([[4.25]]).round(3)
    array([[0.269, 0.731]])
    """

    def __init__(self, *, prior: Sequence[float] | None = None, tol: float = 1e-4) -> None:
        self.prior = prior
        self.tol = tol

    def _fit(self, x: Floats, codes: Rows) -> None:
        self.counts_ = np.bincount(codes)
        if len(x) <= len(self.counts_):
            raise FitError("LDA needs more rows than classes, to estimate the spread within them.")
        self.prior_ = self.counts_ / len(x) if self.prior is None else self._given_prior()
        found = discriminant(x, codes, self.prior_, proportion("tol", self.tol))
        self.means_, self.spread_, self.rank_ = found.means, found.spread, found.rank
        self.scaling_, self.svd_ = found.scaling, found.singular_values
        if not found.spread.all():
            differs = ~np.isclose(found.means, found.means[0], rtol=1e-9, atol=0).all(axis=0)
            if (perfect := differs & (found.spread == 0)).any():
                raise FitError(
                    f"{self.named(perfect)} is constant within each class and differs between "
                    "them, so it may be a copy of the outcome. Leave it out."
                )
        centre = self.prior_ @ self.means_
        centres = (self.means_ - centre) @ self.scaling_
        slopes = centres @ self.scaling_.T
        offsets = np.log(self.prior_) - (centres**2).sum(axis=1) / 2 - slopes @ centre
        two = len(self.counts_) == 2
        self.coef_ = slopes[1:] - slopes[:1] if two else slopes
        self.intercept_ = offsets[1:] - offsets[:1] if two else offsets

    def _given_prior(self) -> Floats:
        given: Any = self.prior
        prior = np.ravel([] if isinstance(given, Mapping) else given)
        fits = prior.dtype.kind == "f" and prior.shape == self.classes_.shape
        if not (fits and prior.min() > 0 and abs(prior.sum() - 1) < 1e-5):
            raise DataError(
                f"prior must list a positive probability for each of the classes "
                f"{quoted(self.classes_.tolist())}, summing to 1, not {self.prior!r}."
            )
        return prior.astype(float)

    def cautions(self) -> list[str]:
        """Name constant predictors, and say if the rest are collinear."""
        cautions, varying = [], np.count_nonzero(self.spread_)
        if varying < len(self.spread_):
            cautions.append(f"{self.named(self.spread_ == 0)} is constant, so it has no effect.")
        if self.rank_ < varying:
            cautions.append(
                f"The {varying:,} predictors are collinear: they span only {self.rank_:,} "
                "dimensions, so single coefficients cannot be interpreted. Leave some out."
            )
        return cautions

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags()
        return tags

    def transform(self, X: Any) -> Any:
        """Return each row's discriminant scores: R's ``predict(fit)$x``."""
        from sklearn import get_config

        scores = (self._new(X) - self.prior_ @ self.means_) @ self.scaling_
        asked = getattr(self, "_sklearn_output_config", {})
        library = asked.get("transform", get_config()["transform_output"])
        if library == "default":
            return scores
        table = import_module(library).DataFrame(
            dict(zip(self.get_feature_names_out(), scores.T, strict=True))
        )
        return (
            table.set_axis(X.index)
            if library == "pandas" and isinstance(X, pd.DataFrame)
            else table
        )

    def fit_transform(self, X: Any, y: Any) -> Any:
        """Fit, and return the same rows' scores."""
        return self.fit(X, y).transform(X)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Have ``transform`` return a "pandas" or "polars" table, or by "default" an array."""
        if transform is not None:
            one_of("transform", transform, ["default", "pandas", "polars"])
            self._sklearn_output_config = {"transform": transform}  # scikit-learn's clone keeps it.
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the axes as R does."""
        self._require_fitted()
        return np.array([f"LD{axis + 1}" for axis in range(len(self.svd_))], dtype=object)

    def tidy(self) -> pd.DataFrame:
        """Return R's ``scaling`` by axis and term, also per pooled SD, which compares terms."""
        terms, axes = self._terms(), self.get_feature_names_out()
        table = pd.DataFrame(
            {
                "axis": axes.repeat(len(terms)),
                "term": terms * len(axes),
                "estimate": self.scaling_.T.ravel(),
                "standardized": (self.scaling_.T * self.spread_).ravel(),
            }
        )
        return table.dropna(axis=1)  # A fit from R lacks the SDs.


class DiscriminantAdapter(LinearAdapter):
    label = "Linear discriminant analysis"
    caption = "Discriminant coefficients"
    grid: ClassVar = {"tol": [1e-4, 0.3, 0.6, 0.9]}
    keeps_level_order = True
    keeps_class_means = True

    def glance(self, independent: bool) -> dict[str, Any]:
        return {"rank": self.estimator.rank_, "svd": self.estimator.svd_.sum()}

    @property
    def r_obstacle(self) -> None:
        return None

    def r_job(self, terms: list[str], y: Coded) -> RJob:
        lda, varying = self.estimator, self.estimator.spread_ > 0
        values = [
            RValue("scaling", "scaling", lda.scaling_[varying], True, np.array(terms)[varying]),
            RValue("prior", "priors", lda.prior_),
            RValue("means", "class means", lda.means_[:, varying], True),
            RValue("svd", "singular value", lda.svd_, True),
        ]
        prior = None if lda.prior is None else np.asarray(lda.prior, dtype=float)
        settings = {"varying": varying, "prior": prior, "tol": lda.tol}
        return RJob("lda", settings, self.r_outcome(y), values)

    @classmethod
    def disclosures(cls, estimator: Any) -> list[str]:
        reasons = size_reasons(estimator.counts_.tolist(), estimator.n_features_in_ + 1)
        return [*super().disclosures(estimator), *reasons]

    @classmethod
    def encode(cls, estimator: Any) -> dict[str, Any]:
        return encode_line(estimator) | {
            "counts": estimator.counts_.tolist(),
            "priors": estimator.prior_.tolist(),
            "means": estimator.means_.tolist(),
            "sds": [None if np.isnan(sd) else sd for sd in estimator.spread_.tolist()],
            "scaling": estimator.scaling_.tolist(),
            "singular_values": estimator.svd_.tolist(),
            "rank": int(estimator.rank_),
        }

    @classmethod
    def decode(cls, stored: dict[str, Any]) -> Any:
        options = stored["options"]
        lda = LDA(prior=options["prior"], tol=proportion("tol", options["tol"]))
        decode_line(lda, stored)
        if lda.prior is not None:
            lda._given_prior()
        g, p, axes = len(lda.classes_), lda.n_features_in_, len(stored["singular_values"])
        lda.counts_, lda.rank_ = whole(stored, "counts", 1, 2**62).reshape(g), count(stored, "rank")
        lda.prior_, lda.means_ = numbers(stored, "priors", g), numbers(stored, "means", g, p)
        lda.spread_ = numbers(stored, "sds", p, gaps=True)
        lda.scaling_ = numbers(stored, "scaling", p, axes)
        lda.svd_ = numbers(stored, "singular_values", axes)
        return lda


ADAPTER = DiscriminantAdapter
