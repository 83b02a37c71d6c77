"""From the options of ``lca`` and ``consensus`` to a model bound to its patients."""

from typing import Any

from pyrheum.core.arguments import one_of
from pyrheum.core.errors import DataError
from pyrheum.core.progress import working
from pyrheum.core.random import Seed
from pyrheum.mixture.domains import Domains, named_domains
from pyrheum.mixture.interface import Mixture
from pyrheum.mixture.models.independent.dependent_pairs import PairedMixture
from pyrheum.mixture.models.independent.local_independence import IndependentMixture
from pyrheum.mixture.search.best_start import base_seed
from pyrheum.mixture.search.class_fit import class_counts


def item_mixture(
    items: Any,
    k: Any,
    *,
    model: str,
    domains: Domains | None,
    profiles: Any,
    skew: bool,
    dependent: Any,
    seed: Seed,
    n_jobs: int | None,
    **reading: Any,
) -> Mixture:
    """``reading`` has the options of the independent model."""
    one_of("model", model, ["independent", "severity"])
    patients = IndependentMixture.read(items, **reading)
    if model == "independent":
        if profiles != "auto" or not skew:
            raise DataError("profiles= and skew= belong to model='severity'.")
        named_domains(patients.items.names, domains)
        if not dependent:
            return patients
        if patients.engine == "stepmix":
            raise DataError("StepMix has no dependent items. Leave out engine=.")
        return PairedMixture.declaring(patients, dependent)
    if dependent:
        raise DataError("The severity model finds dependent items itself. Leave out dependent=.")
    if patients.engine == "stepmix":
        raise DataError("StepMix has no severity model. Leave out engine=.")

    from pyrheum.mixture.models.severity.candidates import Candidates
    from pyrheum.mixture.verdict.rival_fits import severity_fits

    with working("Choosing domains"):
        candidates = Candidates(patients, domains, profiles, skew)
        if candidates.given or not candidates.other:
            return candidates.named
        ks = class_counts(candidates.named, k, patients.roster.n)
        rivals = severity_fits(candidates, ks, base_seed(seed), n_jobs)
    return min(rivals, key=lambda rival: rival.bic).mixture
