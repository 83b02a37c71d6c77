"""An outcome's mean in each class, with limits that hold for rare and skewed outcomes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from pyrheum.core.arrays import Floats
from pyrheum.regression.wald import normal_quantile


@dataclass(frozen=True)
class ClassMeans:
    values: Floats
    residuals: Floats
    means: Floats
    covariance: Floats  # Of the means.
    sizes: Floats  # How many patients of known class each mean is worth.

    @classmethod
    def three_step(
        cls, values: Floats, posteriors: Floats, distortions: Floats, covariates: Floats
    ) -> Self:
        """Regress the values on the posteriors, and on any centred covariates.

        A patient's expected value is their posteriors times the class means, whatever the
        distribution. This is the BCH correction (Bakk and Vermunt 2016), on posteriors in place
        of labels. The variance is the HC2 sandwich, plus what the distortions do to the means.
        """
        design, k = np.c_[posteriors, covariates], posteriors.shape[1]
        weights = design @ np.linalg.inv(design.T @ design)
        coefficients, leverages = values @ weights, np.sum(design * weights, axis=1)
        residuals = values - design @ coefficients
        means, weights = coefficients[:k], weights[:, :k]
        covariance = (weights.T * residuals**2 / np.maximum(1 - leverages, 1e-12)) @ weights
        shifts = distortions @ means
        covariance += shifts.T @ shifts / len(shifts)
        return cls(values, residuals, means, covariance, 1 / np.sum(weights**2, axis=0))

    @property
    def variances(self) -> Floats:
        return self.covariance.diagonal()

    @property
    def estimate(self) -> Floats:
        return np.clip(self.means, *self._ends)

    @property
    def is_binary(self) -> bool:
        return bool(np.isin(self.values, self._ends).all())

    @property
    def _ends(self) -> tuple[float, float]:
        return self.values.min(), self.values.max()

    def table(self, level: float) -> dict[str, Floats]:
        """Return estimates, errors and limits. None is outside the range of the values."""
        std_error, low, high = self._binary(level) if self.is_binary else self._numeric(level)
        return {
            "estimate": self.estimate,
            "std_error": std_error,
            "conf_low": np.clip(low, *self._ends),
            "conf_high": np.clip(high, *self._ends),
        }

    def _binary(self, level: float) -> tuple[Floats, Floats, Floats]:
        """Add z squared patients to each class, half with the event (Agresti and Coull 1998)."""
        z, estimate, (least, most) = normal_quantile(level), self.estimate, self._ends
        real = self.sizes / (self.sizes + z**2)
        centre = real * estimate + (1 - real) * (least + most) / 2
        gain = (centre - least) * (most - centre) - (estimate - least) * (most - estimate)
        std_error = np.sqrt(real * (self.variances + gain / self.sizes))
        return std_error, centre - z * std_error, centre + z * std_error

    def _numeric(self, level: float) -> tuple[Floats, Floats, Floats]:
        """Stretch Student's interval towards values that a small class may not have shown."""
        estimate, std_error = self.estimate, np.sqrt(self.variances)
        t = scipy.special.stdtrit(np.maximum(self.sizes - 1, 1), (1 + level) / 2)
        # The Cornish-Fisher term of a studentised mean. The skewness is everyone's, since the
        # interval fails in just those classes that happen to lack the long tail.
        step = (2 * t**2 + 1) / 6 / self.sizes
        skew = step * _tail_length(self.residuals)
        # Where all of a class have one value, this is the rule of three.
        unseen = 2 * step * np.array([_tail_length(self.values - mean) for mean in estimate])

        def margin(side: int) -> Floats:
            shift = np.maximum(side * skew, 0)
            return np.maximum(shift + np.hypot(shift, t * std_error), side * unseen)

        return std_error, estimate - margin(-1), estimate + margin(1)


def _tail_length(deviations: Floats) -> float:
    """Return skewness times SD: the size and side of the deviations that make up the variance."""
    squares = np.sum(deviations**2)
    return float(np.sum(deviations**3) / squares) if squares else 0.0
