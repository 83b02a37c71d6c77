"""Are there subgroups? Kinds of disease, told from degrees of severity."""

from collections.abc import Hashable, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from pyrheum.core.arguments import whole_number
from pyrheum.core.errors import warn
from pyrheum.core.parallel import check_n_jobs
from pyrheum.core.progress import working
from pyrheum.core.random import Seed
from pyrheum.data.declarations import codebook_of
from pyrheum.mixture.domains import Domains
from pyrheum.mixture.models.independent.local_independence import IndependentMixture
from pyrheum.mixture.models.severity.candidates import Candidates
from pyrheum.mixture.results.latent_classes import LatentClasses
from pyrheum.mixture.results.subgroup_search import Subgroups
from pyrheum.mixture.search.best_start import MOST_STARTS, base_seed
from pyrheum.mixture.search.class_fit import class_counts
from pyrheum.mixture.verdict import rival_fits
from pyrheum.mixture.verdict.rivals import judged


def subgroups(
    items: Any,
    k: int | Iterable[int] = range(1, 9),
    *,
    id: Hashable | None = None,
    weights: Any = None,
    domains: Domains | None = None,
    continuous: Sequence[Hashable] = (),
    counts: Sequence[Hashable] = (),
    starts: int | None = None,
    seed: Seed = 1,
    n_jobs: int | None = None,
) -> Subgroups:
    """Say whether patients form subgroups, lie on a continuum of severity, or do neither.

    Sicker patients have more of everything, and the usual latent class model cuts that range into
    classes. Here it competes, by BIC, with a model that gives each patient a severity in each
    domain, with and without classes: a factor mixture model (Lubke and Muthén 2005).

    Parameters
    ----------
    items, id, weights, seed, n_jobs
        As in ``lca``.
    k : int or several
        The numbers of classes to try. One class is always tried.
    domains : dict, optional
        The items of each domain, as in ``{"hands": [...], "feet": [...]}``. By default they come
        from the part of each name before its first underscore, and from the correlations.
    continuous, counts : list of str, optional
        Items that are measurements, and counts. Any skew or floor is allowed for.
    starts : int, optional
        Starts of the best model. By default they go on until the best optimum is found again.

    Examples
    --------
    >>> found = rh.subgroups(rh.datasets.psa().filter(like="enthesitis"), k=range(1, 4))
    >>> found.verdict
    'continuum'
    """
    patients = IndependentMixture.read(
        items, id=id, weights=weights, continuous=continuous, counts=counts
    )
    if starts is not None:
        starts = whole_number("starts", starts, most=MOST_STARTS)
    check_n_jobs(n_jobs)
    ks = class_counts(None, k, patients.roster.n)
    ks, base = sorted({1, *ks}), base_seed(seed)
    with working("Looking for subgroups"):
        candidates = Candidates(patients, domains)
        independent = rival_fits.independent_rival(patients, candidates)
        fits = rival_fits.rough_fits(independent, ks, base, n_jobs)
        fits += rival_fits.severity_fits(candidates, ks, base, n_jobs)

        finished: list[rival_fits.Rival] = []
        while True:  # Finishing the leader can change which fit leads.
            rivals = rival_fits.best_of_each(fits)
            selection = rival_fits.table_of(rivals, candidates.named)
            row, evidence = judged(selection, patients.roster.n)
            if (best := rivals[row]) in finished:
                break
            finished.append(rival_fits.polished(best, base, starts, n_jobs))
            fits[fits.index(best)] = finished[-1]

    selection = selection.assign(chosen=selection.index == row)
    compared = selection.copy()  # Like with like, for a reader.
    if best.sharpening:
        selection.loc[row, "bic"] -= best.sharpening
        compared["refined_bic"] = selection["bic"].where(selection["chosen"])
        reason = (
            f"The chosen fit alone then let classes differ in single items, which took a further "
            f"{best.sharpening:,.0f} points off its BIC."
        )
        evidence = replace(evidence, reasons=[*evidence.reasons, reason])
    settings = {"k": ks, "id": id, "domains": domains, "starts": starts, "seed": seed}
    sweep = {each.fit.parameters.k: each.fit for each in fits if each.mixture is best.mixture}
    sweep = dict(sorted(sweep.items()))
    codebook = codebook_of(items)
    classes = LatentClasses.of(
        best.mixture, sweep, deepcopy(settings), codebook, best.fit.parameters.k
    )
    classes.known_evidence, classes.rivals = evidence, compared
    for doubt in classes.doubts():
        warn(doubt)
    return Subgroups(
        settings=classes.settings,
        left_out=classes.left_out,
        codebook=codebook,
        selection=selection,
        classes=classes,
        evidence=evidence,
    )
