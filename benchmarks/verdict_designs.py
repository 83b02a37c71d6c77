"""Simulated cohorts whose truth is known, for trying ``rh.subgroups``.

Each design takes a generator and returns a ``Simulated``. Where there are classes, ``best`` labels
each patient by the true parameters: the most that any fit could recover.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, logsumexp, ndtr

import pyrheum as rh
from pyrheum.datasets import psa_cohort, psa_design

GRID = np.linspace(-5, 5, 61)
LOG_PRIOR = -(GRID**2) / 2 - logsumexp(-(GRID**2) / 2)
LIMIT = np.sqrt(3)  # Of a flat severity with an SD of 1.
PAPER = {"tender": 78, "swollen": 76, "enthesitis": 6, "dactylitis": 20, "nail": 10, "skin": 16}


class Simulated(NamedTuple):
    items: pd.DataFrame
    options: dict = {}  # noqa: RUF012
    truth: np.ndarray | None = None
    best: np.ndarray | None = None


def names(size):
    """The paper's 206 items are named by domain; fewer have names that say nothing."""
    if size == 206:
        return [f"{domain}_{i}" for domain, count in PAPER.items() for i in range(count)]
    return [f"x{i}" for i in range(size)]


def answered(rng, log_odds, columns=None):
    answers = (rng.random(log_odds.shape) < expit(log_odds)).astype(int)
    return pd.DataFrame(answers, columns=columns or names(log_odds.shape[1]))


def labs(values):
    table = pd.DataFrame(values).add_prefix("lab")
    return table, {"continuous": list(table)}


def graded(rng, severities):
    """Log odds of items with their own difficulties and slopes."""
    size = severities.shape[1]
    return rng.normal(-1, 0.7, size) + rng.uniform(1, 1.8, size) * severities


def correlated(rng, n, matrix):
    return rng.normal(size=(n, len(matrix))) @ np.linalg.cholesky(matrix).T


def exchangeable(size, correlation):
    return np.full((size, size), correlation) + (1 - correlation) * np.eye(size)


def labelled(items, intercepts, slopes, shares, log_prior=LOG_PRIOR):
    """Classify by the true parameters of classes with one severity, by default normal."""
    log_odds = intercepts[:, None, :] + GRID[:, None] * slopes
    joint = np.einsum("ij,cqj->icq", items, log_odds) + log_expit(-log_odds).sum(axis=2)
    return np.argmax(logsumexp(joint + log_prior, axis=2) + np.log(shares), axis=1)


def with_classes(rng, n, intercepts, slopes, shares):
    truth = rng.choice(len(shares), n, p=shares)
    items = answered(rng, intercepts[truth] + slopes * rng.normal(size=(n, 1)))
    return Simulated(items, {}, truth, labelled(items.to_numpy(), intercepts, slopes, shares))


# Nothing to find


def noise(rng, n, size):
    return Simulated(answered(rng, np.tile(rng.normal(-1, 0.7, size), (n, 1))))


def skewed_labs(rng, n, size):
    shapes = [rng.lognormal(0, 1, n), rng.gamma(1.5, 1, n), rng.standard_t(3, n), rng.random(n)]
    columns = [shapes[j] if j < 4 else rng.lognormal(0, 0.7, n) for j in range(size)]
    return Simulated(*labs(np.transpose(columns)))


def floors_and_counts(rng, n, size):
    """HAQ with a floor, CRP with a detection limit, and overdispersed joint counts."""
    table = pd.DataFrame({f"count{j}": rng.negative_binomial(1, 0.2, n) for j in range(size - 2)})
    options = {"counts": list(table), "continuous": ["haq", "crp"]}
    haq, crp = np.clip(np.round(8 * rng.normal(0.5, 1, n)) / 8, 0, 3), rng.lognormal(1.5, 1, n)
    return Simulated(table.assign(haq=haq, crp=np.maximum(crp.round(1), 3)), options)


# A continuum


def one_severity(rng, n, size):
    return Simulated(answered(rng, graded(rng, rng.normal(size=(n, 1)).repeat(size, 1))))


def skewed_severity(rng, n, size):
    severity = (rng.gamma(2, 1, (n, 1)) - 2) / np.sqrt(2)
    return Simulated(answered(rng, graded(rng, severity.repeat(size, 1))))


def normal_labs(rng, n, size):
    return Simulated(*labs(correlated(rng, n, exchangeable(size, 0.5))))


def three_factors(rng, n, size):
    severities = correlated(rng, n, exchangeable(3, 0.4))[:, rng.permutation(size) % 3]
    return Simulated(answered(rng, graded(rng, severities), [f"x{i}" for i in range(size)]))


def two_blocks(rng, n, size):
    """Four joint domains go together, and so do nails and skin."""
    block = np.array([0, 0, 0, 0, 1, 1])
    matrix = np.where(block == block[:, None], 0.7, 0.1) + 0.3 * np.eye(6)
    domain = np.repeat(range(6), list(PAPER.values())) if size == 206 else np.arange(size) % 6
    columns = [f"{list(PAPER)[d]}_{j}" for j, d in enumerate(domain)]
    return Simulated(answered(rng, graded(rng, correlated(rng, n, matrix)[:, domain]), columns))


