"""Whether classes of trajectories are real: do they beat every model of one class?"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import numpy as np

from pyrheum.core.arrays import Floats
from pyrheum.core.errors import FitError, counted
from pyrheum.mixture.interface import Evidence
from pyrheum.mixture.models.growth.class_curves import GrowthParameters
from pyrheum.mixture.models.growth.courses import Courses
from pyrheum.mixture.models.growth.growth_mixture import GrowthMixture
from pyrheum.mixture.models.growth.random_effects import RandomEffects
from pyrheum.mixture.search.class_fit import ClassFit, fit_classes
from pyrheum.mixture.verdict.rivals import DISTINCT, MARGIN, cautions, separations
from pyrheum.mixture.wording.trust import ONE_CLASS

# Fewer patients than both of these are outliers, not a class; under the share alone, suspect.
_FEWEST_IN_CLASS, _SMALL_SHARE = 10, 0.05
_PARALLEL = 0.85  # The share of the squared distance between two curves that is in level alone.
_BENT_STARTS = 5


def one_class_fits(courses: Courses, structures: Iterable[RandomEffects]) -> list[ClassFit]:
    """Fit one class with each structure that the visits allow, and that has a maximum."""
    fits = []
    for random in filter(courses.allows, structures):
        try:
            fits.append(fit_classes(GrowthMixture.of(courses, random), 1, 0, 1))
        except FitError:
            continue
    return fits


def best_of(fits: Iterable[ClassFit]) -> ClassFit:
    return min(fits, key=_bic)


def choose(courses: Courses, fits: list[ClassFit], seed: int) -> tuple[ClassFit, Evidence]:
    """Return the best classes if they are real, and otherwise the best fit of one class."""
    several = [fit for fit in fits if fit.parameters.k > 1]
    best = best_of([fit for fit in several if _real_classes(fit) > 1] or several)
    # A fit with fewer flaws serves better, if it too beats the rival.
    to_beat, random = _bic(_rival(fits)) - MARGIN, best.statistics["random"]
    winners = [x for x in several if x.statistics["random"] == random and _bic(x) <= to_beat]
    classes = next((x for x in sorted(winners, key=_bic) if not _flaw(courses, x)), best)
    evidence = weigh(courses, classes, fits, seed)
    if classes is not best:
        k = best.parameters.k
        reason = f"{k} classes have a lower BIC still, but {_flaw(courses, best)}. See at({k})."
        evidence = replace(evidence, reasons=[*evidence.reasons, reason])
    return classes if evidence.verdict == "subgroups" else _one_class(fits), evidence


def weigh(courses: Courses, classes: ClassFit, others: list[ClassFit], seed: int) -> Evidence:
    """Set a fit against those of the others that have one class, or one apart from outliers."""
    k, one, rival = classes.parameters.k, _one_class(others), _rival(others)
    random, n = _parameters(one).random, courses.roster.n
    verdict: Literal["none", "continuum", "subgroups"] = "continuum" if random.terms else "none"
    if k == 1:
        return Evidence(verdict, ONE_CLASS, [])

    lead, aside = _bic(rival) - _bic(classes), "" if rival is one else ", with outliers set apart"
    reasons = [
        f"BIC is {_bic(classes):,.1f} for {k} classes, and {_bic(rival):,.1f} for the best model "
        f"of one class{aside}, in which patients {_parameters(rival).random.words}. Classes must "
        f"be lower by {MARGIN:g}."
    ]
    doubts = []
    if lead >= MARGIN and (bent := _lead_with_bends(courses, classes, rival, seed)) < lead:
        lead = bent
        if lead < 2 * MARGIN:
            doubts.append(
                f"Once the whole cohort's curve may bend more freely, the classes lead by "
                f"{lead:,.1f} BIC points. If the curves miss the observed means, set spline=3 "
                "or more."
            )
    how = "differ by degree" if random.terms else random.words
    answer = f"No classes of trajectories were found: round one curve, patients {how}."
    if lead >= MARGIN:
        flaw = _flaw(courses, classes)
        flaws = [f"Of these {k} classes, {flaw}."] if flaw else []
        if _real_classes(classes) > 1 and _separations(courses, classes).max() >= DISTINCT:
            verdict = "subgroups"
            answer = f"There are {k} classes of trajectories: they fit better than any one course."
            doubts += flaws + _doubts(classes)
        else:
            reasons += flaws
    return Evidence(verdict, answer, reasons, doubts + cautions(verdict, lead, n))


def _flaw(courses: Courses, fit: ClassFit) -> str:
    """Say why not all of a fit's classes count, if so."""
    if _real_classes(fit) < fit.parameters.k:
        return f"one has only {counted(round(fit.assigned.min()), 'patient')}"
    if (closest := _separations(courses, fit).min()) < DISTINCT:
        return f"two are only {closest:.1f} SDs apart, which is the shape of one group"
    return ""


