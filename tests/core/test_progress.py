import sys
import time

import pytest

import pyrheum as rh
from pyrheum.core import progress
from pyrheum.core.progress import progress_bar, working
from tests.prediction.courses import courses


def watched_by(monkeypatch, *, terminal, notebook=False):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    if notebook:
        monkeypatch.setitem(sys.modules, "ipykernel", sys)


def appears(text, capsys, seconds=30):
    drawn, end = "", time.monotonic() + seconds
    while text not in drawn and time.monotonic() < end:
        time.sleep(0.01)
        drawn += capsys.readouterr().err
    return text in drawn


@pytest.mark.parametrize("notebook", [False, True])
def test_a_bar_follows_the_work_where_someone_watches(notebook, monkeypatch, capsys):
    watched_by(monkeypatch, terminal=not notebook, notebook=notebook)
    with progress_bar("Work", 3, unit="step") as bar:
        assert appears("0/3", capsys)
        bar.update(2)
        assert appears("2/3", capsys)
        bar.note = "k = 2"
        assert appears("k = 2", capsys)


def test_work_with_no_steps_shows_a_clock(monkeypatch, capsys):
    watched_by(monkeypatch, terminal=True)
    with working("Work"):
        assert appears("Work [00:", capsys)


def test_a_log_gets_no_bar(monkeypatch, capsys):
    watched_by(monkeypatch, terminal=False)
    with progress_bar("Work", 3, unit="step"):
        assert not appears("Work", capsys, seconds=0.3)


def test_quick_work_shows_no_bar(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress_bar("Work", 3, unit="step") as bar:
        bar.update()
    assert not capsys.readouterr().err


def test_a_tuned_fit_has_a_bar_but_not_within_a_validation(monkeypatch):
    drawn = []
    monkeypatch.setattr(progress, "_draw", lambda bar, end, options: drawn.append(options["desc"]))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    given = {"formula": "stopped ~ crp", "data": courses(), "tune": rh.kfold(2)}
    rh.fit(**given)
    assert drawn.count("Inner folds") == 1
    rh.validate(**given, splits=rh.kfold(2), n_jobs=1)
    assert drawn.count("Inner folds") == drawn.count("Validating") == 1
