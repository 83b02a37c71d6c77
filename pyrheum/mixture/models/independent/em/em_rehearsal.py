"""Compiles the EM kernels; see ``core.rehearsals``."""

import numpy as np

from pyrheum.mixture.models.independent.em.answer_sums import sums_over_answers
from pyrheum.mixture.models.independent.em.climbing import random_start
from pyrheum.mixture.models.independent.em.patterns import find_patterns
from pyrheum.mixture.models.independent.em.starting import smoothed
from pyrheum.mixture.models.independent.em.steps import Sample


def rehearse() -> None:
    """Fit two patients' answers to one item."""
    codes, weights, no_counts = np.array([[0, 1]], np.int8), np.ones(2), np.zeros(0, bool)
    patterns = find_patterns(codes, np.array([2]), np.empty((0, 2)), weights, no_counts, False)
    sample = Sample(patterns.layout, np.arange(2), weights, 1)
    smoothed(sample, random_start(sample, 0))
    sums_over_answers(codes, np.array([2]), weights[None])
