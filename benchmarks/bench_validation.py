"""Validation against scikit-learn's nested search and a loop in R, all on one core.

In a CSV file the outcome, of 0 and 1, is the column ``y`` or else the last one. The other columns
are numbers, and incomplete rows are dropped.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

import pyrheum as rh
from benchmarks.harness import Row, agreement, run_r, timed

# Table A4 of Salehi et al., J Clin Med 2024;13:3890.
GRIDS: dict[str, dict[str, list[Any]]] = {
    "adaboost": {"learning_rate": [0.01, 0.1, 1], "n_estimators": [5, 10, 50, 100, 200]},
    "svm": {"C": [0.1, 1, 10, 100, 1000], "gamma": [1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1]},
    "knn": {"leaf_size": [1, 50], "n_neighbors": [1, 3, 5, 7, 8, 10, 12]},
    "xgboost": {"min_child_weight": [1, 5, 10], "n_estimators": [1, 10, 100, 200]},
    "forest": {
        "max_depth": [1, 2, 3, 4],
        "max_features": ["sqrt", "log2"],
        "n_estimators": [1, 10, 100],
    },
}


def numeric_table(csv: Path | None, rows: int, shift: float) -> pd.DataFrame:
    if csv is None:  # Simulated: 35 laboratory values and 6 yes-or-no items.
        random = np.random.default_rng(1)
        x = np.hstack([random.normal(size=(rows, 35)).round(2), random.random((rows, 6)) < 0.3])
        y = x[:, :5].sum(axis=1) / 1.5 + random.logistic(size=rows) > shift
        return pd.DataFrame(x).add_prefix("x").assign(y=y.astype(int))
    table = pd.read_csv(csv).dropna()
    return table if "y" in table else table.rename(columns={table.columns[-1]: "y"})


def _nested_by_scikit_learn(table: pd.DataFrame, folds: Any) -> dict[str, float]:
    peers = {
        "adaboost": AdaBoostClassifier(random_state=1),
        "svm": SVC(),
        "knn": KNeighborsClassifier(),
        "xgboost": XGBClassifier(n_jobs=1),
        "forest": RandomForestClassifier(random_state=1),
    }
    x, y, areas = table.drop(columns="y").to_numpy(float), table["y"].to_numpy(), {}
    for name, peer in peers.items():
        grid = GRIDS[name]
        if name in ("svm", "knn"):
            peer = Pipeline([("scale", StandardScaler()), ("model", peer)])
            grid = {f"model__{option}": values for option, values in grid.items()}
        search = GridSearchCV(peer, grid, scoring="accuracy", cv=folds)
        areas[name] = cross_validate(search, x, y, cv=folds, scoring="roc_auc")["test_score"].mean()
    return areas


def nested(csv: Path | None = None, k: int = 5) -> Iterator[Row]:
    table, folds = numeric_table(csv, 154, -0.7), StratifiedKFold(k, shuffle=True, random_state=1)
    n, p = len(table), table.shape[1] - 1
    forest = {"max_depth": [1, 2, 3, 4], "mtry": [int(p**0.5), int(np.log2(p))]}
    grids = GRIDS | {"forest": forest | {"ntree": [1, 10, 100]}}
    options = {"splits": folds, "tune": folds, "grids": grids, "metric": "accuracy", "n_jobs": 1}
    seconds, result = timed(lambda: rh.validate("y ~ .", table, list(GRIDS), **options), repeats=2)
    with threadpool_limits(1):
        peer_seconds, theirs = timed(lambda: _nested_by_scikit_learn(table, folds), repeats=1)
    ours = result.by_split().groupby("model")["auc"].mean()
    answer = ", ".join(f"{name} {ours[name]:.3f} against {theirs[name]:.3f}" for name in GRIDS)
    job = f"{k} x {k} nested validation of five models, {n:,} x {p}"
    yield Row(job, 1, seconds, "GridSearchCV in cross_validate", peer_seconds, f"AUC: {answer}")


def holdout(csv: Path | None = None, times: int = 50, ntree: int = 1000) -> Iterator[Row]:
    table, seeds = numeric_table(csv, 472, 1.8), rh.RRandom(35).sample(2000, times)
    for importance in True, False:
        forest = rh.RandomForest(ntree=ntree, replace=False, importance=importance)

        def run(forest: Any = forest) -> Any:
            splits = rh.holdout(train=0.7, times=times)
            return rh.validate(
                "y ~ .", table, forest, splits=splits, seed=5, model_seeds=seeds, n_jobs=1
            )

        seconds, result = timed(run, repeats=2)
        r = run_r("bench_validation.R", table, times, ntree, str(importance).upper())
        gap = agreement(result.by_split()["auc"], r["auc"])
        job = f"{times} holdout splits of {ntree:,} trees, {len(table):,} x {table.shape[1] - 1}"
        if importance:
            job += ", with out-of-bag importance"
        peer = "randomForest and pROC"
        yield Row(job, 1, seconds, peer, r["seconds"], f"every AUC {gap}")


JOBS = {"nested": nested, "holdout": holdout}
