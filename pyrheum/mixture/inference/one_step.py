"""The independent model refitted together with covariates or an outcome, as poLCA does."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from pyrheum.core.arrays import Floats, Mask
from pyrheum.core.errors import DataError, FitError
from pyrheum.mixture.inference.class_means import ClassMeans
from pyrheum.mixture.inference.class_odds import ClassOdds
from pyrheum.mixture.inference.membership import Membership
from pyrheum.mixture.interface import MOST_STEPS
from pyrheum.mixture.models.independent.local_independence import IndependentMixture
from pyrheum.mixture.search.class_fit import bic

_MOST_SCORES = 200_000_000
_TOLERANCE = 1e-8  # In log-likelihood.
_SMALLEST = 1e-15  # Of a probability, as in the fit to the items alone.
_COLLAPSED = 1e-4  # A class's share of a variable's variance.
# How many standard errors a one-step mean may be from the three-step one. Chance explains three;
# but past a skewness of a half, a class is drawn to the outcome's tail, and any real shift is bias.
_SHIFT, _SHIFT_IF_SKEWED, _SKEWED = 3, 0.5, 0.5
_NEGLIGIBLE = 0.02  # In SDs of the outcome.


@dataclass(frozen=True)
class _Variable:
    """An item or outcome: a 0 or 1 for each level, or else a number. Zeros where it is missing."""

    name: Hashable
    statistics: Floats  # The indicators; or the standardised number, and its square.
    present: Mask
    unit: float | None = None  # The SD of a number.

    @classmethod
    def of_levels(cls, name: Hashable, indicators: Floats) -> Self:
        return cls(name, indicators, indicators.sum(axis=1) > 0)

    @classmethod
    def of_numbers(cls, name: Hashable, values: Floats) -> Self:
        unit = float(np.nanstd(values))
        z = np.nan_to_num((values - np.nanmean(values)) / unit)
        return cls(name, np.c_[z, z**2], ~np.isnan(values), unit)

    def expected(self, posteriors: Floats) -> Floats:
        """Return each class's mean of each statistic, which is the M step."""
        sizes = np.maximum(self.present @ posteriors, _SMALLEST)
        return posteriors.T @ self.statistics / sizes[:, None]

    def log_densities(self, posteriors: Floats) -> Floats:
        """Return patients by classes, under the M step from these posteriors."""
        expected = self.expected(posteriors)
        if self.unit is None:
            return self.statistics @ np.log(np.maximum(expected, _SMALLEST)).T
        means, variances = expected[:, 0], expected[:, 1] - expected[:, 0] ** 2
        if variances.min() < _COLLAPSED:
            raise FitError(
                f"A class closed in on one value of {self.name!r}. Use method='three_step'."
            )
        squares = (self.statistics[:, :1] - means) ** 2 / variances
        return -(squares + np.log(2 * np.pi * variances * self.unit**2)) / 2 * self.present[:, None]

    def scores(self, posteriors: Floats) -> Floats:
        """Return patients by classes by natural parameters."""
        deviations = self.statistics[:, None, :] - self.expected(posteriors)
        scores = (posteriors * self.present[:, None])[:, :, None] * deviations
        return scores[:, :, 1:] if self.unit is None else scores


def odds(
    membership: Membership, kept: Mask, design: Floats
) -> tuple[ClassOdds, Floats, dict[str, float]]:
    """Return the regression of class on a design, its empirical information, and criteria."""
    items, fit = _items(membership, kept), ClassOdds.fit(design, membership.fitted[kept])

    def log_priors(log_evidence: Floats, _: Floats) -> Floats:
        nonlocal fit
        fit = ClassOdds.fit(design, scipy.special.softmax(log_evidence, axis=1), fit.coefficients)
        return np.log(np.maximum(fit.priors, _SMALLEST))

    posteriors, log_lik, converged = _climb(items, membership.fitted[kept], log_priors)
    own = fit.by_patient(posteriors - fit.priors)
    others = np.hstack([item.scores(posteriors).reshape(len(design), -1) for item in items])
    # What remains when the items' parameters are unknown too. Probabilities on the boundary have
    # scores of nearly zero, and count as known.
    rest = own - others @ np.linalg.lstsq(others, own, rcond=1e-6)[0]
    n_parameters = membership.parameters.n_parameters + fit.coefficients[:, 1:].size
    criteria = {"log_lik": log_lik, "bic": bic(log_lik, n_parameters, len(design))}
    return replace(fit, converged=converged), rest.T @ rest, criteria


