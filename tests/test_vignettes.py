import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import jupytext
import pytest

import r_bridge
from pyrheum.crosscheck.agreement import CrossCheck
from tests.r_bridge.live import real_r  # noqa: F401

FOLDER = Path(__file__).parents[1] / "vignettes"
VIGNETTES = sorted(FOLDER.glob("*.py"))
AGAINST_R = FOLDER / "6_does_it_match_r.py"
# Python warns of escapes when it first compiles some dependencies.
STRICT = ["-Werror", "-Wignore:invalid escape sequence", "-Wignore::SyntaxWarning"]
SCREENS = {"DISPLAY", "WAYLAND_DISPLAY", "MPLBACKEND"}

each_vignette = pytest.mark.parametrize("vignette", VIGNETTES, ids=lambda path: path.stem)


def source(vignette, kind):
    cells = jupytext.read(vignette).cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == kind)


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", source(AGAINST_R, "markdown"), re.M | re.S)


@each_vignette
def test_it_opens_as_a_notebook_with_a_title_and_says_what_its_data_are(vignette):
    first = jupytext.read(vignette).cells[0]
    assert first.cell_type == "markdown"
    assert first.source.startswith("# ")
    kind = "simulated" if "rh.datasets." in source(vignette, "code") else "real"
    assert f"**The data are {kind}" in first.source


@each_vignette
def test_its_links_lead_to_files(vignette):
    links = re.findall(r"\]\((?!https:)([^)#]+)", source(vignette, "markdown"))
    assert [link for link in links if not (FOLDER / link).exists()] == []


@pytest.mark.vignette
@each_vignette
def test_it_runs_as_a_script_without_a_display_or_a_warning(vignette, tmp_path):
    environment = {name: value for name, value in os.environ.items() if name not in SCREENS}
    command = [sys.executable, *STRICT, vignette]
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "Warning" not in run.stderr
    assert run.stdout
    named = re.findall(r'"([\w{}]+\.(?:png|html|docx|json|csv|R))"', source(vignette, "code"))
    written = [set(tmp_path.glob(re.sub(r"{\w+}", "*", name))) for name in named]
    assert all(written)
    assert set(tmp_path.iterdir()) == set().union(*written)


@pytest.mark.vignette
def test_pyrheum_agrees_with_the_stored_output_where_there_is_no_r(tmp_path, monkeypatch, capsys):
    def no_r(packages):
        raise r_bridge.RUnavailableError("R is not installed.")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(r_bridge, "require", no_r)
    names = runpy.run_path(str(AGAINST_R))
    checks = [value for value in names.values() if isinstance(value, CrossCheck)]
    for check, output in zip(checks, blocks("text"), strict=True):
        assert check.agrees
        assert set(check.tidy()["printed"]) <= set(output.split())
    assert "R is not installed." in capsys.readouterr().out


@pytest.mark.r
def test_the_r_code_prints_the_stored_output(tmp_path):
    (tmp_path / "shown.R").write_text("\n".join(blocks("r")))
    run = subprocess.run(["Rscript", "shown.R"], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.split() == "".join(blocks("text")).split(), run.stderr
