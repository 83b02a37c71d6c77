import os
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import pyrheum as rh
from pyrheum.io.writing import csv_text, output_path, require_unlocked, write_files
from tests.r_bridge.live import real_r  # noqa: F401

TABLE = pd.DataFrame({"ID": ["a", "b"], "état": ["≥ACR20", "sévère"]})


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("failure", [PermissionError(13, "Access is denied"), KeyboardInterrupt()])
@pytest.mark.parametrize("locked", ["a", "b", "new", "stale", "stale.old"])
def test_a_locked_file_leaves_every_file_as_it_was(tmp_path, monkeypatch, locked, failure):
    for name in ["a", "b", "stale", "stale.old"]:
        (tmp_path / name).write_text(f"earlier {name}")
    before, replace = contents(tmp_path), os.replace

    def unless_locked(source, target):
        if locked in (source.name, target.name):
            raise failure
        replace(source, target)

    def write():
        renamed = {tmp_path / "stale": tmp_path / "stale.old"}
        write_files({tmp_path / name: "later" for name in ["a", "new", "b"]}, renamed=renamed)

    with monkeypatch.context() as patched:
        patched.setattr(os, "replace", unless_locked)
        with pytest.raises((rh.DataError, KeyboardInterrupt)):
            write()
    assert contents(tmp_path) == before
    write()
    later = dict.fromkeys(["a", "b", "new"], "later")
    assert contents(tmp_path) == later | {"stale.old": "earlier stale"}


def test_a_locked_file_is_named_before_any_work(tmp_path, monkeypatch):
    def denied(*_):
        raise PermissionError(13, "Permission denied")

    (tmp_path / "open.csv").touch()
    monkeypatch.setattr(Path, "open", denied)
    with pytest.raises(
        rh.DataError, match=r"open\.csv: Permission denied\. If it is open in Excel"
    ):
        require_unlocked([tmp_path / "absent.csv", tmp_path / "open.csv"])


def test_csv_is_marked_as_excel_needs_and_pandas_reads_it(tmp_path):
    marked, plain = tmp_path / "marked.CSV", tmp_path / "plain.csv"
    write_files({marked: csv_text(TABLE), plain: csv_text(TABLE[["ID"]])})
    assert marked.read_bytes().startswith(b'\xef\xbb\xbf"ID",')
    assert plain.read_bytes() == b'"ID"\na\nb\n'
    pd.testing.assert_frame_equal(pd.read_csv(marked), TABLE)
    assert rh.read_table(marked).to_dict() == TABLE.to_dict()


@pytest.mark.r
def test_r_reads_a_marked_csv(tmp_path):
    write_files({tmp_path / "t.csv": csv_text(TABLE)})
    code = 'x <- read.csv("t.csv"); cat(names(x), x[[2]])'
    command, variables = [shutil.which("Rscript"), "-e", code], os.environ | {"LC_ALL": "C.UTF-8"}
    said = subprocess.check_output(command, cwd=tmp_path, env=variables, encoding="utf-8")
    assert said == "ID état ≥ACR20 sévère"


@pytest.mark.parametrize("name", ["model", "model.v2", "model.JSON", "model.rds.json"])
def test_an_ending_that_promises_nothing_else_is_accepted(name):
    assert output_path(name, "A model", ".json") == Path(name)


CURVE = rh.roc([0, 0, 1, 1], [1, 3, 2, 4])
WRITERS = {
    "report": lambda path: rh.report(CURVE, path=path),
    "script": lambda path: rh.cross_check(CURVE, script=path),
}


@pytest.mark.parametrize("ending", [".doc", ".RDS", ".xlsx", ".pdf", ".csv.gz"])
@pytest.mark.parametrize("writer", WRITERS)
def test_no_file_gets_a_format_that_its_name_denies(tmp_path, writer, ending):
    with pytest.raises(rh.DataError, match=r"cannot be written as .* End the name in"):
        WRITERS[writer](tmp_path / f"out{ending}")
    assert not contents(tmp_path)