def _separations(courses: Courses, fit: ClassFit) -> Floats:
    """Return the distance in SDs between each two classes that are not outliers."""
    given = _parameters(fit)
    posteriors = GrowthMixture.of(courses, given.random).posteriors(given)
    return separations(posteriors, courses.roster.weights)[np.triu_indices(_real_classes(fit), 1)]


def _doubts(classes: ClassFit) -> list[str]:
    doubts = []
    if classes.assigned.min() < _SMALL_SHARE * classes.assigned.sum():
        doubts.append(
            f"The smallest class has under {_SMALL_SHARE:.0%} of the patients. Outlying values or "
            "flares make such classes, so look at their paths."
        )
    if has_parallel_curves(classes):
        doubts.append(
            "Two classes differ mostly in level. One class whose levels are spread flatly, as "
            "after selection on the score, would give such a pair too."
        )
    return doubts


def has_parallel_curves(fit: ClassFit) -> bool:
    """Say whether any two classes differ mostly in level."""
    terms, axis = _parameters(fit).class_terms, _parameters(fit).reading.axis
    apart = terms[:, None] - terms
    squares, first_gap = np.square(apart).sum(axis=2), apart @ axis.basis(axis.marks[:1])[0]
    level = squares[..., 0] > _PARALLEL * squares.sum(axis=2)
    # Curves that part early and then run side by side differ in response.
    from_the_start = np.sum(first_gap * apart[..., 0], axis=2) > squares[..., 0] / 2
    return bool(np.any(level & from_the_start))


def _lead_with_bends(courses: Courses, classes: ClassFit, rival: ClassFit, seed: int) -> float:
    """Repeat the comparison with more terms in time, which all classes share.

    Where the curve is too stiff, patients who leave early seem to follow another than the rest.
    """
    bent = courses.with_bends()
    added, bics = bent.design.shape[1] - courses.design.shape[1], []
    if not added:
        return np.inf
    for given in map(_parameters, (rival, classes)):
        start = replace(given, effects=np.pad(given.effects, [(0, 0), (0, added)]))
        mixture = GrowthMixture.of(bent, given.random)
        try:
            bics.append(_bic(fit_classes(mixture, given.k, seed, _BENT_STARTS, also_from=[start])))
        except FitError:
            return np.inf
    return bics[0] - bics[1]


def _real_classes(fit: ClassFit) -> int:
    return int(np.sum(fit.assigned >= min(_FEWEST_IN_CLASS, _SMALL_SHARE * fit.assigned.sum())))


def _one_class(fits: list[ClassFit]) -> ClassFit:
    return best_of(fit for fit in fits if fit.parameters.k == 1)


def _rival(fits: list[ClassFit]) -> ClassFit:
    return best_of([_one_class(fits), *(fit for fit in fits if _real_classes(fit) == 1)])


def _bic(fit: ClassFit) -> float:
    return float(fit.statistics["bic"])


def _parameters(fit: ClassFit) -> GrowthParameters:
    assert isinstance(fit.parameters, GrowthParameters)
    return fit.parameters
