"""Latent classes against flexmix with fpc::lcmixed, poLCA or mirt."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import DataError, quoted
from pyrheum.crosscheck.jobs import (
    Job,
    Options,
    Quantity,
    no_counterpart,
    other_rows,
    seed_for_r,
    training_rows,
)
from pyrheum.crosscheck.kinds.growth_jobs import growth_jobs
from pyrheum.crosscheck.kinds.severity_jobs import mirt_job
from pyrheum.mixture.interface import Mixture
from pyrheum.mixture.models.independent.local_independence import IndependentMixture
from pyrheum.mixture.models.severity.factor_mixture import SeverityMixture
from pyrheum.mixture.models.severity.severity_fit import SeverityParameters
from pyrheum.mixture.results.class_model import ClassModel
from pyrheum.mixture.results.latent_classes import LatentClasses
from pyrheum.mixture.results.subgroup_search import Subgroups
from pyrheum.mixture.search.best_start import base_seed
from pyrheum.mixture.search.class_fit import fit_classes

_PROBABILITY, _LIKELIHOOD = "mixture_probability", "mixture_likelihood"


def class_jobs(classes: ClassModel, options: Options) -> Iterator[Job]:
    """Check the fit and, where answers are missing, a fit to the complete rows too."""
    if classes.parameters.model == "growth":
        yield from growth_jobs(classes, options)
        return
    mixture = _patients_of(classes, options)
    parameters = classes.parameters
    if isinstance(mixture, SeverityMixture) and isinstance(parameters, SeverityParameters):
        yield mirt_job(mixture, parameters)
        return
    if not isinstance(mixture, IndependentMixture):
        raise no_counterpart(f"The {parameters.model} model")
    if mixture.items.counts or getattr(parameters, "equal_variances", False):
        raise no_counterpart("A model with counts or equal variances")
    yield _job(classes, mixture, options)
    complete = mixture.answers.codes.min(axis=0, initial=0) >= 0
    if not complete.all() and not mixture.items.continuous and complete.sum() > classes.k:
        yield _complete_rows_job(classes, mixture, complete, options)


def subgroup_jobs(found: Subgroups, options: Options) -> Iterator[Job]:
    return class_jobs(found.classes, options)


def data_for_r(mixture: IndependentMixture, rows: Any = slice(None)) -> dict[str, Any]:
    """Return the ``data`` of mixture.R. Constant items add nothing to any quantity."""
    varying = mixture.items.n_levels > 1
    if not varying.any() and not mixture.items.continuous:
        raise DataError(f"No item varies ({quoted(mixture.items.names)}), so R has nothing to fit.")
    codes = mixture.answers.codes[varying].T[rows]
    return {
        "codes": np.where(codes < 0, np.nan, codes + 1.0),
        "n_levels": mixture.items.n_levels[varying],
        "measures": mixture.answers.measures.T[rows],
        "weights": mixture.weights[rows],
    }


def _job(classes: ClassModel, mixture: IndependentMixture, options: Options) -> Job:
    parameters: Any = classes.parameters
    fit, n_levels, posteriors = (
        classes.statistics,
        mixture.items.n_levels,
        mixture.posteriors(parameters),
    )
    probabilities = parameters.probabilities[:, np.repeat(n_levels > 1, n_levels)]
    arguments = {"data": data_for_r(mixture), "posteriors": posteriors}
    arguments |= {"probabilities": probabilities, "log_lik": fit["log_lik"]}
    quantities = [
        Quantity("log_lik", "log-likelihood", fit["log_lik"], _LIKELIHOOD),
        Quantity("n_parameters", "number of parameters", fit["n_parameters"], "count"),
        Quantity("bic", "BIC", fit["bic"], _LIKELIHOOD),
        Quantity("shares", "class shares", parameters.shares, _PROBABILITY),
        Quantity("probabilities", "item probabilities", probabilities, _PROBABILITY),
        Quantity("means", "item means", parameters.means, _PROBABILITY, relative=True),
        Quantity("sds", "item SDs", parameters.sds, _PROBABILITY, relative=True),
        Quantity("posteriors", "posteriors", posteriors, _PROBABILITY),
    ]
    if options.starts:
        arguments |= {"starts": options.starts, "seed": seed_for_r(options.seed)}
        name = "log-likelihood against R's own starts"
        best = Quantity("best_log_lik", name, fit["log_lik"], "mixture_optimum", at_least=True)
        quantities.append(best)
    return Job("mixture", ["mixture"], arguments, quantities)


def _complete_rows_job(
    classes: ClassModel, mixture: IndependentMixture, complete: NDArray[np.bool_], options: Options
) -> Job:
    answers, table = (
        mixture.answers.of(complete),
        mixture.roster.source[mixture.roster.used][complete],
    )
    rows = IndependentMixture.of(mixture.items, answers, mixture.weights[complete], table)
    fit = fit_classes(rows, classes.k, base_seed(options.seed), None)
    refit = LatentClasses.of(rows, {classes.k: fit}, {}, Codebook(), classes.k)
    job = _job(refit, rows, replace(options, starts=None))
    note = (
        f"lcmixed itself is compared on the {len(table):,} complete rows of {len(complete):,}, to "
        "which pyrheum was refitted."
    )
    return replace(job, prefix="complete rows: ", notes=[note])


def _patients_of(classes: ClassModel, options: Options) -> Mixture:
    if isinstance(classes, LatentClasses):
        return classes.mixture
    mixture = classes.patients_in(training_rows(options))
    if mixture.roster.n != classes.n:
        raise other_rows(classes.n, round(mixture.roster.n))
    return mixture
