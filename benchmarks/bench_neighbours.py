"""Filling gaps from the nearest rows, against scikit-learn's ``KNNImputer``, on one core.

Of a CSV file, the numeric columns are used. They should have gaps.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.impute import KNNImputer
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Row, agreement, timed
from pyrheum.core.parallel import run_tasks
from pyrheum.formula.columns import Column
from pyrheum.prediction.preprocessing.imputation import learn_imputer

SIZES = [(154, 20), (1540, 20), (1540, 200), (20_000, 20), (80_000, 20), (20_000, 5), (80_000, 5)]
MOST_FOR_THE_PEER = 20_000


def _simulated(n: int, p: int) -> np.ndarray:
    """Correlated laboratory values, unrounded so that no neighbours tie, with 5% missing."""
    random = np.random.default_rng(2)
    x = random.normal(size=(n, p)) + 0.6 * random.normal(size=(n, 1))
    return np.where(random.random(x.shape) < 0.05, np.nan, x)


def _ours(x: np.ndarray) -> np.ndarray:
    return learn_imputer("knn", [Column(f"x{j}") for j in range(x.shape[1])], x, ()).filled(x)


def _theirs(x: np.ndarray) -> np.ndarray:
    scale = StandardScaler().fit(x)
    return scale.inverse_transform(KNNImputer().fit_transform(scale.transform(x)))


def _row(x: np.ndarray) -> Row:
    job, small = f'`missing="knn"`, {len(x):,} x {x.shape[1]}', len(x) < 5000
    seconds, ours = timed(lambda: _ours(x), repeats=5 if small else 2)
    if len(x) > MOST_FOR_THE_PEER:
        return Row(job, 1, seconds, "", None, "")
    peer_seconds, theirs = timed(lambda: _theirs(x), repeats=3 if small else 1)
    return Row(job, 1, seconds, "KNNImputer", peer_seconds, agreement(ours, theirs))


def neighbours(csv: Path | None) -> Iterator[Row]:
    tables = [_simulated(*size) for size in SIZES]
    if csv:
        tables = [pd.read_csv(csv).select_dtypes("number").to_numpy(float)]
    yield from run_tasks(_row, tables, n_jobs=1)


JOBS = {"neighbours": neighbours}
