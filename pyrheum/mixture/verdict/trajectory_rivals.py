"""Whether classes of trajectories are real: do they beat every model of one class?"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain
from typing import Literal

import numpy as np

from pyrheum.core.errors import FitError
from pyrheum.mixture.interface import Evidence
from pyrheum.mixture.models.growth.courses import Courses
from pyrheum.mixture.models.growth.growth_mixture import GrowthMixture
from pyrheum.mixture.models.growth.random_effects import RIVALS, STRUCTURES, USUAL, RandomEffects
from pyrheum.mixture.search.class_fit import ClassFit, fit_classes
from pyrheum.mixture.verdict.course_flaws import CUT, SMALL_SHARE, Contender
from pyrheum.mixture.verdict.rivals import MARGIN, cautions
from pyrheum.mixture.wording.trust import ONE_CLASS

_BENT_STARTS = 5

Sweep = Callable[[str, int], list[ClassFit]]  # Fits a structure with fewer classes than so many.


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


def with_fewer_classes(courses: Courses, fits: list[ClassFit], sweep: Sweep) -> list[Contender]:
    """Add fits of fewer classes that vary more freely, if the best may have cut true ones up."""
    contenders = [Contender(courses, fit) for fit in fits]
    best = _ranked(contenders)[0]
    if best.given.k < 3:
        return contenders
    one_class = [each.bic for each in contenders if each.given.k == 1]
    won = bool(one_class) and best.bic <= min(one_class) - MARGIN
    if won and courses.allows(STRUCTURES["curve"]) and best.cuts_a_spread:
        contenders += (Contender(courses, fit) for fit in sweep("curve", best.given.k))
        best = _ranked(contenders)[0]
    if best.given.random in USUAL[1:] and best.parallel.any() and not best.undivided:
        skewed = f"skewed {best.given.random.name}"
        contenders += (Contender(courses, fit) for fit in sweep(skewed, best.given.k))
    return contenders


def choose(contenders: list[Contender], seed: int) -> tuple[ClassFit, Evidence]:
    """Return the best classes if they are real, and otherwise the best fit of one class."""
    ranked = _ranked(contenders)
    several = [each for each in ranked if each.given.k > 1]
    best = next((each for each in several if len(each.real) > 1), several[0])
    # A fit with fewer flaws serves better, if it too beats the rival.
    to_beat, kinds = _rival(ranked).bic - MARGIN, [best.given.random, *RIVALS]
    winners = [each for each in several if each.given.random in kinds and each.bic <= to_beat]
    if winners and best.cuts_a_spread:  # A poorer fit of no fewer classes would only hide that.
        winners = [x for x in winners if x is next(y for y in several if y.given.k <= x.given.k)]
    sound = (each for each in winners if not each.flaw)
    classes = next(chain(sound, (each for each in winners if not each.cuts_a_spread)), best)
    if classes in winners and classes.cuts_a_spread and not classes.undivided:
        # Slices of a wide spread can seem apart, so the gap must also show with the fewest classes.
        classes = min(several, key=lambda each: (len(each.real) < 2, each.given.k))
    evidence = _weigh(classes, ranked, seed)
    if classes is not best:
        k, flaw = best.given.k, CUT if best.cuts_a_spread else best.flaw
        reason = f"{k} classes have a lower BIC still, but {flaw}. See at({k})."
        evidence = replace(evidence, reasons=[*evidence.reasons, reason])
    return (classes if evidence.verdict == "subgroups" else _one_class(ranked)).fit, evidence


def weigh(courses: Courses, classes: ClassFit, others: list[ClassFit], seed: int) -> Evidence:
    """Set a fit against those of the others that have one class, or one apart from outliers."""
    ranked = _ranked(Contender(courses, fit) for fit in others)
    return _weigh(Contender(courses, classes), ranked, seed)


def _weigh(classes: Contender, ranked: list[Contender], seed: int) -> Evidence:
    k, one, rival = classes.given.k, _one_class(ranked), _rival(ranked)
    random, n = one.given.random, classes.courses.roster.n
    verdict: Literal["none", "continuum", "subgroups"] = "continuum" if random.terms else "none"
    if k == 1:
        return Evidence(verdict, ONE_CLASS, [])

    lead = rival.bic - classes.bic
    aside = "" if rival is one else f" apart from outliers (k = {rival.given.k})"
    reasons = [
        f"BIC is {classes.bic:,.1f} for {k} classes, and {rival.bic:,.1f} for the best model "
        f"of one class{aside}, in which patients {rival.given.random.words}. Classes must "
        f"be lower by {MARGIN:g}."
    ]
    how = "differ by degree" if random.terms else random.words
    answer = f"No classes of trajectories were found: round one curve, patients {how}."
    if lead >= MARGIN and classes.undivided:
        reasons.append(f"They are lower, but {classes.undivided}.")
        return Evidence(verdict, answer, reasons, cautions(verdict, -np.inf, n))

    doubts = []
    if lead >= MARGIN and (bent := _lead_with_bends(classes, rival, seed)) < lead:
        lead = bent
        if lead < 2 * MARGIN:
            doubts.append(
                f"Once the whole cohort's curve may bend more freely, the classes lead by "
                f"{lead:,.1f} BIC points. If the curves miss the observed means, set spline=3 "
                "or more."
            )
    if lead >= MARGIN:
        verdict = "subgroups"
        answer = f"There are {k} classes of trajectories: they fit better than any one course."
        reasons.append("There is a gap between them: one unbroken spread of patients fits worse.")
        doubts += _doubts(classes)
    return Evidence(verdict, answer, reasons, doubts + cautions(verdict, lead, n))


def _doubts(classes: Contender) -> list[str]:
    doubts = [f"Of these {classes.given.k} classes, {classes.flaw}."] if classes.flaw else []
    if classes.small.any():
        doubts.append(
            f"The smallest class has under {SMALL_SHARE:.0%} of the patients. Outlying values or "
            "flares make such classes, so look at their paths."
        )
    return doubts


def _lead_with_bends(classes: Contender, rival: Contender, seed: int) -> float:
    """Repeat the comparison with more terms in time, which all classes share.

    Where the curve is too stiff, patients who leave early seem to follow another than the rest.
    """
    bent = classes.courses.with_bends()
    added, bics = bent.design.shape[1] - classes.courses.design.shape[1], []
    if not added:
        return np.inf
    for given in (rival.given, classes.given):
        start = replace(given, effects=np.pad(given.effects, [(0, 0), (0, added)]))
        mixture = GrowthMixture.of(bent, given.random)
        try:
            bics.append(_bic(fit_classes(mixture, given.k, seed, _BENT_STARTS, also_from=[start])))
        except FitError:
            return np.inf
    return bics[0] - bics[1]


def _ranked(contenders: Iterable[Contender]) -> list[Contender]:
    return sorted(contenders, key=lambda each: each.bic)


def _one_class(ranked: list[Contender]) -> Contender:
    return next(each for each in ranked if each.given.k == 1)


def _rival(ranked: list[Contender]) -> Contender:
    return next(each for each in ranked if len(each.real) == 1)


def _bic(fit: ClassFit) -> float:
    return float(fit.statistics["bic"])
