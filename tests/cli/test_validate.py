import json
import os
import subprocess
import sys
from dataclasses import fields
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import pyrheum as rh
import r_bridge
from pyrheum.cli import main
from pyrheum.cli.advice import with_flags
from pyrheum.crosscheck.tolerances import TOLERANCES
from pyrheum.prediction.training.recipe import TrainingOptions
from pyrheum.reporting.pictures import Painter
from tests.mixture.cohorts import simulated
from tests.r_bridge.live import real_r  # noqa: F401

_RNG = np.random.default_rng(5)
TABLE = pd.DataFrame(
    {
        "patient": [f"{i // 2:03}" for i in range(120)],
        "trial": np.repeat(["A", "B", "C"], 40),
        "crp": _RNG.normal(9, 2, 120).round(2),
        "age": _RNG.integers(30, 80, 120),
    }
)
TABLE["state"] = np.where(TABLE.crp + _RNG.normal(0, 2, 120) > 9, 2, 1)
OPTIONS = {"groups": "patient", "event": 2}
VALIDATE = "validate in.csv --groups patient --event 2 --out out --splits 5 --formula state~crp+age"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("in.csv", index=False)


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes most of a run's time."""
    monkeypatch.setattr(Painter, "new_pictures", lambda *_: [])


def run(command):
    return CliRunner().invoke(main, command, catch_exceptions=False)


def written():
    return sorted(path.name for path in Path("out").iterdir())


def test_validate_writes_what_python_gives_and_predict_applies_its_models():
    done = run(f"{VALIDATE} --models logistic,knn --splits 3")
    assert done.exit_code == 0
    assert "Not saved: knn. A KNeighborsClassifier cannot be saved" in done.stderr
    assert written() == ["metrics.csv", "model-logistic.json", "predictions.csv", "report.html"]
    result = rh.validate("state~crp+age", TABLE, ["logistic", "knn"], splits=rh.kfold(3), **OPTIONS)
    pd.testing.assert_frame_equal(pd.read_csv("out/metrics.csv"), result.tidy())
    assert pd.read_csv("out/predictions.csv").row.tolist() == (result.predictions.row + 1).tolist()
    report = Path("out/report.html").read_text("utf-8").casefold()
    for part in ["importance", "calibration", "net benefit", "not saved", "or (95% ci)"]:
        assert part in report
    TABLE.rename(columns=str.upper).to_csv("new.csv", index=False)
    risks = pd.read_csv(StringIO(run("predict out/model-logistic.json new.csv").stdout))
    expected = rh.fit("state~crp+age", TABLE, **OPTIONS).predict_proba(TABLE)
    assert risks.probability.tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (
            "--splits holdout:0.8x3 --stratify --seed 4 --sample-kind rounding --level 0.9",
            {
                "splits": rh.holdout(0.8, times=3, stratify=True),
                "seed": rh.RRandom(4, "rounding"),
                "level": 0.9,
            },
        ),
        (
            "--splits leave-out:trial --cutoff youden --cutoff-from test",
            {"splits": rh.leave_out("trial"), "cutoff": "youden", "cutoff_from": "test"},
        ),
        (
            "--splits 2x2 --tune 2 --grid logistic.ridge=0.5,9 --metric brier --select 1,all "
            "--select-by permutation --recalibrate platt --cutoff 0.4 --model-seeds 1-3,9",
            {
                "splits": rh.kfold(2, repeats=2),
                "tune": rh.kfold(2),
                "grids": {"logistic": {"ridge": [0.5, 9]}},
                "metric": "brier",
                "select": [1, None],
                "select_by": "permutation",
                "recalibrate": "platt",
                "cutoff": 0.4,
                "model_seeds": [1, 2, 3, 9],
            },
        ),
    ],
)
def test_options_mean_what_they_do_in_python(flags, options, no_figures):
    assert run(f"{VALIDATE} {flags}").exit_code == 0
    expected = rh.validate("state~crp+age", TABLE, **OPTIONS, **options).tidy()
    pd.testing.assert_frame_equal(pd.read_csv("out/metrics.csv"), expected)


def test_an_earlier_runs_models_are_set_aside(no_figures):
    run(f"{VALIDATE} --models lda")
    Path("out/model-mine.json").touch()
    named = "--formula 'a: state~crp' --formula 'b: state~.' --exclude trial"
    done = run(f"validate in.csv --id patient --groups patient --event 2 --out out {named}")
    assert "model-lda.json was from an earlier run" in done.stderr
    models = ["a-logistic.json", "b-logistic.json", "lda.json.old", "mine.json"]
    assert written()[1:-2] == [f"model-{name}" for name in models]
    assert run("predict out/model-b-logistic.json in.csv").stdout.startswith(
        "patient,predicted,probability\n000,"
    )


