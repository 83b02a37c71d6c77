"""The random forest against randomForest, ranger and scikit-learn, on equal cores.

On two cores, pyrheum grows blocks of 25 trees. Like pyrheum, R's forests also find their
out-of-bag error; ranger takes factors as ordered, which is its fastest way.

In a CSV file the outcome, of two classes, is the column ``y`` or else the last one. Text columns
are factors, incomplete rows are dropped, and the first 70% of the rest train.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import pyrheum as rh
from benchmarks.harness import Row, agreement, run_r, timed


@dataclass(frozen=True)
class Job:
    X: pd.DataFrame
    y: np.ndarray
    ntree: int
    cores: int = 1
    kind: str = ""

    @property
    def n(self) -> int:
        return int(0.7 * len(self.y))

    @property
    def size(self) -> str:
        return f"{self.ntree:,} trees, {self.n:,} x {self.X.shape[1]}{self.kind}"

    def ours(self) -> Any:
        block_size = 25 if self.cores > 1 else None
        forest = rh.RandomForest(ntree=self.ntree, block_size=block_size, n_jobs=self.cores)
        return forest.fit(self.X[: self.n], self.y[: self.n])

    def as_numbers(self) -> np.ndarray:
        columns = [c.cat.codes if c.dtype == "category" else c for _, c in self.X.items()]
        return np.column_stack(columns).astype(np.float32)

    def scikit_learn(self, x: np.ndarray) -> RandomForestClassifier:
        forest = RandomForestClassifier(self.ntree, n_jobs=self.cores, random_state=1)
        return forest.fit(x[: self.n], self.y[: self.n])

    def in_r(self, peer: str) -> tuple[float, np.ndarray]:
        done = run_r(
            "bench_forest.R", self.X.assign(y=self.y), peer, self.n, self.ntree, self.cores
        )
        return done["seconds"], np.array(done["answer"])

    def errors(self, ours: np.ndarray, theirs: np.ndarray) -> str:
        wrong = [np.mean(labels != self.y[self.n :]) for labels in (ours, theirs)]
        return f"test error {wrong[0]:.3f} against {wrong[1]:.3f}"


def _job(csv: Path | None, rows: int, ntree: int) -> Job:
    if csv is None:  # Simulated: 35 laboratory values and 6 yes-or-no items.
        random = np.random.default_rng(1)
        x = np.hstack([random.normal(size=(rows, 35)).round(2), random.random((rows, 6)) < 0.3])
        y = x[:, :5].sum(axis=1) / 2 + random.logistic(size=rows) > 1.8
        return Job(pd.DataFrame(x).add_prefix("x"), y.astype(int), ntree)
    table = pd.read_csv(csv).dropna()
    y, _ = pd.factorize(table.pop("y" if "y" in table else table.columns[-1]), sort=True)
    text = table.select_dtypes(exclude=["number", "bool"]).columns
    return Job(table.astype(dict.fromkeys(text, "category")), y, ntree)


def _registry(rows: int, ntree: int) -> Job:
    """Simulate a rare outcome, with mostly yes-or-no items, some factors and whole numbers."""
    random = np.random.default_rng(2)
    items = random.random((rows, 16)) < random.uniform(0.03, 0.5, 16)
    numbers = (random.normal(size=(rows, 8)) * np.geomspace(1, 100, 8)).round()
    X = pd.DataFrame(np.hstack([items, numbers])).add_prefix("x")
    for size in range(2, 6):
        X[f"factor{size}"] = pd.Categorical(random.choice(list("abcde"[:size]), rows))
    risk = items[:, :4].sum(axis=1) + numbers[:, -1] / 100 + (X["factor4"] == "b").to_numpy()
    risk += random.logistic(size=rows)
    return Job(X, 1 * (risk > np.quantile(risk, 0.93)), ntree, kind=", factors and a rare outcome")


def _fit_and_predict(job: Job, peers: list[str]) -> Iterator[Row]:
    seconds, shares = timed(
        lambda: job.ours().predict_proba(job.X[job.n :])[:, 1], repeats=10 if job.n < 1000 else 3
    )
    for peer in peers:
        if peer == "scikit-learn":
            x = job.as_numbers()
            theirs = timed(lambda x=x: job.scikit_learn(x).predict(x[job.n :]), repeats=2)
        else:
            theirs = job.in_r(peer)
        if peer == "randomForest":
            answer = f"votes {agreement(shares, theirs[1])}"
        else:
            answer = job.errors(shares > 0.5, theirs[1])
        yield Row(
            f"Forest, fit and predict: {job.size}", job.cores, seconds, peer, theirs[0], answer
        )


def small_forest(csv: Path | None) -> Iterator[Row]:
    yield from _fit_and_predict(_job(csv, 472, 1000), ["randomForest", "ranger", "scikit-learn"])


def large_forest(csv: Path | None) -> Iterator[Row]:
    yield from _fit_and_predict(_job(csv, 10_000, 100), ["ranger", "scikit-learn"])
    if csv is None:
        yield from _fit_and_predict(_registry(30_000, 100), ["ranger"])


def on_two_cores(csv: Path | None) -> Iterator[Row]:
    for job in [_job(csv, 7143, 500)] if csv else [_job(None, 7143, 500), _registry(30_000, 200)]:
        yield from _fit_and_predict(replace(job, cores=2), ["ranger"])


JOBS = {"forest": small_forest, "forest-large": large_forest, "forest-cores": on_two_cores}
