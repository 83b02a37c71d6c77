"""Latent class analysis."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Literal

from pyrheum.core.random import Seed
from pyrheum.data.declarations import codebook_of
from pyrheum.mixture.domains import Domains
from pyrheum.mixture.item_mixtures import item_mixture
from pyrheum.mixture.results.latent_classes import LatentClasses
from pyrheum.mixture.search.class_fit import class_counts


def lca(
    items: Any,
    k: int | Iterable[int] = range(1, 11),
    *,
    id: Hashable | None = None,
    weights: Any = None,
    continuous: Sequence[Hashable] = (),
    counts: Sequence[Hashable] = (),
    equal_variances: bool = False,
    dependent: Sequence[Sequence[Hashable]] = (),
    model: Literal["independent", "severity"] = "independent",
    domains: Domains | None = None,
    profiles: Literal["auto", "own"] = "auto",
    skew: bool = True,
    engine: Literal["pyrheum", "stepmix"] = "pyrheum",
    starts: int | None = None,
    seed: Seed = 1,
    n_jobs: int | None = None,
) -> LatentClasses:
    """Fit latent classes of one model. To learn whether there are any, use ``subgroups``.

    By default items are independent within classes: the multinomial mixture of Goodman (1974),
    fitted by maximum likelihood. In R it is ``poLCA``, or ``flexmix`` with ``fpc::lcmixed``.

    Parameters
    ----------
    items : DataFrame
        A row per patient and a column per item, with any labels. A missing answer is left out
        of that patient's likelihood, and the patient stays.
    k : int or several
        The number of classes. Of several, the one with the lowest BIC is chosen.
    id : str, optional
        A column that names the patients. Results are indexed by it.
    weights : str or array, optional
        How many patients each row stands for, or the column that says so.
    continuous : list of str, optional
        Items that are measurements. In the independent model they are normal within each class.
    counts : list of str, optional
        Items that are counts. In the independent model they are Poisson within each class.
    equal_variances : bool
        Whether a measurement has one variance in all classes, as it has in the severity model.
    dependent : list of pairs, optional
        Categorical items that depend on each other within classes, as in ``[("mcp2", "mcp3")]``.
        Each pair, or larger group, has its own joint table in each class.
    model : {"independent", "severity"}
        With "severity", patients also have a continuous severity in each domain.
    domains : dict, optional
        As in ``subgroups``; for the severity model, and for any model's ``verdict``.
    profiles : {"auto", "own"}
        Whether a class of the severity model has its own pattern of items only where BIC pays for
        it, or everywhere, as in ``mirt::multipleGroup``.
    skew : bool
        Whether severity may be skewed, or is normal.
    engine : {"pyrheum", "stepmix"}
        With "stepmix", stock StepMix does the fitting: slower, and a check that needs no R.
    starts : int, optional
        Random starts for each ``k``. By default they go on until three reach the best optimum.
    seed : int or RRandom
    n_jobs : int, optional
        Cores. By default all of them, where that gains. The result does not depend on it.

    Examples
    --------
    >>> classes = rh.lca(rh.datasets.psa(), k=range(6, 9))
    >>> classes.k
    7
    """
    mixture = item_mixture(
        items,
        k,
        id=id,
        weights=weights,
        continuous=continuous,
        counts=counts,
        equal_variances=equal_variances,
        dependent=dependent,
        model=model,
        domains=domains,
        profiles=profiles,
        skew=skew,
        engine=engine,
        seed=seed,
        n_jobs=n_jobs,
    )
    ks = class_counts(mixture, k, mixture.roster.n)
    settings = {"k": ks, "id": id, "domains": domains, "starts": starts, "seed": seed}
    return LatentClasses.fitted(mixture, settings, codebook_of(items), n_jobs)