# Subgroups


def independent_classes(rng, n, size):
    codes = np.array([[1, -1, -1], [-1, 1, -1], [-1, -1, 1], [1, 1, -1]])[np.arange(size) % 4].T
    intercepts = codes * rng.uniform(0.8, 1.6, size) * (28 / size) ** 0.4 - 0.3
    return with_classes(rng, n, intercepts, np.zeros(size), [0.45, 0.35, 0.2])


def two_levels(rng, n, size, apart=5.0):
    """Class means five SDs of severity apart."""
    slopes = rng.uniform(0.6, 0.9, size)
    intercepts = rng.normal(-0.5, 0.5, size) + np.outer([-apart / 2, apart / 2], slopes)
    return with_classes(rng, n, intercepts, slopes, [0.6, 0.4])


def nearer_levels(rng, n, size):
    return two_levels(rng, n, size, apart=4.0)


def close_levels(rng, n, size):
    return two_levels(rng, n, size, apart=3.0)


def three_patterns(rng, n, size):
    """Each class favours its own third of the joints, under one severity."""
    favoured = np.arange(size) % 3 == np.arange(3)[:, None]
    intercepts = rng.normal(-1.6, 0.5, size) + 2.6 * (28 / size) ** 0.4 * favoured
    return with_classes(rng, n, intercepts, rng.uniform(0.9, 1.4, size), [0.4, 0.35, 0.25])


def patterns_with_flat_severity(rng, n, size):
    """The same three patterns, where severity is uniform between two limits."""
    favoured, shares = np.arange(size) % 3 == np.arange(3)[:, None], [0.4, 0.35, 0.25]
    intercepts = rng.normal(-1.6, 0.5, size) + 2.6 * (28 / size) ** 0.4 * favoured
    slopes, truth = rng.uniform(1, 1.8, size), rng.choice(3, n, p=shares)
    items = answered(rng, intercepts[truth] + slopes * rng.uniform(-LIMIT, LIMIT, (n, 1)))
    flat = np.where(np.abs(GRID) < LIMIT, 0, -np.inf)
    return Simulated(items, {}, truth, labelled(items.to_numpy(), intercepts, slopes, shares, flat))


def two_lab_classes(rng, n, size):
    """Log-normal labs, whose classes are 3.4 SDs apart in all."""
    truth, shift = (rng.random(n) < 0.4).astype(int), 3.4 / np.sqrt(size)
    logs = rng.normal(shift * truth[:, None], 1, (n, size))
    best = shift * (logs - shift / 2).sum(axis=1) > np.log(0.6 / 0.4)
    return Simulated(*labs(np.exp(0.7 * logs)), truth, best)


def psa(rng, n, size):
    seed = int(rng.integers(1, 10**6))
    items, truth = rh.datasets.psa(n, seed=seed), rh.datasets.psa_truth(n, seed=seed)
    return Simulated(items, {}, truth["true_class"].cat.codes.to_numpy(), _psa_labels(items))


def _psa_labels(items):
    """Classify by the simulator's own parameters."""

    def chances(log_odds, cuts, regraded=None):
        reached = expit(log_odds[..., None] - np.array([-np.inf, *cuts, np.inf]))
        each = -np.diff(reached)
        return each if regraded is None else each @ np.eye(5)[regraded]

    curves = {}
    for score, sites in psa_design.SITES.items():
        level, spread = psa_cohort._calibrated(score)
        total, offsets = 0.0, psa_design.site_offsets(score)
        for site, offset in zip(sites, offsets.T, strict=True):
            log_odds = (level + offset)[:, None] + spread[:, None] * GRID
            name = f"{psa_design.PREFIXES[score]}_{site}"
            if score == "pasi":
                area = items[f"{name}_area"].to_numpy()
                found = chances(log_odds, psa_design.AREA_CUTS, psa_design.AREA_ITEM)[..., area]
                for sign in psa_design.SIGNS:
                    signs = chances(log_odds, psa_design.SIGN_CUTS)[..., items[f"{name}_{sign}"]]
                    found = found * np.where(area > 0, signs, 1)
            elif score == "mnapsi":
                found = chances(log_odds, psa_design.NAIL_CUTS, psa_design.NAIL_ITEM)[
                    ..., items[name]
                ]
            else:
                found = chances(log_odds, [0.0])[..., items[name]]
            total = total + np.log(found + 1e-300)
        curves[score] = total
    tender, swollen = curves.pop("tjc"), curves.pop("sjc")
    joint = sum(logsumexp(each + LOG_PRIOR[:, None], axis=1) for each in curves.values())
    top = swollen.max(axis=1, keepdims=True)
    given = np.exp(-((GRID - 0.5 * GRID[:, None]) ** 2) / (2 * 0.75))
    swollen = (
        np.log(given / given.sum(axis=1, keepdims=True) @ np.exp(swollen - top) + 1e-300) + top
    )
    joint = joint + logsumexp(tender + swollen + LOG_PRIOR[:, None], axis=1)
    return np.argmax(joint + np.log(list(psa_design.CLASS_SIZES.values()))[:, None], axis=0)


