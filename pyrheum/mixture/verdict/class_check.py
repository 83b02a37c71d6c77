"""Whether given classes beat one class, and survive allowing for severity.

The severity model starts from these classes, and merges them while that lowers its BIC.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.compiled import running_kernels
from pyrheum.core.errors import DataError
from pyrheum.core.parallel import one_thread_each
from pyrheum.mixture.domains import Domains
from pyrheum.mixture.interface import Evidence, Parameters
from pyrheum.mixture.models.independent.local_independence import IndependentMixture
from pyrheum.mixture.models.item_model import ItemMixture
from pyrheum.mixture.models.severity.candidates import Candidates
from pyrheum.mixture.models.severity.factor_mixture import SeverityMixture
from pyrheum.mixture.search.class_fit import ClassFit
from pyrheum.mixture.verdict.rival_fits import Rival, best_of_each, table_of
from pyrheum.mixture.verdict.rivals import CLOSE, DISTINCT, MOST_ROWS, USUAL_SHAPE, judged

# Classes survive if they remove this share of the errors in guessing the severity model's classes.
_SAME_CLASSES = 0.5


@running_kernels("the severity engine")
@one_thread_each()
def check_classes(
    mixture: ItemMixture, parameters: Parameters, domains: Domains | None, seed: int
) -> Evidence:
    """Return the verdict on fitted classes."""
    k, posteriors, notes = parameters.k, mixture.posteriors(parameters), []
    patients = IndependentMixture(mixture.roster, mixture.items, mixture.answers)
    if (n := len(posteriors)) > MOST_ROWS:
        kept = np.random.default_rng(seed).permutation(n) < MOST_ROWS
        table, answers = mixture.roster.source[mixture.roster.used][kept], mixture.answers.of(kept)
        patients = IndependentMixture.of(mixture.items, answers, mixture.weights[kept], table)
        posteriors, notes = posteriors[kept], [f"This was checked on {MOST_ROWS:,} random rows."]
    if not (mixture.items.continuous or np.any(mixture.items.n_levels > 1)):
        return Evidence("none", "There are no subgroups: no item varies.", [])
    try:
        candidates = Candidates(patients, domains)
    except DataError as error:
        raise DataError(f"These classes cannot be checked. {error}") from None

    judge = partial(_judge, severity=candidates.named)
    alone = np.ones((len(posteriors), 1))
    rivals = [_climbed(candidates.flat, alone), _climbed(candidates.named, alone)]
    if k > 1:
        rivals += [_climbed(candidates.flat, posteriors), *_merged(candidates.named, posteriors)]
    best, evidence = judge(rivals)
    if evidence.verdict != "continuum" and (other := candidates.other):
        rivals.append(_climbed(other, alone))
        if evidence.verdict == "subgroups" and judge(rivals)[1].verdict != "subgroups":
            # Better domains have beaten the classes, which must have them too.
            rivals += _merged(other, best.posteriors, to_beat=rivals[-1].bic)
    best, evidence = judge(rivals)

    kinds, evidence = best.fit.parameters.k, replace(evidence, reasons=[*evidence.reasons, *notes])
    if k == 1:
        return replace(evidence, answer=_ONE_CLASS[evidence.verdict])
    if kinds == 1 and CLOSE in evidence.cautions:
        answer = (
            f"These {k} classes are not established: they do not clearly beat a model with none."
        )
        return replace(evidence, answer=answer)
    if kinds == 1:
        return replace(evidence, answer=_FALSE_CLASSES[evidence.verdict].format(k=k))
    if _recovery(posteriors, best.posteriors, patients.weights) < _SAME_CLASSES:
        answer = f"These {k} classes are not subgroups: allowing for severity gives other classes."
        others = "For the classes that remain after allowing for severity, see rh.subgroups."
        return Evidence("continuum", answer, evidence.reasons, [others])
    if kinds < k:
        answer = f"There are subgroups, but allowing for severity leaves {kinds} of these {k}."
        slices = f"Some of these {k} classes are only slices of severity; see rh.subgroups."
        return replace(evidence, answer=answer, cautions=[slices, *evidence.cautions])
    answer = f"These {k} classes are subgroups: they remain after allowing for severity."
    return replace(evidence, answer=answer)


_ONE_CLASS = {
    "none": "This is one class, and there is no sign of a range of severity in it.",
    "continuum": "This is one class, whose patients differ along a continuum of severity.",
}
_FALSE_CLASSES = {
    "none": "These {k} classes are not subgroups: one class fits as well.",
    "continuum": "These {k} classes are slices of a continuum of severity, not subgroups.",
}


def _judge(rivals: list[Rival], severity: SeverityMixture) -> tuple[Rival, Evidence]:
    rivals = best_of_each(rivals)
    row, evidence = judged(table_of(rivals, severity), rivals[0].mixture.roster.n)
    return rivals[row], evidence


def _climbed(mixture: SeverityMixture, posteriors: Floats, **guess: Any) -> Rival:
    one = posteriors.shape[1] == 1
    optimiser = mixture.optimiser(1) if one else mixture.optimiser_from(posteriors, **guess)
    run = optimiser.climb(optimiser.start(0, 0), optimiser.finest if one else optimiser.rough / 5)
    return Rival(mixture, ClassFit.of(mixture, optimiser, run, np.array([run.score])))


def _merged(mixture: SeverityMixture, posteriors: Floats, to_beat: float = np.inf) -> list[Rival]:
    """Merge the two closest classes, and any others that are not distinct, again and again.

    Classes whose BIC is over ``to_beat`` are given up.
    """
    path: list[Rival] = []
    while posteriors.shape[1] > 1:
        path.append(_climbed(mixture, posteriors))
        # A profile of its own can trap a class that differs in level.
        if posteriors.shape[1] == 2 or path[-1].bic > to_beat:
            level = _climbed(mixture, posteriors, own="none")
            path[-1] = min(path[-1], level, key=lambda rival: rival.bic)
        if path[-1].bic > to_beat:
            break
        apart = path[-1].separations
        if len(path) > 1 and _holds(path[-2], path[-1], mixture):
            break
        into, taken = np.arange(len(apart)), set[int]()
        for place in np.argsort(apart, axis=None):
            a, b = divmod(int(place), len(apart))
            if taken and (apart[a, b] >= DISTINCT or len(set(into)) == 2):
                break
            if not taken & {a, b}:
                into[b], taken = a, taken | {a, b}
        posteriors = path[-1].posteriors @ (into[:, None] == np.unique(into))
    return path


def _holds(classes: Rival, merged: Rival, mixture: SeverityMixture) -> bool:
    """Whether classes are distinct, and merging them loses more than the shape of severity."""
    loss = merged.bic - classes.bic
    if loss <= 0 or classes.separations.min() < DISTINCT:
        return False
    return loss > USUAL_SHAPE * classes.no_gap(mixture) * mixture.roster.n


def _recovery(given: Floats, found: Floats, weights: Floats) -> float:
    """Goodman and Kruskal's lambda, for guessing the classes found from those given."""
    table = np.zeros((given.shape[1], found.shape[1]))
    np.add.at(table, (given.argmax(axis=1), found.argmax(axis=1)), weights)
    largest = table.sum(axis=0).max()
    return float((table.max(axis=1).sum() - largest) / (table.sum() - largest))
