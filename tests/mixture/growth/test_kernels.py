import numpy as np
import pytest
from scipy import stats

from pyrheum.data.visits import VisitTable
from pyrheum.mixture.models.growth.courses import Courses
from pyrheum.mixture.models.growth.growth_mixture import GrowthMixture
from pyrheum.mixture.models.growth.growth_optimiser import EXACT
from pyrheum.mixture.models.growth.kernels.ascent import evaluate
from pyrheum.mixture.models.growth.kernels.truncation import skewed_draws
from pyrheum.mixture.models.growth.random_effects import STRUCTURES
from pyrheum.mixture.models.growth.scale_choice import on_scales
from tests.mixture.growth.cohorts import MONTHLY, fit, ra


@pytest.mark.parametrize("scores", [["haq"], ["haq", "das28"]])
@pytest.mark.parametrize("random", STRUCTURES)
def test_the_gradient_is_that_of_the_likelihood(random, scores):
    visits = ra(40).assign(dose=lambda table: np.sin(np.arange(len(table))))
    visits.loc[::5, "haq"] = np.nan
    table = VisitTable.of(visits, **MONTHLY)
    courses = Courses.read(table, scores, baseline=None, degree=2, spline=None, covariates="dose")
    limits = {"transform": None, "floor": {"haq": 0.5}, "ceiling": {"haq": 1.5}}
    mixture = GrowthMixture.of(on_scales(courses, limits, choose=False), STRUCTURES[random])
    optimiser = mixture.optimiser(2, np.arange(len(mixture.weights)) % 3.0)
    vector = optimiser.start(1, 0).state.vector
    accuracy = EXACT._replace(refined=optimiser.extent.factors == 1)

    def log_lik(at):
        return evaluate(optimiser.patients, optimiser.extent, at, accuracy)[0]

    gradient = evaluate(optimiser.patients, optimiser.extent, vector, accuracy)[1]
    steps = 1e-5 * np.eye(len(vector))
    differences = [(log_lik(vector + step) - log_lik(vector - step)) / 2e-5 for step in steps]
    np.testing.assert_allclose(gradient, differences, atol=1e-4)


def test_a_floor_with_random_slopes_is_close_to_the_integral():
    visits = ra(60).assign(haq=lambda table: table["haq"].clip(lower=0.5))
    paths = fit(visits, "haq", k=1, degree=1, random="slope", floor=0.5)
    found, (scale,) = paths.parameters, paths.parameters.reading.scales
    grid = np.linspace(-6, 6, 61)
    factors = np.stack(np.meshgrid(grid, grid)).reshape(2, -1)
    weights = stats.norm.pdf(factors).prod(axis=0) * 0.2**2
    curves, total = found.class_terms[0, 0][:, None] + found.loadings[0] @ factors, 0
    for _, own in visits.groupby("id"):
        means = scale.in_own_units(found.reading.axis.basis(own["month"].to_numpy()) @ curves)
        noise, values = stats.norm(means, found.sds[0] * scale.unit), own[["haq"]].to_numpy()
        each = np.where(values > 0.5, noise.pdf(values), noise.cdf(0.5))
        total += np.log(each.prod(axis=0) @ weights)
    assert (visits["haq"] == 0.5).mean() > 0.25
    assert paths.statistics["log_lik"] == pytest.approx(total, abs=0.001 * paths.n)


def test_the_skewed_factor_is_standard():
    draws = skewed_draws(np.random.default_rng(1), 200_000)
    expected = [0, 1, stats.truncnorm(3, np.inf).stats("s")]
    np.testing.assert_allclose([draws.mean(), draws.std(), stats.skew(draws)], expected, atol=0.03)
