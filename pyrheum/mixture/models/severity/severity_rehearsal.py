"""Compiles the severity model's kernels; see ``core.rehearsals``."""

import numpy as np

from pyrheum.mixture.models.severity.item_curves import Curves, expected_counts, level_chances
from pyrheum.mixture.models.severity.propagation import Answered, Model, propagate
from pyrheum.mixture.models.severity.quadrature import Grids, transitions


def rehearse() -> None:
    """Evaluate one patient's answer to one item."""
    parents, domains, one = np.array([1]), np.array([0]), np.ones((1, 1))
    grids, levels = Grids.of(parents, np.array([1]), 0), np.ones(2)
    severities, normalisers = np.zeros((2, 1, 1, 1))
    curves = Curves(np.array([0, 2]), domains, grids.sizes[:1], levels, severities)
    chances = level_chances(curves, levels[None], normalisers)
    ties = transitions(parents, grids, np.zeros(1))[0]
    model = Model(parents, grids, ties, domains, severities, normalisers)
    beliefs = propagate(model, Answered(one[0], one, one, np.array([0, 0]), domains[:0]))
    expected_counts(curves, chances, levels, beliefs.patients, beliefs.absent)
