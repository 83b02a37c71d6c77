"""Classes of trajectories."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any, Literal

from pyrheum.core.arguments import one_of, whole_number
from pyrheum.core.codebook import Codebook
from pyrheum.core.compiled import running_kernels
from pyrheum.core.errors import DataError, FitError, warn
from pyrheum.core.parallel import one_thread_each
from pyrheum.core.progress import progress_bar, working
from pyrheum.core.random import Seed
from pyrheum.data.declarations import codebook_of
from pyrheum.data.visits import VisitTable
from pyrheum.mixture.models.growth.courses import Courses
from pyrheum.mixture.models.growth.growth_mixture import GrowthMixture
from pyrheum.mixture.models.growth.near_starts import best_near
from pyrheum.mixture.models.growth.random_effects import RIVALS, STRUCTURES, USUAL
from pyrheum.mixture.models.growth.scale_choice import on_scales
from pyrheum.mixture.results.class_trajectories import TrajectoryClasses
from pyrheum.mixture.search.best_start import MOST_STARTS, base_seed
from pyrheum.mixture.search.class_fit import ClassFit, class_counts, fit_classes
from pyrheum.mixture.verdict import trajectory_rivals

Limit = float | Literal["auto"] | None
Transform = Literal["auto", "log", "sqrt"] | None


def trajectory_classes(
    visits: Any,
    scores: Hashable | Sequence[Hashable],
    *,
    id: Hashable,
    time: Hashable,
    k: int | Iterable[int] = range(1, 6),
    degree: int = 2,
    spline: int | Sequence[float] | None = None,
    random: str | None = None,
    covariates: str | Sequence[Hashable] | None = None,
    transform: Transform | Mapping[Hashable, Transform] = "auto",
    floor: Limit | Mapping[Hashable, Limit] = "auto",
    ceiling: Limit | Mapping[Hashable, Limit] = "auto",
    baseline: Hashable | None = None,
    starts: int | None = None,
    seed: Seed = 1,
    n_jobs: int | None = None,
) -> TrajectoryClasses:
    """Find classes of patients whose scores follow different courses, if there are any.

    The model is the growth mixture (Verbeke and Lesaffre 1996), fitted by maximum likelihood, with
    variances that all classes share. In R it is ``lcmm::hlme``; without random effects it is the
    group-based trajectory model of Nagin (1999), or ``flexmix`` with ``FLXMRglmfix``.

    Parameters
    ----------
    visits : DataFrame
        A row per visit, in any order. Times may be irregular, and a patient may have one visit.
    scores : column name or list
        What is followed. Several scores share the classes, and each has its own curves.
    id, time : column name
        The patient, and the time of the visit, in any unit. Dates count from each patient's first
        row, or from the first date of all if most patients began on it.
    k : int or several
        The number of classes. Of several, BIC chooses.
    degree : int
        Of each class's polynomial in time.
    spline : int or list, optional
        A natural cubic spline instead: its degrees of freedom as in R's ``ns``, or its inner knots.
    random : {"none", "intercept", "slope"}, optional
        How patients differ within a class; "slope" includes the intercept. By default BIC chooses,
        further models of one class compete, and several classes must win by 10 points. Given, it
        fits just that model, and takes the scores as they are unless told otherwise.
    covariates : str or list, optional
        Shift every class's curve alike, such as ``"~ age + arm * month"``.
    transform : {"auto", "log", "sqrt", None}, or a dict by score
        The scale on which a score is normal. Curves are shown in its own units.
    floor, ceiling : number, "auto" or None, or a dict by score
        Values at or beyond these are censored. "auto" takes an extreme at which values pile up.
    baseline : column name, optional
        The time or date from which each row's time is counted, such as the start of treatment.
    starts, seed, n_jobs
        As in ``lca``.

    Examples
    --------
    >>> visits = rh.datasets.ra_courses().visits
    >>> paths = rh.trajectory_classes(visits, "das28", id="patient", time="month", spline=3)
    >>> paths.verdict, paths.k
    ('subgroups', 3)
    """
    if random is not None:
        one_of("random", random, STRUCTURES)
    curve: dict[str, Any] = {"degree": degree, "spline": spline, "covariates": covariates}
    curve["baseline"] = baseline
    scales = {"transform": transform, "floor": floor, "ceiling": ceiling}
    with running_kernels("the trajectory engine"), one_thread_each(), working("Fitting curves"):
        courses = Courses.read(VisitTable.of(visits, id=id, time=time), scores, **curve)
        ks = class_counts(GrowthMixture.of(courses, USUAL[0]), k, courses.roster.n)
        courses = on_scales(courses, scales, choose=random is None)
        settings = {"scores": courses.reading.scores, "id": id, "time": time, "k": ks}
        settings |= {"random": random, **curve, **scales, "starts": starts, "seed": seed}
        fit = _best_structure if random is None else _given_structure
        classes = fit(courses, deepcopy(settings), codebook_of(visits), n_jobs)
    for doubt in classes.doubts():
        warn(doubt)
    return classes


def _sweep(
    courses: Courses,
    random: str,
    settings: dict[str, Any],
    n_jobs: Any,
    earlier: Sequence[ClassFit] = (),
) -> list[ClassFit]:
    """Fit each number of classes that has a maximum, also starting from the fits before it."""
    mixture, ks = GrowthMixture.of(courses, STRUCTURES[random]), settings["k"]
    starts, seed, fits = settings["starts"], base_seed(settings["seed"]), list(earlier)
    if starts is not None:
        starts = whole_number("starts", starts, most=MOST_STARTS)
    with progress_bar("Latent classes", (starts or 0) * len(ks), unit="start") as bar:
        for k in ks:
            bar.note = f"k = {k}"
            near = best_near(mixture, k, [fit.parameters for fit in fits])
            options = {"also_from": near, "n_jobs": n_jobs, "on_start": bar.update}
            try:
                fits.append(fit_classes(mixture, k, seed, starts, **options))
            except FitError:
                if not fits and k == ks[-1]:
                    raise
    return fits[len(earlier) :]


def _given_structure(
    courses: Courses, settings: dict[str, Any], codebook: Codebook, n_jobs: Any
) -> TrajectoryClasses:
    random = settings["random"]
    if not courses.allows(STRUCTURES[random]):
        allowed = [each.name for each in USUAL if courses.allows(each)]
        raise DataError(
            f"random={random!r} needs more visits of a patient, or more terms in the curve: no "
            f"patient has over {courses.most_visits}. Set random={allowed[-1]!r}."
        )
    fits = _sweep(courses, random, settings, n_jobs)
    return TrajectoryClasses.among(
        courses, fits, trajectory_rivals.best_of(fits), settings, codebook
    )


def _best_structure(
    courses: Courses, settings: dict[str, Any], codebook: Codebook, n_jobs: Any
) -> TrajectoryClasses:
    if courses.most_visits == 1:
        raise DataError(
            f"No {courses.reading.id!r} has a score at two visits, so nobody has a trajectory. "
            "Give a row for every visit, with the patient in the id column."
        )
    fits = _sweep(courses, "none", settings, n_jobs)
    for random in filter(courses.allows, USUAL[1:]):
        fits += _sweep(courses, random.name, settings, n_jobs, fits)
    if 1 in settings["k"]:
        fits += trajectory_rivals.one_class_fits(courses, RIVALS)

    def fewer(random: str, than: int) -> list[ClassFit]:
        ks = [k for k in settings["k"] if 1 < k < than]
        return _sweep(courses, random, settings | {"k": ks}, n_jobs, fits)

    contenders = trajectory_rivals.with_fewer_classes(courses, fits, fewer)
    fits = [each.fit for each in contenders]
    if {fit.parameters.k > 1 for fit in fits} != {True, False}:
        return TrajectoryClasses.among(
            courses, fits, trajectory_rivals.best_of(fits), settings, codebook
        )
    chosen, evidence = trajectory_rivals.choose(contenders, base_seed(settings["seed"]))
    classes = TrajectoryClasses.among(courses, fits, chosen, settings, codebook)
    classes.known_evidence = evidence
    return classes