def test_predict_refuses_drops_or_imputes_gaps(no_figures):
    TABLE.assign(crp=TABLE.crp.mask(TABLE.index == 1)).to_csv("gaps.csv", index=False)
    predict = "predict out/model-logistic.json gaps.csv"
    run(VALIDATE)
    assert "Predictors are missing in 1 of 120 rows: 'crp'" in run(predict).stderr
    dropped = run(f"{predict} --missing drop")
    assert dropped.stdout.splitlines()[2] == "2,,"
    assert "1 of 120 rows lack a predictor, and have no prediction" in dropped.stderr
    run(f"{VALIDATE} --missing median")
    imputed, model = run(predict), rh.load("out/model-logistic.json")
    risk = model.predict_proba({"crp": TABLE.crp.median(), "age": TABLE.age[1]})[0]
    assert pd.read_csv(StringIO(imputed.stdout)).probability[1] == pytest.approx(risk)
    assert "were imputed" in imputed.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--formula state~age", "one-word name of its own"),
        ("--splits five", "is not like 5, 5x10"),
        ("--grid ridge", "is not like knn.n_neighbors"),
        ("--grid logistic.ridge=1,2", "On the command line, tune= is --tune, grids= is --grid."),
        ("--model-seeds 9-1", "is not like 1-50"),
        ("--models forrest", "model must be one of"),
        ("--cutoff best", "cutoff must be a probability"),
        ("--independent", "both --independent and in --groups"),
        ("--real 99", "is not like COLUMNS=NUMBERS"),
        ("--order trial=A,C", "The order of 'trial' leaves out 'B'"),
        ("--not-an-id trail", "Did you mean 'trial'?"),
        ("--event 1", "Give --event once"),
        ("--exclude trail", "Did you mean 'trial'?"),
    ],
)
def test_bad_input_gives_one_message_and_writes_nothing(flags, message):
    done = run(f"{VALIDATE} {flags}")
    assert done.exit_code != 0
    assert message in done.stderr
    assert not Path("out").exists()


@pytest.mark.parametrize("command", [VALIDATE, "cluster in.csv --out out", "demo --out out"])
def test_a_missing_r_stops_a_check_before_the_work(command, monkeypatch):
    def absent(_):
        raise r_bridge.RUnavailableError("R is not installed.")

    monkeypatch.setattr(r_bridge, "require", absent)
    for work in ["validate", "consensus"]:
        monkeypatch.setattr(rh, work, lambda *_, **__: pytest.fail("The work began."))
    assert "R is not installed" in run(f"{command} --check-r").stderr


@pytest.mark.r
def test_a_check_joins_the_report_and_leaves_its_script(no_figures):
    simulated(120)[0].to_csv("items.csv", index=False)
    for command in ["cluster items.csv --k 2 --times 3 --out out", VALIDATE]:
        assert run(f"{command} --check-r").exit_code == 0
        assert "quantities agree with R" in Path("out/report.html").read_text("utf-8")
        assert "show_check(result)" in Path("out/cross-check.R").read_text("utf-8")
    run(VALIDATE)
    assert "cross-check.R" not in written()


@pytest.mark.r
def test_a_disagreement_fails_after_the_output_is_written(no_figures, monkeypatch):
    monkeypatch.setitem(TOLERANCES, "roc", -1.0)
    done = run(f"{VALIDATE} --check-r")
    assert (done.exit_code, "R disagrees" in done.stderr) == (1, True)
    assert {"cross-check.R", "metrics.csv", "report.html"} <= set(written())


def test_a_failure_in_r_does_not_cost_the_analysis(no_figures, monkeypatch):
    def crash(*_, **__):
        raise r_bridge.RError("out of memory")

    monkeypatch.setattr(r_bridge, "require", lambda _: None)
    monkeypatch.setattr(r_bridge, "run", crash)
    done = run(f"{VALIDATE} --check-r")
    assert (done.exit_code, "written, but are not checked" in done.stderr) == (1, True)
    assert {"cross-check.R", "metrics.csv", "report.html"} <= set(written())


@pytest.mark.parametrize(("cell", "message"), [("inf", "in row 1."), ("?", "missing= is --na")])
def test_a_bad_cell_is_told_in_the_commands_own_terms(cell, message):
    rh.save(rh.fit("state~crp", TABLE, event=2, groups=False), "model.json")
    TABLE.assign(crp=[cell, *TABLE.crp[1:]]).to_csv("new.csv", index=False)
    assert message in run("predict model.json new.csv").stderr


def test_a_code_is_refused_with_the_flags_that_settle_it(no_figures):
    coded = TABLE.assign(crp=TABLE.crp.mask(TABLE.index % 20 == 0, -99))
    coded.to_csv("in.csv", index=False)
    refusal = run(VALIDATE).stderr
    assert "missing= is --missing-code crp=-99, real= is --real crp=-99." in refusal
    for flags, table in {
        "--missing-code crp,age=-99,999": coded.replace(-99, np.nan),
        "--real crp=-99": rh.declare(coded, real=-99),
    }.items():
        assert run(f"{VALIDATE} --missing median {flags}").exit_code == 0
        expected = rh.validate(
            "state~crp+age", table, splits=rh.kfold(5), missing="median", **OPTIONS
        )
        pd.testing.assert_frame_equal(pd.read_csv("out/metrics.csv"), expected.tidy())