def means(membership: Membership, kept: Mask, values: Floats, name: Hashable) -> Floats:
    """Return the class means (rows) of each column of an outcome: its levels, or one number."""
    if values.shape[1] > 1:
        outcome = _Variable.of_levels(name, values)
    elif len(distinct := np.unique(values)) == 2:
        outcome = _Variable.of_levels(name, (values == distinct).astype(float))
    else:
        outcome = _Variable.of_numbers(name, values[:, 0])
    variables = [*_items(membership, kept), outcome]
    posteriors, _, converged = _climb(variables, membership.fitted[kept], _log_shares)
    if not converged:
        raise FitError(f"The one-step fit with {name!r} did not converge. Use method='three_step'.")
    return posteriors.T @ values / posteriors.sum(axis=0)[:, None]


def checked(means: Floats, three_step: ClassMeans, name: Hashable) -> ClassMeans:
    """Give one-step means the three-step errors, unless the outcome has redrawn the classes.

    The empirical information would be singular for a class with fewer patients than parameters.
    """
    residuals = three_step.residuals
    skewed = abs(np.mean(residuals**3)) > _SKEWED * np.std(residuals) ** 3
    allowed = _SHIFT_IF_SKEWED if skewed and not three_step.is_binary else _SHIFT
    slack = allowed * np.sqrt(three_step.variances) + _NEGLIGIBLE * np.std(three_step.values)
    if np.any(np.abs(means - three_step.estimate) > slack):
        raise FitError(
            f"Refitting with {name!r} changes what the classes are: it is not normal within them, "
            "or depends on the items directly. Use method='three_step'."
        )
    return replace(three_step, means=means)


def _items(membership: Membership, kept: Mask) -> list[_Variable]:
    """Return the items of the patients kept, or refuse what one step cannot do."""
    mixture, parameters, rows = membership.mixture, membership.parameters, membership.rows[kept]
    if membership.elsewhere:
        raise DataError("method='one_step' refits the classes, so ask it of the refitted ones.")
    if not isinstance(mixture, IndependentMixture):
        raise DataError(
            f"method='one_step' is for the independent model, and these classes are of the "
            f"{parameters.model} model. Use method='three_step'."
        )
    n, n_parameters = len(rows), parameters.n_parameters
    if n < 2 * n_parameters or n * n_parameters > _MOST_SCORES:
        raise FitError(
            f"The one-step method needs two patients per parameter and at most "
            f"{_MOST_SCORES:,} scores, and here are {n:,} patients and {n_parameters:,} "
            "parameters. Use method='three_step'."
        )
    items, (codes, measures) = mixture.items, mixture.answers
    variables = [
        _Variable.of_levels(name, (answers[rows, None] == np.arange(len(levels))).astype(float))
        for (name, levels), answers in zip(items.levels.items(), codes, strict=True)
    ]
    return variables + list(map(_Variable.of_numbers, items.continuous, measures[:, rows]))


def _climb(
    variables: list[_Variable], posteriors: Floats, log_priors: Callable[[Floats, Floats], Floats]
) -> tuple[Floats, float, bool]:
    """Run EM from the fitted classes; return posteriors, the log-likelihood and convergence."""
    reached = -np.inf
    for _ in range(MOST_STEPS):
        log_evidence = np.sum([each.log_densities(posteriors) for each in variables], axis=0)
        joint = log_evidence + log_priors(log_evidence, posteriors)
        posteriors, log_lik = (
            scipy.special.softmax(joint, axis=1),
            float(scipy.special.logsumexp(joint, axis=1).sum()),
        )
        if log_lik < reached + _TOLERANCE:
            return posteriors, log_lik, True
        reached = log_lik
    return posteriors, reached, False


def _log_shares(_: Floats, posteriors: Floats) -> Floats:
    return np.log(np.maximum(posteriors.mean(axis=0), _SMALLEST))
