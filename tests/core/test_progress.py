import sys

import pytest

from pyrheum.core import progress
from pyrheum.core.progress import progress_bar


@pytest.mark.parametrize(("terminal", "notebook"), [(True, False), (False, True), (False, False)])
def test_a_bar_shows_only_where_someone_watches(terminal, notebook, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    if notebook:
        monkeypatch.setitem(sys.modules, "ipykernel", sys)
    with progress_bar("Work", 3, unit="step") as bar:
        bar.note = "k = 2"
        bar.update(2)
        bar.update()
    drawn = capsys.readouterr().err
    assert ("2/3" in drawn and "k = 2" in drawn) if terminal or notebook else not drawn


def test_quick_work_shows_no_bar(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress_bar("Work", 3, unit="step") as bar:
        bar.update()
    assert not capsys.readouterr().err