@pytest.mark.parametrize(
    ("given", "typed"),
    [
        ("{'tender joints': [98, 99]}", '--real "tender joints=98,99"'),
        ("{'$(date)': 99}", "--real"),
        ("{...}", "--real"),
    ],
)
def test_advice_is_quoted_for_any_shell(given, typed):
    advice = with_flags(f"Use rh.declare(data, real={given}).", main.commands["validate"])
    assert advice.endswith(f"real= is {typed}.")


def test_output_in_a_legacy_code_page_loses_nothing():
    TABLE.assign(state=np.where(TABLE.state == 2, "≥ACR20", "none")).to_csv("in.csv", index=False)

    def redirected(command):
        variables = os.environ | {"PYTHONIOENCODING": "cp1252"}
        return subprocess.check_output(
            [sys.executable, "-m", "pyrheum", *command.split()], env=variables
        )

    assert rb"\u2265ACR20" in redirected(VALIDATE.replace("--event 2", "--event ≥ACR20"))
    run("predict out/model-logistic.json in.csv --out risks.csv")
    assert redirected("predict out/model-logistic.json in.csv") == Path("risks.csv").read_bytes()
    assert set(pd.read_csv("risks.csv").predicted) == {"≥ACR20", "none"}


@pytest.mark.parametrize("command", [VALIDATE, "predict in.csv in.csv", "demo"])
def test_a_workbook_is_not_faked(command):
    assert "cannot be written as .xlsx" in run(f"{command} --out out.xlsx").stderr
    assert not Path("out.xlsx").exists()


def test_every_training_option_has_a_flag_and_no_default_of_its_own():
    flags = {option.name: option for option in main.commands["validate"].params}
    flags["missing"] = flags["gaps"]
    for field in fields(TrainingOptions):
        assert flags[field.name].to_info_dict()["default"] is None, field.name


@pytest.mark.parametrize("reasons", [[], ["One patient is alone in a level."]])
def test_a_model_file_is_confidential_only_if_it_has_to_be(reasons, no_figures, monkeypatch):
    monkeypatch.setattr("pyrheum.storage.risk_models.disclosures", lambda _: reasons)
    said = "model-logistic.json is confidential. One patient" in run(VALIDATE).stderr
    assert said == bool(reasons)
    assert json.loads(Path("out/model-logistic.json").read_text())["confidential"] == reasons


@pytest.mark.parametrize(
    ("formula", "flags", "options", "model", "columns"),
    [
        ("crp~age", "", {}, "linear", []),
        (
            "grade~crp",
            "",
            {},
            "ordinal",
            [f"probability_{x}" for x in ("none", "moderate", "good")],
        ),
        (
            "Surv(age,state)~crp",
            "--event 2 --at 50",
            {"event": 2, "at": 50},
            "cox",
            ["probability"],
        ),
        (
            "Surv(age,grade)~crp",
            "--event good --event moderate --at 50",
            {"event": ["good", "moderate"], "at": 50},
            "cox",
            ["probability"],
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:.*is confidential")
def test_other_outcomes_go_from_a_file_to_predictions(
    formula, flags, options, model, columns, no_figures
):
    table = TABLE.assign(grade=np.resize(["none", "good", "moderate"], 120))
    table.to_csv("in.csv", index=False)
    done = run(f"validate in.csv --groups patient --out out --splits 3 --formula {formula} {flags}")
    assert done.exit_code == 0, done.output
    expected = rh.validate(formula, table, splits=rh.kfold(3), groups="patient", **options)
    np.testing.assert_allclose(pd.read_csv("out/metrics.csv").estimate, expected.tidy().estimate)
    assert run(f"predict out/model-{model}.json in.csv --out new.csv").exit_code == 0
    found, own = pd.read_csv("new.csv", keep_default_na=False), expected.refit().predictions(table)
    assert list(found) == ["row", "predicted", *columns]
    np.testing.assert_allclose(found.select_dtypes(float), own.select_dtypes(float))


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize(("predictors", "is_ranked"), [("crp+age", True), ("age+trial", False)])
def test_predictors_are_ranked_only_if_a_model_beats_chance(predictors, is_ranked):
    done = run(VALIDATE.replace("crp+age", predictors) + " --models logistic")
    assert ('predicts "state: 2" better than chance' in done.stdout) == is_ranked
    assert ("importance" in Path("out/report.html").read_text("utf-8")) == is_ranked


def test_an_event_that_the_outcome_lacks_is_refused():
    assert "has no value '3'" in run(VALIDATE.replace("--event 2", "--event 3")).stderr
