"""A script that reads a file, fits and prints must import nothing heavy that it does not use."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

NEVER = {"scipy.stats", "scipy.optimize", "scipy.sparse", "sklearn", "stepmix", "formulaic"}
NEVER |= {"statsmodels", "lifelines", "matplotlib", "tqdm", "jinja2"}
COMPILER = {"numba.np.linalg", "numba.np.arraymath"}  # Its registries, which also probe SciPy.
SCIPY = {"scipy.special", "scipy.linalg"}
# Calls, and what else they do without. Workers are a matter of timing, so those calls have one.
SCRIPTS = {
    "classes": (["lca(d.filter(like='item'), 2, n_jobs=1)"], {"joblib", *COMPILER, *SCIPY}),
    "trajectories": (
        ["trajectory_classes(visits, 'x', id='id', time='time', k=2, random='none', n_jobs=1)"],
        {"joblib", *COMPILER, *SCIPY},
    ),
    "regressions": (
        [
            *(f"fit('y ~ x + log(time)', d, {name!r})" for name in ["logistic", "firth", "lda"]),
            "fit('y ~ .', d, rh.Logistic(ridge=1))",
            "fit('x ~ y + time', d, 'linear')",
        ],
        {"joblib", "numba"},
    ),
    "compiled models": (
        [
            *(f"fit('y ~ .', d, {name!r})" for name in ["lasso", "forest"]),
            "fit('Surv(time, y) ~ x', d, 'cox')",
            "fit('grade ~ x', d, 'ordinal')",
            "validate('y ~ x', d, 'logistic', n_jobs=1)",
        ],
        COMPILER,
    ),
    "descriptions": (
        [
            "table_one(d[['x', 'y', 'item0']], by='y')",
            "survival(d, time='time', status='y', by='item0')",
            "roc(d['y'], d['x'])",
        ],
        {"joblib", "numba"},
    ),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_imports_only_what_it_uses(name, tmp_path):
    rng, (calls, unused) = np.random.default_rng(1), SCRIPTS[name]
    kind, x = np.arange(200) % 2, rng.normal(size=200)
    table = pd.DataFrame({f"item{j}": 1 * (rng.random(200) < 0.2 + 0.6 * kind) for j in range(6)})
    table = table.assign(x=x, y=1 * (x > rng.normal(size=200)), time=rng.random(200) + 1)
    table.assign(grade=rng.integers(3, size=200)).to_csv(tmp_path / "d.csv", index=False)
    lines = ["import sys, pyrheum as rh", "d = rh.read_table(sys.argv[1])"]
    lines += ["visits = d.assign(id=d.index // 4)"]
    lines += [*(f"print(rh.{call})" for call in calls), "print(*sys.modules)"]
    command = [sys.executable, "-X", "utf8", "-c", "\n".join(lines), str(tmp_path / "d.csv")]
    for _ in range(2):  # The first may have to compile.
        printed = subprocess.check_output(command, encoding="utf-8").splitlines()
        if not (heavy := (NEVER | unused).intersection(printed[-1].split())):
            break
    assert not heavy
