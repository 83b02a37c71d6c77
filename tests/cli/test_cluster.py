import subprocess
import sys
from io import StringIO
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import pyrheum as rh
from benchmarks.verdict_designs import one_severity
from pyrheum.cli import main
from tests.mixture.cohorts import simulated

ITEMS, _ = simulated(120)
TABLE = ITEMS.assign(
    patient=[f"{i:04}" for i in range(119)] + ["=1+1"], age=[20 + i % 50 for i in range(120)]
)
CLUSTER = "cluster in.csv --id patient --describe age --k 2-3 --times 3 --out out"
FILES = ["classes.csv", "model.json", "report.html", "selection.csv"]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("in.csv", index=False, sep=";")


def run(command):
    return CliRunner().invoke(main, command, catch_exceptions=False)


def test_cluster_writes_what_python_gives_and_predict_repeats_it():
    assert run(f"{CLUSTER} --model independent").exit_code == 0
    assert sorted(path.name for path in Path("out").iterdir()) == FILES
    stable = rh.consensus(ITEMS, [2, 3], times=3)
    classes = pd.read_csv("out/classes.csv", dtype={"patient": str})
    assert classes["class"].tolist() == stable.classes.labels.tolist()
    assert classes["patient"].iloc[[7, -1]].tolist() == ["0007", "'=1+1"]
    assert pd.read_csv("out/selection.csv")["pac"].tolist() == pytest.approx(
        stable.selection["pac"]
    )
    assert "age, mean (SD)" in Path("out/report.html").read_text("utf-8")
    predicted = run("predict out/model.json in.csv").stdout
    pd.testing.assert_frame_equal(pd.read_csv(StringIO(predicted), dtype={"patient": str}), classes)


def test_by_default_a_continuum_gets_severities_and_no_classes():
    items = one_severity(np.random.default_rng(1), 300, 12).items
    items.to_csv("in.csv", index=False)
    printed = run(f"cluster in.csv --k 2-3 --times 3 --domain all={','.join(items)} --out out")
    assert printed.stdout.startswith("There is no sign of subgroups")
    classes = pd.read_csv("out/classes.csv")
    assert list(classes) == ["row", "class", "posterior_1", "severity_all"]
    assert pd.read_csv("out/selection.csv").query("chosen")["model"].tolist() == ["severity"]
    assert "classes are slices of a continuum" in Path("out/report.html").read_text("utf-8")
    pd.testing.assert_frame_equal(
        pd.read_csv(StringIO(run("predict out/model.json in.csv").stdout)), classes
    )


@pytest.mark.filterwarnings("ignore:With 3 classes, only one")
def test_the_letter_case_of_a_header_changes_nothing():
    run(f"{CLUSTER} --times 0")
    classes, predicted = Path("out/classes.csv").read_text(), run("predict out/model.json in.csv")
    TABLE.rename(columns=str.upper).to_csv("in.csv", index=False)
    assert run("predict out/model.json in.csv").stdout == predicted.stdout
    assert run(f"{CLUSTER} --times 0").exit_code == 0
    assert Path("out/classes.csv").read_text() == classes


def test_weights_skip_the_consensus():
    ITEMS.assign(n=2).to_csv("in.csv", index=False)
    assert "of 240 patients" in run("cluster in.csv --weights n --k 2 --out out").stdout
    assert pd.read_csv("out/classes.csv")["row"].tolist() == list(range(1, 121))


def test_predict_gives_risks_from_a_prediction_model():
    model = rh.fit("q0 ~ age", TABLE, "logistic")
    rh.save(model, "model.json")
    assert run("predict model.json in.csv --id patient --out risks.csv").exit_code == 0
    risks = pd.read_csv("risks.csv")
    assert list(risks) == ["patient", "predicted", "probability"]
    assert risks["probability"].tolist() == pytest.approx(model.predict_proba(TABLE).tolist())


def test_the_demo_finds_seven_simulated_classes():
    assert run("demo --times 2 --out out").stdout.startswith("There are 7 subgroups.")
    assert "Consensus of 2 subsamples" in Path("out/report.html").read_text("utf-8")
    assert "simulated" in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("cluster in.csv --out out", "Not categorical: 'patient', 'age'"),
        ("cluster in.csv --id patient --exclude aeg --out out", "Did you mean 'age'?"),
        (
            "cluster in.csv --exclude age --describe patient",
            "The column 'patient' holds numbers and also",
        ),
        ("cluster in.csv --domain hands", "Write a domain like"),
        ("cluster in.csv --k 5-2", "is not like 3, 2-10"),
        ("cluster in.csv --weights age --times 9", "needs a row per patient"),
        ("cluster absent.csv", "does not exist"),
        ("predict in.csv in.csv", "not a pyrheum model file"),
    ],
)
def test_bad_input_gives_one_message_and_writes_nothing(command, message):
    result = run(command)
    assert result.exit_code != 0
    assert message in result.stderr
    assert not Path("out").exists()


def test_an_input_is_never_replaced():
    Path("in.csv").rename("classes.csv")
    result = run("cluster classes.csv --id patient --exclude age --k 2 --times 0 --out .")
    assert "would replace your input" in result.stderr
    assert "q0" in Path("classes.csv").read_text()


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_run_that_fails_while_writing_leaves_the_earlier_output(failure, monkeypatch):
    Path("out").mkdir()
    for name in FILES:
        Path("out", name).write_text("earlier")
    write = Path.write_text

    def fail_at_the_report(path, text, **options):
        write(path, text[:9], **options)
        if text.startswith("<!DOCTYPE"):
            raise failure

    monkeypatch.setattr(Path, "write_text", fail_at_the_report)
    assert run(CLUSTER).exit_code == 1
    assert [path.read_text() for path in Path("out").iterdir()] == ["earlier"] * 4


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "pyrheum", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "cluster" in done.stdout
    assert "numpy" not in done.stderr


def test_word_describes_text_columns_in_the_words_of_a_data_dictionary():
    TABLE.drop(columns="patient").assign(sex=["V", "M"] * 60).to_csv("in.csv", index=False)
    Path("labels.csv").write_text("variable,level,label\nsex,,Sex\nsex,V,Female\nq0,1,Present\n")
    command = "cluster in.csv --describe age,sex --k 2 --times 0 --model independent --out out"
    assert run(f"{command} --labels labels.csv --word").exit_code == 0
    tables = docx.Document("out/report.docx").tables
    (table,) = [x for x in tables if x.cell(1, 0).text == "age, mean (SD)"]
    assert [table.cell(row, 0).text.strip() for row in (2, 3, 4)] == ["Sex, n (%)", "M", "Female"]
    assert table.cell(4, 1).text == "60 (50.0)"
    run(command)
    assert [path.name for path in Path("out").glob("*docx*")] == ["report.docx.old"]


@pytest.mark.r
def test_a_check_of_the_usual_model_is_not_shown_as_one_of_the_answer():
    assert "Check against R: " in run(f"{CLUSTER} --k 2 --times 0 --check-r").stdout
    first_page, _, rest = Path("out/report.html").read_text("utf-8").partition("</section>")
    assert "agree with R" not in first_page
    assert "(supplementary): Check against R" in rest
