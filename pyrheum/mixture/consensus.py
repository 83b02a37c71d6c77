"""Consensus clustering: the number of classes and their stability, from many subsamples."""

from collections.abc import Hashable, Iterable, Sequence
from copy import deepcopy
from typing import Any, Literal

from pyrheum.core.random import Seed
from pyrheum.data.declarations import codebook_of
from pyrheum.mixture.domains import Domains
from pyrheum.mixture.item_mixtures import item_mixture
from pyrheum.mixture.results.latent_classes import LatentClasses
from pyrheum.mixture.results.stability import Consensus, consensus_of


def consensus(
    items: Any,
    k: int | Iterable[int] = range(2, 11),
    *,
    id: Hashable | None = None,
    continuous: Sequence[Hashable] = (),
    counts: Sequence[Hashable] = (),
    equal_variances: bool = False,
    dependent: Sequence[Sequence[Hashable]] = (),
    model: Literal["independent", "severity"] = "independent",
    domains: Domains | None = None,
    profiles: Literal["auto", "own"] = "auto",
    skew: bool = True,
    engine: Literal["pyrheum", "stepmix"] = "pyrheum",
    times: int = 200,
    fraction: float = 0.8,
    starts: int = 5,
    seed: Seed = 1,
    n_jobs: int | None = None,
) -> Consensus:
    """Refit latent classes to many subsamples, to choose their number and measure stability.

    This is the consensus clustering of Monti et al. (2003), as Pournara et al. (2021) applied it
    with ``fpc::lcmixed``. Each subsample serves every ``k``, and is fitted from random starts.

    Parameters
    ----------
    items, k, id, continuous, counts, equal_variances, dependent, model, domains, profiles, skew
        As in ``lca``.
    engine, seed, n_jobs
        As in ``lca``.
    times : int
        The number of subsamples. Their rows are those of R's ``set.seed(seed)`` and
        ``replicate(times, sample(n, floor(fraction * n)))``.
    fraction : float
        The share of patients in each subsample.
    starts : int
        Random starts for each subsample and ``k``. With fewer than five, missed optima pass
        for instability.

    Examples
    --------
    >>> stable = rh.consensus(rh.datasets.psa(), k=range(6, 9), times=10)
    >>> stable.matrix().shape
    (1894, 1894)
    """
    mixture = item_mixture(
        items,
        k,
        id=id,
        weights=None,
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

    def whole(chosen: int) -> LatentClasses:
        own = {"k": [chosen], "id": id, "domains": domains, "starts": None, "seed": seed}
        return LatentClasses.fitted(mixture, own, codebook_of(items), n_jobs)

    settings = {"k": k, "id": id, "times": times, "fraction": fraction, "starts": starts}
    return consensus_of(mixture, settings | {"seed": deepcopy(seed)}, whole, n_jobs)
