"""What a user waits for where there is no peer: each feature, its printing and its report.

Each runs at the papers' size, with ten times the rows, and with ten times the columns, on all cores
and on simulated tables that no other job uses. The commands run as whole processes.
"""

import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from os import cpu_count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import pyrheum as rh
from benchmarks.harness import Row, timed

SIZES = [(1, 1), (10, 1), (1, 10)]  # Multiples of the rows and of the columns.
Calls = dict[str, Callable[[], Any]]


def items(rows: int, columns: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate four classes on yes/no items in six domains, and the patients' other variables."""
    random, n, size = np.random.default_rng(41), 1900 * rows, 200 * columns
    truth, domain = random.choice(4, n, p=[0.4, 0.3, 0.2, 0.1]), np.arange(size) % 6
    severity = random.normal(size=(n, 1)) * 0.5 + random.normal(size=(n, 6)) * 0.5
    severity += 2.5 * np.eye(4, 6)[truth]
    chance = expit(
        severity[:, domain] * random.uniform(0.7, 1.4, size) + random.normal(-1.5, 0.6, size)
    )
    answers = np.where(random.random((n, size)) < 0.02, np.nan, random.random((n, size)) < chance)
    regions = ["hand", "foot", "spine", "skin", "nail", "tendon"]
    index = pd.RangeIndex(n, name="patient")
    table = pd.DataFrame(answers, index, [f"{regions[d]}_{j}" for j, d in enumerate(domain)])
    others = pd.DataFrame({"age": random.normal(50, 12, n), "dose": random.choice(["a", "b"], n)})
    others["weeks"], others["stopped"] = random.exponential(60 + 20 * truth), random.random(n) < 0.6
    return table, others.assign(haq=random.gamma(2, 0.3 + 0.1 * truth)).set_axis(index)


def visits(rows: int, columns: int) -> pd.DataFrame:
    """Simulate three courses of a score. More columns are more visits."""
    random, n, size = np.random.default_rng(42), 500 * rows, 6 * columns
    patient, month = np.repeat(np.arange(n), size), np.tile(np.linspace(0, 24, size), n)
    fall = random.choice([0.0, 1.6, 3.2], n)[patient] * (1 - np.exp(-month / 5))
    score = 5.5 + random.normal(0, 0.4, n)[patient] - fall + random.normal(0, 0.5, n * size)
    table = pd.DataFrame({"patient": patient, "month": month.round(1), "score": score.round(2)})
    return table[(month == 0) | (random.random(len(table)) < 0.85)]


def cohort(rows: int, columns: int) -> pd.DataFrame:
    """Simulate skewed and binary predictors, a site, and an outcome of each kind."""
    random, n, size = np.random.default_rng(43), 1900 * rows, 20 * columns
    z = random.normal(size=(n, size)) + 0.5 * random.normal(size=(n, 1))
    x = np.where(np.arange(size) % 3 == 2, z > 0.5, np.exp(z / 2).round(2))
    table, lead = pd.DataFrame(x).add_prefix("x"), z[:, :6] @ [0.6, -0.5, 0.4, 0.3, 0.2, 0.2]
    table["site"] = random.choice(list("abcde"), n)
    table["flare"] = (random.random(n) < expit(lead - 0.7)).astype(int)
    table["change"] = (lead + random.normal(size=n)).round(2)
    table["eular"] = pd.cut(
        table["change"], [-99, -0.5, 0.7, 99], labels=["none", "moderate", "good"]
    )
    ends = random.exponential([np.full(n, 150), 90 * np.exp(-lead), np.full(n, 250)])
    return table.assign(weeks=np.ceil(ends.min(axis=0)), reason=ends.argmin(axis=0))


def of_classes(rows: int, columns: int) -> tuple[str, Calls]:
    table, others = items(rows, columns)
    fits: dict[str, Any] = {}

    def search() -> rh.Subgroups:
        found = rh.subgroups(table)
        fits["best"] = found.classes
        return found

    def then(method: str, *arguments: Any, **options: Any) -> Callable[[], Any]:
        return lambda: getattr(fits["best"], method)(*arguments, **options)

    return "{:,} x {:,}".format(*table.shape), {
        "lca": partial(rh.lca, table, 4),
        "subgroups": search,
        "predict_proba": then("predict_proba", table),
        "distinguishing": then("distinguishing"),
        "quality": then("quality"),
        "replicate": then("replicate", table[::2]),
        "outcomes": then("outcomes", others, "haq", adjust="age", treatment="dose"),
        "covariates": then("covariates", others, ["age", "dose"]),
        "survival": then("survival", others, time="weeks", status="stopped", adjust=["age"]),
    }


def of_courses(rows: int, columns: int) -> tuple[str, Calls]:
    table = visits(rows, columns)
    search = partial(rh.trajectory_classes, table, "score", id="patient", time="month")
    paths = search(k=3, random="intercept")
    return f"{500 * rows:,} patients with {6 * columns} visits", {
        "trajectory_classes": search,
        "predict_proba": partial(paths.predict_proba, table),
        "bootstrap": paths.bootstrap,
        "likelihood_ratio_test": paths.likelihood_ratio_test,
        "consensus": paths.consensus,
        "replicate": paths.replicate,
    }


def _formulas(table: pd.DataFrame) -> dict[str, str]:
    terms = " + ".join(["rcs(x0, 4)", *table.filter(regex=r"^x[1-9]"), "site"])
    outcomes = {"logistic": "flare", "linear": "change", "ordinal": "eular"}
    outcomes |= {"cox": "Surv(weeks, reason == 1)"}
    return {name: f"{outcome} ~ {terms}" for name, outcome in outcomes.items()}


def of_models(rows: int, columns: int) -> tuple[str, Calls]:
    table, calls = cohort(rows, columns), dict[str, Any]()
    formulas, new = _formulas(table), table.sample(frac=0.5, random_state=1)
    for name, formula in formulas.items():
        at: dict[str, Any] = {"at": 52} if name == "cox" else {}
        model = rh.fit(formula, table, **at)
        calls |= {
            f"fit, {name}": partial(rh.fit, formula, table, **at),
            f"validate, {name}": partial(rh.validate, formula, table, **at),
            f"optimism, {name}": model.optimism,
            f"evaluate by site, {name}": partial(model.evaluate, new, by="site"),
        }
    model = rh.fit(formulas["logistic"], table)
    calls |= {
        f"fit, {x}": partial(rh.fit, formulas["logistic"], table, x) for x in ("lasso", "firth")
    }
    calls |= {x: getattr(model, x) for x in ("anova", "effects", "univariable", "points", "shrunk")}
    calls["update"] = partial(model.update, new, "slope")
    competing = {"time": "weeks", "status": "reason", "by": "site", "adjust": ["x0", "x1"]}
    calls["survival, competing"] = partial(rh.survival, table, **competing)
    return f"{len(table):,} x {20 * columns}", calls


def _each_timed(group: Callable[[int, int], tuple[str, Calls]], _: Path | None) -> Iterator[Row]:
    warnings.simplefilter("ignore")
    for multiples in SIZES:
        size, calls = group(*multiples)
        for name, call in calls.items():
            try:
                seconds, result = timed(call, repeats=1)
            except rh.DataError as error:
                yield Row(f"`{name}`, {size}", cpu_count() or 1, 0, "", None, f"refused: {error}")
            else:
                yield Row(f"`{name}`, {size}", cpu_count() or 1, seconds, "", None, _shown(result))


def _shown(result: Any) -> str:
    if not isinstance(result, rh.Result):
        return ""
    with TemporaryDirectory() as folder:
        printing = timed(result.__repr__, repeats=1)[0]
        reporting = timed(partial(rh.report, result, path=Path(folder, "r.html")), repeats=1)[0]
    return f"printing {printing:.1f} s, report {reporting:.1f} s"


def commands(_: Path | None) -> Iterator[Row]:
    for multiples in SIZES:
        table = cohort(*multiples)
        formulas, patients = _formulas(table), items(*multiples)[0].reset_index()
        jobs: list[tuple[pd.DataFrame, list[str]]] = [
            (patients, ["cluster", "in.csv", "--id", "patient"]),
            (patients, ["predict", "pyrheum-results/model.json", "in.csv"]),
            (
                visits(*multiples),
                [
                    "trajectories",
                    "in.csv",
                    "--id",
                    "patient",
                    "--time",
                    "month",
                    "--scores",
                    "score",
                ],
            ),
            (table, ["validate", "in.csv", "--formula", formulas["cox"], "--at", "52"]),
            (table, ["validate", "in.csv", "--formula", formulas["logistic"], "--word"]),
            (table, ["predict", "pyrheum-results/model-logistic.json", "in.csv"]),
        ]
        with TemporaryDirectory() as folder:
            for data, arguments in jobs:
                data.to_csv(Path(folder, "in.csv"), index=False)
                command = [sys.executable, "-m", "pyrheum", *arguments]
                run = partial(subprocess.run, command, cwd=folder, capture_output=True, text=True)
                seconds, done = timed(run, repeats=1)
                title = "`pyrheum {}`, {:,} x {:,}".format(arguments[0], *data.shape)
                refusal = done.stderr.splitlines()[-1] if done.returncode else ""
                yield Row(title, cpu_count() or 1, seconds, "", None, refusal)


JOBS = {
    "features-classes": partial(_each_timed, of_classes),
    "features-courses": partial(_each_timed, of_courses),
    "features-models": partial(_each_timed, of_models),
    "features-commands": commands,
}
