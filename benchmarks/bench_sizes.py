"""The other public calls, at a paper's size and at ten and a hundred times it, on one core.

Each case takes that multiple, and returns its title, our call, the peer's name and the peer's call.
Both calls give numbers that should match. A peer named after ``R`` is a function of sizes.R.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_validate, learning_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import pyrheum as rh
from benchmarks.bench_classes import stepmix_for
from benchmarks.harness import Row, agreement, run_r, timed

Case = tuple[str, Callable[[], Any], str, Callable[[], Any] | pd.DataFrame]
FOLDS = StratifiedKFold(5, shuffle=True, random_state=1)


def patients(n: int, gaps: float = 0) -> pd.DataFrame:
    """Simulate 20 correlated laboratory values and an outcome."""
    random = np.random.default_rng(2)
    x = (random.normal(size=(n, 20)) + 0.6 * random.normal(size=(n, 1))).round(2)
    y = (random.random(n) < expit(x[:, :4].sum(axis=1) / 2 - 0.5)).astype(int)
    x[random.random(x.shape) < gaps] = np.nan
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def risks(n: int) -> pd.DataFrame:
    """Simulate an outcome, its risk and a weaker score."""
    random = np.random.default_rng(2)
    risk = expit(random.normal(-0.7, 1.2, n))
    y = (random.random(n) < risk).astype(int)
    return pd.DataFrame({"y": y, "risk": risk, "other": risk + random.normal(0, 0.2, n)})


def classify(times: int) -> Case:
    classes, new = rh.lca(rh.datasets.psa(), 7), rh.datasets.psa(1894 * times, seed=2)
    peer, fitted = stepmix_for(rh.datasets.psa(), 7, 20)
    peer.fit(fitted)
    _, codes = stepmix_for(new, 7, 20)
    return (  # The two fits number their classes differently.
        f"Classify {len(new):,} new patients",
        lambda: np.sort(classes.predict_proba(new).to_numpy().mean(axis=0)),
        "StepMix",
        lambda: np.sort(peer.predict_proba(codes).mean(axis=0)),
    )


def forest_risks(times: int) -> Case:
    train, new = patients(472), patients(472 * times).drop(columns="y")
    x, new_x = train.drop(columns="y").to_numpy(np.float32), new.to_numpy(np.float32)
    ours = rh.fit("y ~ .", train, rh.RandomForest(n_jobs=1))
    peer = RandomForestClassifier(500, random_state=1).fit(x, train["y"])
    return (
        f"Risks of {len(new):,} patients from 500 trees",
        lambda: ours.predict_proba(new).mean(),
        "scikit-learn",
        lambda: peer.predict_proba(new_x)[:, 1].mean(),
    )


def validation(missing: str | None, times: int) -> Case:
    table = patients(154 * times, 0.05 if missing else 0)
    imputers = {
        None: [],
        "median": [SimpleImputer(strategy="median")],
        "knn": [StandardScaler(), KNNImputer()],
    }
    peer = make_pipeline(*imputers[missing], LogisticRegression(C=1e12, solver="newton-cholesky"))
    x, y = table.drop(columns="y").to_numpy(), table["y"].to_numpy()
    ours = partial(rh.validate, "y ~ .", table, splits=FOLDS, missing=missing, n_jobs=1)
    return (
        f"5-fold logistic, {len(table):,} x 20" + f", {missing} imputation" * bool(missing),
        lambda: ours().by_split()["auc"].mean(),
        "scikit-learn",
        lambda: cross_validate(peer, x, y, cv=FOLDS, scoring="roc_auc")["test_score"].mean(),
    )


def pooled(times: int) -> Case:
    table = patients(154 * times, 0.05)
    ours = partial(rh.fit, "y ~ .", table, missing="mice")
    title = f"Logistic pooled over 10 imputations, {len(table):,} x 20"
    return title, lambda: ours().tidy()["estimate"], "R mice", table


def learning(times: int) -> Case:
    table, shares = patients(472 * times), [0.2, 0.4, 0.6, 0.8, 1.0]
    result = rh.validate("y ~ .", table, splits=FOLDS)
    x, y = table.drop(columns="y").to_numpy(), table["y"].to_numpy()
    peer = LogisticRegression(C=1e12, solver="newton-cholesky")
    options = {"train_sizes": shares, "cv": FOLDS, "scoring": "roc_auc"}

    def ours() -> float:
        curve = result.learning_curve(fractions=shares, n_jobs=1).tidy()
        return curve[curve["set"] == "test"]["estimate"].iloc[-1]

    title = f"Learning curve, {len(table):,} x 20"
    return title, ours, "scikit-learn", lambda: learning_curve(peer, x, y, **options)[2][-1].mean()


def confusion(times: int) -> Case:
    table = risks(1899 * times)
    y, predicted = table["y"].to_numpy(), table["risk"].to_numpy() >= 0.5
    return (
        f"Confusion table, {len(table):,} rows",
        lambda: rh.confusion(table["y"], table["risk"], cutoff=0.5).tp,
        "scikit-learn",
        lambda: metrics.confusion_matrix(y, predicted)[1, 1],
    )


def calibration(times: int) -> Case:
    table = risks(1899 * times)
    return (
        f"Calibration, {len(table):,} rows",
        lambda: rh.calibration(table["y"], table["risk"]).coefficients["estimate"],
        "R glm and lowess",
        table,
    )


def net_benefit(times: int) -> Case:
    table, thresholds = risks(1899 * times), np.arange(1, 100) / 100
    return (
        f"Decision curve, {len(table):,} rows",
        lambda: rh.decision_curve(table["y"], table["risk"], thresholds=thresholds).tidy()[
            "net_benefit"
        ][:99],
        "R loop over thresholds",
        table,
    )


def paired_test(times: int) -> Case:
    table = risks(1899 * times)
    return (
        f"Two ROC curves and DeLong's test, {len(table):,} rows",
        lambda: rh.roc_test(*(rh.roc(table["y"], table[x]) for x in ("risk", "other"))).statistic,
        "R pROC",
        table,
    )


def survival(times: int) -> Case:
    random, table = np.random.default_rng(2), patients(1894 * times).iloc[:, [0, 1, 2, -1]]
    table["group"] = random.integers(1, 8, len(table))
    table["day"] = random.exponential(300 * np.exp(-0.3 * table["x0"])).round() + 1
    options = {"time": "day", "status": "y", "by": "group", "adjust": ["x0", "x1", "x2"]}

    def ours() -> list[float]:
        result = rh.survival(table, **options)
        return [result.log_rank.statistic, *result.hazard_ratios["log_ratio"]]

    return f"Kaplan-Meier, log-rank and Cox, {len(table):,} patients", ours, "R survival", table


def sampling(times: int) -> Case:
    def ours() -> int:
        random = rh.RRandom(1)
        return [random.sample(n, n * 4 // 5)[-1] for _ in range(200)][-1]

    n = 1894 * times
    return f"200 samples of 80% of {n:,}", ours, "R sample", pd.DataFrame({"n": [n]})


CASES = {
    "classify": classify,
    "forest-risks": forest_risks,
    "validate": partial(validation, None),
    **{f"validate-{rule}": partial(validation, rule) for rule in ("median", "knn")},
    "mice": pooled,
    "learning-curve": learning,
    "confusion": confusion,
    "calibration": calibration,
    "net-benefit": net_benefit,
    "paired-test": paired_test,
    "survival": survival,
    "sampling": sampling,
}


def at_three_sizes(name: str, _: Path | None) -> Iterator[Row]:
    for times, repeats in [(1, 9), (10, 3), (100, 2)]:
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            title, ours, peer, theirs = CASES[name](times)
            seconds, answer = timed(ours, repeats=repeats)
            if callable(theirs):
                peer_seconds, expected = timed(theirs, repeats=repeats)
            else:
                peer_seconds, expected = run_r("sizes.R", theirs, name, repeats).values()
        yield Row(title, 1, seconds, peer, peer_seconds, agreement(answer, expected))


JOBS = {name: partial(at_three_sizes, name) for name in CASES}
