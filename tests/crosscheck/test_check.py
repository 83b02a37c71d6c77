import os
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import pyrheum as rh
import r_bridge
from pyrheum.crosscheck.check import require_r
from r_bridge import calls, installation
from tests.crosscheck.cohorts import SITE, items, patients

DATA = patients()
CURVE = rh.roc(DATA["flare"], DATA["crp"].rename(SITE))
RESULTS = {
    "consensus": lambda: rh.consensus(items(), k=2, times=3),
    "logistic": lambda: rh.fit("flare ~ .", DATA),
    "forest": lambda: rh.fit("flare ~ .", DATA, rh.RandomForest(ntree=10)),
    "table_one": lambda: rh.table_one(DATA, by="flare"),
    "survival": lambda: rh.survival(DATA, time="weeks", status="flare", by=SITE),
    "disagreeing": lambda: replace(CURVE, auc=0.5),
}


@pytest.mark.r
@pytest.mark.parametrize("kind", RESULTS)
def test_the_script_prints_the_same_table_with_only_r(kind, tmp_path):
    check = rh.cross_check(RESULTS[kind]())
    assert check.script(tmp_path / "check.R").isascii()
    done = subprocess.run(
        [installation.r_home() / "bin" / "Rscript", "check.R"],
        cwd=tmp_path,
        env=os.environ | {"LC_ALL": "C.UTF-8"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == (kind == "disagreeing") == (not check), done.stderr
    printed = " ".join(done.stdout.split())
    assert printed.startswith(f"{check.answer().conclusion[:-1]}: {check.subject}")
    for row in check.tables()["Comparison"].itertuples(index=False):
        assert " ".join(" ".join(map(str, row[:6])).lower().split()) in printed.lower()


@pytest.mark.r
def test_a_check_is_a_result(tmp_path):
    check = rh.cross_check(CURVE)
    table = check.tidy()
    assert list(table)[:6] == ["quantity", "python", "r", "difference", "tolerance", "agrees"]
    assert check.glance().iloc[0].tolist() == [True, len(table), len(table)]
    assert list(check.versions) == ["pyrheum", "R", "pROC"]
    assert pickle.loads(pickle.dumps(check)).script() == check.script()
    rh.report(CURVE, check, path=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert check.versions["pROC"] in page
    assert f"{CURVE.auc:.10g}" in page


@pytest.mark.r
def test_r_s_failures_are_pyrheum_errors(tmp_path):
    with pytest.raises(rh.PyrheumError, match="R could not repeat the analysis"):
        rh.cross_check(replace(rh.roc_test(CURVE), curves=(replace(CURVE, values=[1.0]),)))
    with pytest.raises(rh.PyrheumError, match="longer with timeout="):
        rh.cross_check(rh.lca(items(), k=2), starts=10_000, timeout=0.2)
    (tmp_path / "needy.R").write_text("# Needs: Absent")
    with pytest.raises(rh.MissingExtraError, match="lacks the package Absent"):
        require_r(tmp_path / "needy.R")


@pytest.mark.r
def test_the_manual_s_examples_that_need_r(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "cross-check.md").read_text("utf-8")
    assert installation.DEBIAN in page
    assert installation.CONDA in page
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"^```py(?:thon)?\n(.*?)^```", page, re.M | re.S)), {})


def test_without_r_the_script_is_still_written(tmp_path, monkeypatch):
    monkeypatch.setattr(calls, "_workers", {})
    monkeypatch.setenv("R_HOME", str(tmp_path))
    with pytest.raises(rh.MissingExtraError, match="but R is not there"):
        rh.cross_check(CURVE, script=tmp_path / "check.R")
    assert "pROC::roc" in (tmp_path / "check.R").read_text()
    with pytest.raises(rh.MissingExtraError, match="but R is not there"):
        require_r("mixture")


def test_rpy2_is_never_imported():
    code = "import sys, pyrheum as rh; rh.cross_check; sys.exit('rpy2' in sys.modules)"
    root = Path(r_bridge.__file__).parents[1]
    assert subprocess.run([sys.executable, "-c", code], cwd=root).returncode == 0


@pytest.mark.parametrize(
    ("result", "options", "message"),
    [
        (pd.DataFrame(), {}, "takes a result of pyrheum.*not a DataFrame"),
        (rh.Logistic(), {}, "fit it with rh.fit"),
        (rh.decision_curve([0, 1], [0.2, 0.7]), {}, "DecisionCurve has no counterpart in R"),
        (CURVE, {"timeout": 0}, "timeout must be"),
        (CURVE, {"starts": 0}, "starts must be a whole number"),
        (CURVE, {"starts": 5}, "starts= is for latent classes"),
        (CURVE, {"subsamples": -1}, "subsamples must be a whole number"),
        (CURVE, {"published": {"auc": "0.8"}, "script": "a.R"}, "published= runs no R"),
    ],
    ids=range(8),
)
def test_what_cannot_be_checked_is_refused(result, options, message):
    with pytest.raises(rh.DataError, match=message):
        rh.cross_check(result, **options)
