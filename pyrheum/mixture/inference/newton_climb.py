"""Newton's method for the likelihood of a mixture, which need not be concave far from its top."""

from typing import Protocol, Self, TypeVar

import numpy as np

from pyrheum.core.arrays import Floats

_MOST_STEPS, _HALVINGS = 200, 30
_LONGEST_STEP = 2.0  # In log odds or hazard per SD. A longer one could land on a flat.


class Climbable(Protocol):
    """A model at given coefficients."""

    @property
    def log_lik(self) -> float: ...

    @property
    def gradient(self) -> Floats: ...

    @property
    def information(self) -> Floats: ...

    def moved(self, step: Floats) -> Self: ...


Model = TypeVar("Model", bound=Climbable)


def ascend(model: Model, tolerance: float) -> tuple[Model, bool]:
    """Climb until a step gains under ``tolerance`` in log-likelihood, and say whether one did."""
    for _ in range(_MOST_STEPS):
        curvatures, axes = np.linalg.eigh(model.information)
        step = axes @ (axes.T @ model.gradient / np.maximum(np.abs(curvatures), tolerance))
        step /= max(np.abs(step).max() / _LONGEST_STEP, 1)
        for halving in range(_HALVINGS):
            moved = model.moved(step / 2**halving)
            if moved.log_lik > model.log_lik - tolerance:
                break
        if moved.log_lik < model.log_lik + tolerance:
            return moved, True
        model = moved
    return model, False