# A continuum that the model does not match


def both_sides(rng, n, size):
    """A joint on the left goes with the same joint on the right."""
    sites = rng.normal(0, 2, (n, size // 2)).repeat(2, 1)
    return Simulated(answered(rng, graded(rng, rng.normal(size=(n, 1)).repeat(size, 1)) + sites))


def tender_with_swollen(rng, n, size):
    """A joint that is swollen tends to be tender: pairs that cross the named domains."""
    severities = correlated(rng, n, exchangeable(2, 0.6)).repeat(size // 2, 1)
    sites = np.tile(rng.normal(0, 2, (n, size // 2)), 2)
    columns = [f"{kind}_{j}" for kind in ("tender", "swollen") for j in range(size // 2)]
    return Simulated(answered(rng, graded(rng, severities) + sites, columns))


def hands_and_feet(rng, n, size):
    """The names say tender and swollen, but the severities are of hands and of feet."""
    severities = correlated(rng, n, exchangeable(2, 0.4))[:, np.arange(size) % 2]
    columns = [f"{kind}_{j}" for kind in ("tender", "swollen") for j in range(size // 2)]
    return Simulated(answered(rng, graded(rng, severities), columns))


def probit_grades(rng, n, size):
    """Five grades, made by cutting a normal variable."""
    latent = rng.normal(size=(n, 1)) + rng.normal(rng.normal(0, 0.5, size), 1, (n, size))
    return Simulated(pd.DataFrame(np.digitize(latent, [-0.5, 0.3, 1.2, 2.2])).add_prefix("x"))


def heavy_tails(rng, n, size):
    severity = rng.standard_t(4, (n, 1)) / np.sqrt(2)
    return Simulated(answered(rng, graded(rng, severity.repeat(size, 1))))


def flat_severity(rng, n, size):
    """Severity is uniform between two limits, as entry criteria can make it."""
    severity = rng.uniform(-LIMIT, LIMIT, (n, 1))
    return Simulated(answered(rng, graded(rng, severity.repeat(size, 1))))


def flat_domains(rng, n, size):
    """Three related domains, or the paper's six, each with a flat severity."""
    domain = np.repeat(range(6), list(PAPER.values())) if size == 206 else np.arange(size) % 3
    columns = [f"{list(PAPER)[d]}_{j}" for j, d in enumerate(domain)]
    severities = LIMIT * (2 * ndtr(correlated(rng, n, exchangeable(6, 0.6))) - 1)
    return Simulated(answered(rng, graded(rng, severities[:, domain]), columns))


def flat_labs(rng, n, size):
    logs = 1.5 * rng.uniform(-LIMIT, LIMIT, (n, 1)) + rng.normal(size=(n, size))
    return Simulated(*labs(np.exp(logs / 2)))


def enrolled(items, low, high):
    """Enrol a quarter of those screened, from those whose total lies between two quantiles."""
    totals = items.sum(axis=1)
    eligible = items[totals.between(*totals.quantile([low, high]))]
    return Simulated(eligible.head(len(items) // 4).reset_index(drop=True))


def above_threshold(rng, n, size):
    """A trial takes patients whose total score is at least the median."""
    return enrolled(one_severity(rng, 4 * n, size).items, 0.5, 1)


def within_window(rng, n, size):
    """A trial leaves out the mildest quarter by total score, and the worst tenth."""
    return enrolled(one_severity(rng, 4 * n, size).items, 0.25, 0.9)


def domains_above_threshold(rng, n, size):
    return enrolled(two_blocks(rng, 4 * n, size).items, 0.5, 1)


def clinic_panel(rng, n, size):
    """One disease activity behind joint counts, HAQ with a floor, and two related labs."""
    activity, acute = rng.normal(size=(2, n))

    def level(weight):
        return weight * activity + rng.normal(0, np.sqrt(1 - weight**2), n)

    table = pd.DataFrame(
        {
            "tjc": rng.binomial(28, expit(1.3 * level(0.8) - 1.5)),
            "sjc": rng.binomial(28, expit(1.2 * level(0.8) - 2.3)),
            "haq": np.clip(np.round(8 * (0.7 + 0.8 * level(0.6))) / 8, 0, 3),
            "pain": np.clip(np.round(45 + 25 * level(0.7)), 0, 100),
            "crp": np.maximum(np.exp(2 + 0.7 * level(0.7) + 0.7 * acute).round(1), 3),
            "esr": np.exp(3 + 0.5 * level(0.7) + 0.5 * acute).round(),
        }
    )
    return Simulated(table, {"counts": ["tjc", "sjc"], "continuous": list(table)[2:]})


def crossed_labs(rng, n, size):
    """Skewed labs, each of which loads on both of two factors."""
    angles = np.linspace(0, np.pi / 2, size)
    logs = rng.normal(size=(n, 2)) @ np.array([np.cos(angles), np.sin(angles)])
    return Simulated(*labs(np.exp(0.6 * (logs + rng.normal(0, 0.8, (n, size))))))
