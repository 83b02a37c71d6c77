import os
import re
import subprocess
import sys
from pathlib import Path
from shutil import which

import pytest

pytestmark = pytest.mark.r
ROOT = Path(__file__).parents[2]


@pytest.fixture
def run(tmp_path):
    def rscript(*arguments):
        paths = {"RETICULATE_PYTHON": sys.executable, "PYTHONPATH": str(ROOT), "LANG": "C.UTF-8"}
        options = {"env": os.environ | paths, "cwd": tmp_path, "capture_output": True}
        return subprocess.run(["Rscript", *arguments], text=True, **options)

    if not which("Rscript") or rscript("-e", "packageVersion('reticulate')").returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("R lacks the package reticulate")
    return rscript


def test_the_page_runs(run, tmp_path):
    page = (ROOT / "docs" / "working-with-r.md").read_text("utf-8").split("## Calling")[1]
    (tmp_path / "page.R").write_text("\n".join(re.findall(r"^```r\n(.*?)^```", page, re.M | re.S)))
    done = run("page.R")
    assert done.returncode == 0, done.stderr
    assert "Bland" in done.stdout
    assert {"report.html", "odds.png"} <= {path.name for path in tmp_path.iterdir()}


def test_values_of_r_work_across_the_package(run):
    done = run(Path(__file__).with_name("from_reticulate.R"))
    assert done.returncode == 0, done.stderr
