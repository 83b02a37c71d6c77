"""A mixture model that pyrheum has never heard of is served by the shared layers."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

import pyrheum as rh
from pyrheum.core.codebook import Codebook
from pyrheum.mixture import models
from pyrheum.mixture.interface import Mixture, Optimiser, Parameters, Run
from pyrheum.mixture.results.latent_classes import LatentClasses
from pyrheum.mixture.results.stability import stability_of
from pyrheum.mixture.roster import Roster


@dataclass(frozen=True)
class Means(Parameters):
    """Exponential waiting times."""

    model, columns = "waits", ["wait"]
    shares: np.ndarray
    means: np.ndarray

    @property
    def n_parameters(self):
        return 2 * self.k - 1

    def terms(self):
        return pd.MultiIndex.from_tuples([("wait", "mean")], names=["item", "level"])

    def estimates(self):
        return self.means[:, None]

    def reordered(self, order):
        return Means(self.shares[order], self.means[order])

    def stored(self):
        return {"shares": self.shares.tolist(), "means": self.means.tolist()}

    @classmethod
    def restored(cls, stored):
        return cls(np.array(stored["shares"]), np.array(stored["means"]))

    def subject(self, codebook):
        return "their waits"


class PlainEm(Optimiser):
    rough = hasty = 1e-3
    first_starts = most_starts = 3

    def __init__(self, mixture, k, weights):
        self.mixture, self.k, self.weights = mixture, k, weights

    def start(self, seed, number):
        return Run(
            Means(np.full(self.k, 1 / self.k), np.random.default_rng(seed).lognormal(3, 2, self.k))
        )

    def resume(self, parameters):
        return Run(parameters)

    def climb(self, run, tolerance, most_steps=None):
        while True:
            posteriors, log_liks = self.mixture.classify(run.state)
            if log_liks @ self.weights < run.score + tolerance:
                return replace(run, converged=True)
            sizes = self.weights @ posteriors
            means = (self.weights * self.mixture.waits) @ posteriors / sizes
            run = Run(Means(sizes / sizes.sum(), means), log_liks @ self.weights)

    def parameters(self, run):
        return run.state


@dataclass
class Waits(Mixture):
    parameter_type = Means
    roster: Roster
    waits: np.ndarray

    @classmethod
    def of_new(cls, parameters, table, id):
        return cls(Roster.numbered(len(table)), table["wait"].to_numpy())

    def optimiser(self, k, weights=None):
        return PlainEm(self, k, self.weights if weights is None else weights)

    def classify(self, parameters):
        joint = (
            np.log(parameters.shares / parameters.means) - self.waits[:, None] / parameters.means
        )
        return softmax(joint, axis=1), logsumexp(joint, axis=1)

    def simulated(self, parameters, seed):
        rng = np.random.default_rng(seed)
        classes = rng.choice(parameters.k, len(self.waits), p=parameters.shares)
        return replace(self, waits=rng.exponential(parameters.means[classes])), classes

    def fewest_observed(self, labels):
        return np.bincount(labels).min()


def test_one_file_and_one_line_add_a_model(monkeypatch, tmp_path):
    monkeypatch.setattr(models, "Waits", Waits, raising=False)
    monkeypatch.setattr(models, "import_module", lambda _: models)
    monkeypatch.setitem(models.MODELS, "waits", "here.Waits")
    rng = np.random.default_rng(1)
    slow = rng.random(600) < 0.3
    table = pd.DataFrame({"wait": rng.exponential(np.where(slow, 300, 1)), "age": rng.normal(slow)})
    settings = {"k": [1, 2], "id": None, "starts": None, "seed": 1}
    classes = LatentClasses.fitted(Waits.of_new(None, table, None), settings, Codebook(), 1)

    np.testing.assert_allclose(classes.profiles.iloc[0], [1, 300], rtol=0.2)
    assert classes.likelihood_ratio_test(times=4, starts=1).tidy()["p_value"][0] == 0.2
    assert stability_of(classes, 3, 0.8, 1).class_stability()["stability"].min() > 0.95
    np.testing.assert_allclose(
        classes.outcomes(table, ["age"]).tidy()["estimate"], [0, 1], atol=0.2
    )
    rh.save(classes, tmp_path / "model.json")
    assert rh.load(tmp_path / "model.json").predict(table).equals(classes.labels)
