"""How often the default ``rh.trajectory_classes`` finds classes, where there are none and some.

Run ``python -m benchmarks.false_trajectories [cohorts] [patients] [words in a row's name]``.
"""

import sys
import warnings

import numpy as np
import pandas as pd

import pyrheum as rh

MONTHS = np.array([0, 3, 6, 12, 18, 24.0])
ENTRY = {"entry above 5.1": (5.1, np.inf), "entry from 4.5 to 6.5": (4.5, 6.5)}


def cohort(name: str, n: int, seed: int) -> pd.DataFrame:
    """Simulate six irregular visits a patient, of which a tenth are missed."""
    rng, words = np.random.default_rng(seed), name.split(", ")
    if words[-1] in ENTRY:
        screened = cohort(", ".join(words[:-1]), 3 * n, seed)
        first = screened[screened["month"] == 0]
        entered = first.loc[first["score"].between(*ENTRY[words[-1]]), "id"][:n]
        return screened[screened["id"].isin(entered)]
    month = MONTHS + rng.uniform(-1, 1, (n, len(MONTHS))) * (MONTHS > 0)
    time, noise = month / 24, rng.normal(0, 0.6, month.shape)
    curve = -3 * time + 1.5 * time**2
    level = rng.normal(0, 0.8, (n, 1))
    seen = (rng.random(month.shape) < 0.9) | (MONTHS == 0)
    if "no differences" in words:
        level = 0 * level
    if "gamma level" in words:
        level = 0.7 * (rng.gamma(2, 1, (n, 1)) - 2)
    if "lognormal level" in words:
        level = rng.lognormal(0, 0.7, (n, 1)) - 1.3
    if "uniform level" in words:
        level = rng.uniform(-2, 2, (n, 1))
    if "two levels" in words:
        level = 0.6 * level + 2.5 * (rng.random((n, 1)) < (0.1 if "one rare" in words else 0.5))
    if "slopes differ" in words:
        curve = curve + rng.normal(0, 0.9, (n, 1)) * time
    if "response differs by degree" in words:
        curve = -rng.normal(1.8, 0.9, (n, 1)) * -np.expm1(-month / 4)
    if "uniform response" in words:
        curve = -rng.uniform(0, 4, (n, 1)) * -np.expm1(-month / 4)
    if "two responses" in words:
        curve = -np.where(rng.random((n, 1)) < 0.6, 3, 0.5) * -np.expm1(-month / 4)
    if "sharp early fall" in words:
        curve = -3 * -np.expm1(-month / 2)
    if "three shapes" in words:
        bend = 3.5 if "two of them close" in words else 7.5
        shapes = [-2.5 * time - bend * time * (1 - time), -2.5 * time, 0 * time]
        curve = np.choose(rng.choice(3, (n, 1), p=[0.4, 0.35, 0.25]), shapes)
    if "drifting noise" in words:
        for visit in range(1, len(MONTHS)):
            noise[:, visit] = 0.6 * noise[:, visit - 1] + 0.8 * noise[:, visit]
    if "heavy-tailed noise" in words:
        noise = 0.45 * rng.standard_t(4, month.shape)
    if "noise differs by patient" in words:
        noise *= rng.lognormal(0, 0.4, (n, 1))
    latent = level + curve + noise
    if "dropout" in words:  # Likelier after a bad visit.
        leaves = rng.random(month.shape) < 1 / (1 + np.exp(1.2 - latent + latent.mean(axis=0)))
        seen &= np.cumsum(leaves, axis=1) - leaves == 0
    score = 5.5 + latent
    if "HAQ" in words:
        score = np.clip(np.round(8 * (0.9 + 0.55 * latent)), 0, 24) / 8
    if "CRP" in words:
        score = np.exp(2.7 + 0.8 * latent).round(1)
    if "reported from 5" in words:
        score = np.maximum(score, 5)
    return pd.DataFrame({"id": np.nonzero(seen)[0], "month": month[seen], "score": score[seen]})


COHORTS = [
    "no differences",
    "normal level",
    "gamma level",
    "lognormal level",
    "uniform level",
    "gamma level, slopes differ",
    "response differs by degree",
    "uniform response",
    "uniform level, uniform response",
    "uniform level, dropout",
    "entry above 5.1",
    "entry from 4.5 to 6.5",
    "response differs by degree, entry from 4.5 to 6.5",
    "normal level, dropout",
    "sharp early fall, dropout",
    "drifting noise",
    "heavy-tailed noise",
    "noise differs by patient",
    "HAQ",
    "HAQ, gamma level, slopes differ, dropout",
    "CRP",
    "CRP, reported from 5, dropout",
    "two levels",
    "two levels, one rare",
    "two levels, uniform response",
    "two responses",
    "two responses, uniform level",
    "three shapes",
    "three shapes, uniform level",
    "three shapes, gamma level",
    "three shapes, dropout",
    "three shapes, HAQ",
    "three shapes, CRP",
    "three shapes, two of them close",
]


def main(cohorts: int = 20, n: int = 300, chosen: str = "") -> None:
    warnings.simplefilter("ignore", rh.PyrheumWarning)
    print("| Simulated cohorts | k = 1 | 2 | 3 | 4 or 5 |\n|---|--:|--:|--:|--:|")
    for name in (name for name in COHORTS if chosen in name):
        visits = (cohort(name, n, seed) for seed in range(1001, 1001 + cohorts))
        ks = [
            rh.trajectory_classes(each, "score", id="id", time="month", n_jobs=1).k
            for each in visits
        ]
        counts = np.bincount(np.minimum(ks, 4), minlength=5)[1:]
        print(f"| {name} | {' | '.join(map(str, counts))} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:3]), *sys.argv[3:])
