"""The mixture models, a folder each.

Those of items share ``item_model`` and ``residuals``. Kernels share ``lanes`` and ``elementary``.
"""

from importlib import import_module

from pyrheum.mixture.interface import Mixture

# By name, so that a call imports and compiles only the model that it uses.
MODELS = {
    "growth": "growth.growth_mixture.GrowthMixture",
    "independent": "independent.local_independence.IndependentMixture",
    "paired": "independent.dependent_pairs.PairedMixture",
    "severity": "severity.factor_mixture.SeverityMixture",
}


def mixture_type(model: str) -> type[Mixture]:
    """Return the class that a model's name stands for."""
    module, _, name = MODELS[model].rpartition(".")
    found: type[Mixture] = getattr(import_module(f"{__name__}.{module}"), name)
    return found
