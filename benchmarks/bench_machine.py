"""Whole processes, a second core, and memory."""

import os
import subprocess
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import pyrheum as rh
from benchmarks.harness import Row, timed

REGISTRY = """
import resource, pyrheum as rh
stable = rh.consensus(rh.datasets.psa(100_000), times=4)
rh.report(stable, path="report.html")
print(resource.getrusage(0).ru_maxrss / 1e6)
"""

# Each script reads a table, fits it and prints. These are its table, pyrheum's call, and R's.
SCRIPTS = {
    "lca": (
        "items",
        "lca(d, 3, starts=20)",
        "fpc::flexmixedruns(as.matrix(d), continuous = 0, discrete = ncol(d), n.cluster = 3,"
        " simruns = 20, verbose = FALSE)$flexout",
    ),
    "subgroups": ("items", "subgroups(d, k=range(1, 4))", None),
    "trajectory_classes": (
        "visits",
        "trajectory_classes(d, 'score', id='id', time='time', k=2, random='none', starts=20)",
        "flexmix::stepFlexmix(score ~ time + I(time^2) | id, data = d, k = 2, nrep = 20)",
    ),
    "fit, logistic": ("patients", "fit('y ~ .', d)", "summary(glm(y ~ ., binomial, d))"),
    "fit, lda": ("patients", "fit('y ~ .', d, 'lda')", "MASS::lda(y ~ ., d)"),
    "fit, lasso": (
        "patients",
        "fit('y ~ .', d, 'lasso')",
        "glmnet::cv.glmnet(as.matrix(d[-1]), d$y, family = 'binomial')",
    ),
    "fit, forest": (
        "patients",
        "fit('y ~ .', d, 'forest')",
        "randomForest::randomForest(factor(y) ~ ., d)",
    ),
    "fit, cox": (
        "patients",
        "fit('Surv(time, y) ~ .', d, 'cox')",
        "summary(survival::coxph(survival::Surv(time, y) ~ ., d))",
    ),
    "validate": ("patients", "validate('y ~ .', d, 'logistic')", None),
    "table_one": ("patients", "table_one(d, by='y')", None),
    "survival": (
        "patients",
        "survival(d, time='time', status='y', by='smokes')",
        "survival::survdiff(survival::Surv(time, y) ~ smokes, d)",
    ),
    "roc": ("patients", "roc(d['y'], d['crp'])", "pROC::roc(d$y, d$crp, ci = TRUE)"),
}
COMMANDS = [
    ["cluster", "items.csv", "--k", "1-3", "--times", "0", "--out", "classes"],
    ["predict", "classes/model.json", "items.csv"],
    ["validate", "patients.csv", "--formula", "y ~ .", "--out", "models"],
]


def _python(*arguments: str, repeats: int) -> tuple[float, bytes]:
    command = [sys.executable, "-W", "ignore", *arguments]
    with TemporaryDirectory() as folder:
        run = partial(subprocess.check_output, command, cwd=folder, stderr=subprocess.DEVNULL)
        return timed(run, repeats=repeats)


def start_up(_: Path | None) -> Iterator[Row]:
    for job, arguments, repeats in [
        ("import pyrheum", ["-c", "import pyrheum"], 5),
        ("pyrheum --help", ["-m", "pyrheum", "--help"], 5),
        ("pyrheum demo", ["-m", "pyrheum", "demo"], 1),
    ]:
        seconds, _printed = _python(*arguments, repeats=repeats)
        yield Row(f"`{job}`, as a new process", 2, seconds, "", None, "")


def _write_tables(folder: Path) -> None:
    """Simulate 200 patients."""
    rng = np.random.default_rng(1)
    kind, crp = np.arange(200) % 3, rng.normal(size=200)
    items = 1 + (rng.random((200, 9)) < np.where(kind[:, None] == np.arange(9) % 3, 0.8, 0.2))
    patients = {"y": 1 * (crp > rng.logistic(size=200)), "crp": crp, "smokes": 1 * (kind == 0)}
    patients |= {"age": rng.normal(50, 10, 200), "time": rng.exponential(size=200)}
    visits = pd.DataFrame({"id": np.arange(200).repeat(5), "time": np.tile(np.arange(5), 200)})
    visits["score"] = visits["id"] % 2 * visits["time"] + rng.normal(size=1000)
    pd.DataFrame(items).add_prefix("item").to_csv(folder / "items.csv", index=False)
    pd.DataFrame(patients).to_csv(folder / "patients.csv", index=False)
    visits.to_csv(folder / "visits.csv", index=False)


def whole_processes(_: Path | None) -> Iterator[Row]:
    """Time each script when nothing has been compiled, and then as every later run is."""
    jobs = {}
    for name, (table, ours, theirs) in SCRIPTS.items():
        script = f"import pyrheum as rh; d = rh.read_table('{table}.csv'); print(rh.{ours})"
        in_r = theirs and f"d <- read.csv('{table}.csv'); print({theirs})"
        jobs[f"A script with `{name}`"] = ["-c", script], in_r
    for words in COMMANDS:
        jobs[f"`pyrheum {words[0]}`"] = ["-m", "pyrheum", *words], None

    with TemporaryDirectory() as folder:
        _write_tables(Path(folder))
        # An installed package has its bytecode, whatever this environment says.
        settings = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}

        def seconds(command: list[str], repeats: int, cache: str = "spare") -> float:
            env = settings | {"NUMBA_CACHE_DIR": str(Path(folder, cache))}
            run = partial(subprocess.run, command, cwd=folder, env=env, capture_output=True)
            return timed(partial(run, check=True), repeats=repeats)[0]

        for number, (job, (arguments, in_r)) in enumerate(jobs.items()):
            command = [sys.executable, *arguments]
            seconds(command, 1)
            first, later = (seconds(command, times, f"cache{number}") for times in (1, 5))
            pandas = seconds([sys.executable, "-c", "import pandas"], 5)
            peer, theirs = ("Rscript", seconds(["Rscript", "-e", in_r], 3)) if in_r else ("", None)
            answer = (
                f"{later / pandas:.1f} times `import pandas`; {first:.1f} s with an empty cache"
            )
            yield Row(job, 2, later, peer, theirs, answer)


def second_core(_: Path | None) -> Iterator[Row]:
    warnings.simplefilter("ignore")
    items = rh.datasets.psa()
    patients = items[:472].assign(y=rh.datasets.psa_truth()["pasi"] > 3).filter(regex="^(y|sk|na)")
    validate = partial(rh.validate, "y ~ .", patients, splits=rh.holdout(times=50))
    jobs = {
        "`consensus`, 30 subsamples": partial(rh.consensus, items, times=30),
        "`validate`, 50 splits, forest": partial(validate, rh.RandomForest(ntree=1000)),
        "`validate`, 50 splits, gradient boosting": partial(validate, "gradient_boosting"),
    }
    for job, call in jobs.items():
        one, two = (timed(partial(call, n_jobs=n), repeats=3)[0] for n in (1, 2))
        yield Row(job, 2, two, "pyrheum on one core", one, "")


def registry(_: Path | None) -> Iterator[Row]:
    seconds, printed = _python("-c", REGISTRY, repeats=1)
    job = "`consensus` and `report`, 100,000 x 206, 4 subsamples"
    yield Row(job, 2, seconds, "", None, f"peak memory {float(printed):.2f} GB")


JOBS = {
    "start-up": start_up,
    "whole-processes": whole_processes,
    "second-core": second_core,
    "registry": registry,
}
