"""Classes of trajectories against flexmix, lme4, and the likelihood written out in R."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyrheum.core.codebook import Codebook
from pyrheum.crosscheck.jobs import (
    Job,
    Options,
    Quantity,
    no_counterpart,
    other_rows,
    seed_for_r,
    training_rows,
)
from pyrheum.mixture.models.growth.class_curves import GrowthParameters
from pyrheum.mixture.models.growth.growth_mixture import GrowthMixture
from pyrheum.mixture.models.growth.kernels.truncation import SKEW_CUT
from pyrheum.mixture.models.growth.random_effects import USUAL
from pyrheum.mixture.results.class_model import ClassModel
from pyrheum.mixture.verdict.trajectory_rivals import one_class_fits


def growth_jobs(classes: ClassModel, options: Options) -> Iterator[Job]:
    """Check the fit with whatever R has for its model."""
    mixture: Any = getattr(classes, "mixture", None) or classes.patients_in(training_rows(options))
    fit: Any = classes.parameters
    if mixture.roster.n != classes.n:
        raise other_rows(classes.n, round(mixture.roster.n))
    censored, log_lik = mixture.courses.sides.any(), classes.statistics["log_lik"]
    if censored and fit.extent.factors > 1:
        raise no_counterpart("A score with a floor or ceiling and more than one random effect")
    yield _written_out(mixture, fit, log_lik)
    if censored or fit.extent.scores > 1:
        return
    if not fit.random.terms:
        yield _flexmix(mixture, fit, log_lik, options)
    elif fit.random in USUAL and fit.k == 1:
        yield _lme4(mixture, fit, log_lik)
    else:
        for one in one_class_fits(mixture.courses, [USUAL[fit.random.terms]]):
            refit: Any = one.parameters
            job = _lme4(mixture, refit, one.statistics["log_lik"])
            note = f"lme4 is compared with a refit of one class, with random={refit.random.name!r}."
            yield replace(job, prefix="lme4, one class: ", notes=[note])


def _data_for_r(mixture: GrowthMixture) -> dict[str, Any]:
    """Return the ``visits`` and ``curve`` of growth.R."""
    courses, reading = mixture.courses, mixture.courses.reading
    axis, (visit, score) = reading.axis, np.nonzero(~np.isnan(courses.scores))
    units, centres = np.array([(scale.unit, scale.centre) for scale in reading.scales]).T
    visits: dict[str, Any] = {"patient": courses.patient[visit] + 1, "score": score + 1}
    visits |= {"time": courses.times[visit], "side": courses.sides[visit, score]}
    visits |= {"value": (courses.values * units + centres)[visit, score]}
    if adjustment := reading.adjustment:
        basis, covariates = np.split(courses.design[visit], [axis.terms], axis=1)
        visits["covariates"] = covariates * adjustment.units + basis @ adjustment.centring
    spline = {} if axis.knots is None else {"knots": axis.knots, "ends": axis.marks[[0, -1]]}
    return {"visits": visits, "curve": {"degree": axis.terms - 1} | spline}


def _written_out(mixture: GrowthMixture, fit: GrowthParameters, log_lik: float) -> Job:
    k, scores, terms, _, random_terms, _, skewed = fit.extent
    estimates = fit.coefficients(pd.RangeIndex(k))["estimate"].to_numpy().reshape(scores, -1)
    units = np.array([scale.unit for scale in fit.reading.scales])
    loadings = fit.reading.axis.usual_terms()[1][:, :random_terms] @ fit.loadings
    arguments = _data_for_r(mixture) | {
        "shares": fit.shares,
        "coefficients": estimates[:, : k * terms].reshape(scores, k, terms).transpose(2, 0, 1),
        "effects": estimates[:, k * terms :].T,
        "sds": fit.sds * units,
        "loadings": loadings.transpose(1, 2, 0) * units,
        "skew_cut": SKEW_CUT if skewed else None,
    }
    kind = "growth" if mixture.courses.sides.any() else "mixture_likelihood"
    quantities = [
        Quantity("log_lik", "log-likelihood", log_lik, kind),
        Quantity("posteriors", "posteriors", mixture.posteriors(fit), "mixture_probability"),
        Quantity("shares", "class shares", fit.shares, "mixture_probability"),
    ]
    return Job("growth", ["growth"], arguments, quantities)


def _flexmix(
    mixture: GrowthMixture, fit: GrowthParameters, log_lik: float, options: Options
) -> Job:
    arguments = _data_for_r(mixture) | {"posteriors": mixture.posteriors(fit)}
    quantities = [
        Quantity("log_lik", "log-likelihood", log_lik, "growth_flexmix"),
        Quantity("n_parameters", "number of parameters", fit.n_parameters, "count"),
        Quantity("shares", "class shares", fit.shares, "growth_flexmix"),
        Quantity("posteriors", "posteriors", arguments["posteriors"], "growth_flexmix"),
    ]
    if options.starts:
        arguments |= {"starts": options.starts, "seed": seed_for_r(options.seed)}
        name = "log-likelihood against R's own starts"
        quantities.append(Quantity("best_log_lik", name, log_lik, "mixture_optimum", at_least=True))
    return Job("growth_flexmix", ["growth", "growth_flexmix"], arguments, quantities, "flexmix: ")


def _lme4(mixture: GrowthMixture, fit: GrowthParameters, log_lik: float) -> Job:
    fixed, sds = fit.coefficients(pd.RangeIndex(1)), fit.variation(Codebook())
    quantities = [
        Quantity("log_lik", "log-likelihood", log_lik, "mixture_likelihood"),
        Quantity("n_parameters", "number of parameters", fit.n_parameters, "count"),
        Quantity("coefficients", "coefficient", fixed["estimate"], "growth", fixed["term"], True),
        Quantity("sds", "SD", sds["sd"], "growth", sds["term"], relative=True),
    ]
    arguments = _data_for_r(mixture) | {"slope": fit.random.terms == 2}
    return Job("growth_lme4", ["growth", "growth_lme4"], arguments, quantities, "lme4: ")
