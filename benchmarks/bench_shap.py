"""SHAP values against the shap library's, on one core. Neither side's fitting is timed.

A CSV file is read as in ``bench_validation.py``.
"""

import subprocess
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

import pyrheum as rh
from benchmarks.bench_validation import numeric_table
from benchmarks.harness import Row, agreement, timed
from pyrheum.core.parallel import one_thread_each
from pyrheum.prediction.diagnostics.explainers import explain

BACKGROUND, PEER_ROWS = 50, 5
FIRST_CALL = """
import time, numpy as np, pandas as pd, pyrheum as rh
table = pd.DataFrame(np.random.default_rng(1).normal(size=(100, 10))).add_prefix("x")
result = rh.validate("y ~ .", table.assign(y=np.arange(100) % 2), "forest", splits=rh.kfold(2))
began = time.perf_counter()
result.shap(rows=5)
print(time.perf_counter() - began)
"""


def explanations(csv: Path | None) -> Iterator[Row]:
    warnings.simplefilter("ignore")
    import shap

    # Whole numbers, since that library compares in single precision.
    table = numeric_table(csv, 472, 1.8).rank(method="dense") - 1
    size = f"500 trees, {len(table):,} x {table.shape[1] - 1}"
    validate = partial(rh.validate, "y ~ .", table, splits=rh.kfold(5), n_jobs=1)

    run = validate(RandomForestClassifier(500)).resamples[0]
    fit, split, x = run.pipelines[0], run.plan.splits[0], run.frame.values
    background, rows = x[split.train[:BACKGROUND]], x[split.test[:100]]
    masker = shap.maskers.Independent(background, max_samples=BACKGROUND)
    with one_thread_each():
        seconds, ours = timed(lambda: explain(fit, background, rows, permutations=1, seed=1))
        peer = shap.TreeExplainer(fit.model.estimator, masker)
        theirs = timed(lambda: peer.shap_values(rows, check_additivity=False), repeats=2)
    answer = agreement(ours.values, theirs[1][..., 1])
    yield Row(f"SHAP of {len(rows)} rows, {size}", 1, seconds, "TreeExplainer", theirs[0], answer)

    result = validate(rh.RandomForest(n_jobs=1), recalibrate="platt")
    seconds, found = timed(partial(result.shap, n_jobs=1), repeats=2)
    peer = shap.PermutationExplainer(result.resamples[0].pipelines[0].predict, masker, seed=1)
    same_orders = 2 * (2 * x.shape[1] + 1)
    theirs = timed(lambda: peer(rows[:PEER_ROWS], max_evals=same_orders, silent=True), repeats=2)
    total = np.sum(found.values, axis=1) + found.predictions["base_value"]
    answer = f"sums {agreement(total, found.predictions['probability'])}"
    answer += f"; the peer calls our forest, and is timed on {PEER_ROWS} rows"
    job, scaled = f"`shap`, recalibrated, {size}", theirs[0] * len(total) / PEER_ROWS
    yield Row(job, 1, seconds, "PermutationExplainer", scaled, answer)

    command = [sys.executable, "-W", "ignore", "-c", FIRST_CALL]
    seconds = min(float(subprocess.check_output(command)) for _ in range(2))
    yield Row("The first `shap` of a process, 5 rows", 1, seconds, "", None, "")


JOBS = {"shap": explanations}
