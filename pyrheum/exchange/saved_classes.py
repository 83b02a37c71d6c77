"""A fit of poLCA as a ``ClassModel``, with its classes in R's order."""

from contextlib import suppress

import numpy as np
import pandas as pd

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import DataError
from pyrheum.data.grades import known_order
from pyrheum.exchange.saved_design import Saved, typed_levels
from pyrheum.mixture.interface import Run
from pyrheum.mixture.items import Answers, Items
from pyrheum.mixture.models.independent.class_profiles import IndependentParameters
from pyrheum.mixture.models.independent.em.steps import SMALLEST
from pyrheum.mixture.models.independent.local_independence import IndependentMixture
from pyrheum.mixture.results.class_model import FEWEST_IN_ESTIMATE, ClassModel
from pyrheum.mixture.search.best_start import base_seed
from pyrheum.mixture.search.class_fit import ClassFit
from pyrheum.mixture.verdict.class_check import check_classes

# poLCA's posteriors come from the step before its last. If that step moved them, it stopped early.
_SETTLED = 1e-3


def classes_from(saved: Saved) -> tuple[ClassModel, Floats, Floats]:
    """Return the model, and its profiles as R's posteriors give them and as R has them."""
    levels = {name: list(typed_levels(own)) for name, own in saved["levels"].items()}
    graded = [x for x, own in levels.items() if x in saved["ordered"] or known_order(own) == own]
    items = Items(levels, [], [name for name in levels if name not in graded])
    shares, none = saved["shares"], np.empty((len(saved["shares"]), 0))
    chances = np.hstack(saved["chances"]).clip(SMALLEST)
    parameters = IndependentParameters(items, shares, chances, none, none)

    codes = (np.nan_to_num([*saved["answers"].values()]) - 1).astype(np.int8)
    answers, n = Answers(codes, np.empty((0, codes.shape[1]))), codes.shape[1]
    patients = IndependentMixture.of(items, answers, np.ones(n), pd.DataFrame(index=range(n)))
    optimiser, posteriors = patients.optimiser(parameters.k), patients.posteriors(parameters)
    moved = np.abs(posteriors - saved["posteriors"][answers.answered()]).max()
    converged = bool(saved["converged"][0] and moved < _SETTLED)
    end = Run(optimiser.resume(parameters).state, converged=converged)
    statistics = ClassFit.of(patients, optimiser, end, saved["attempts"]).statistics
    labels = posteriors.argmax(axis=1)
    thin = f"Fewer than {FEWEST_IN_ESTIMATE} patients of a class have some item."
    evidence = None
    if patients.quick_to_check(parameters.k):  # Now or never, since the patients are not kept.
        with suppress(DataError):  # Past the severity model's limits, they stay unchecked.
            evidence = check_classes(patients, parameters, None, base_seed(1))
    classes = ClassModel(
        settings={"k": [parameters.k], "id": None, "starts": len(saved["attempts"]), "seed": 1}
        | {"source": "R's poLCA"},
        parameters=parameters,
        assigned=np.bincount(labels, minlength=parameters.k).astype(float),
        selection=pd.DataFrame([statistics]),
        known_evidence=evidence,
        saved_disclosures=[thin] if patients.fewest_observed(labels) < FEWEST_IN_ESTIMATE else [],
    )
    return classes, _profiles(codes, items, saved["posteriors"]), chances


def _profiles(codes: np.ndarray, items: Items, posteriors: Floats) -> Floats:
    """Repeat poLCA's last step, which shows that we read each answer as it did."""
    counts = [
        posteriors.T @ (answers[:, np.newaxis] == np.arange(len(levels)))
        for answers, levels in zip(codes, items.levels.values(), strict=True)
    ]
    return np.hstack([each / each.sum(axis=1, keepdims=True) for each in counts])
