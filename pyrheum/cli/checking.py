"""``--check-r``: repeating a command's analysis in R."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import pyrheum as rh

SCRIPT = "cross-check.R"
_A_DAY = 86_400  # R can take hours over what was asked for, and Ctrl-C stops it.


@dataclass
class Check:
    """What a cross-check adds to a command's output."""

    results: list[rh.Result] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    summary: str = ""
    failure: str = ""


def require_r(wanted: bool, *sources: str) -> None:
    """Stop before the long work if the check could not follow it."""
    if wanted:
        from pyrheum.crosscheck import check

        check.require_r(*sources)


def checked(wanted: bool, result: rh.Result) -> Check:
    """Run the check, if wanted. A failure in R must not cost the user the analysis."""
    if not wanted:
        return Check()
    check = Check()
    with TemporaryDirectory() as folder:
        script = Path(folder, SCRIPT)
        try:
            found = rh.cross_check(result, timeout=_A_DAY, script=script)
        except rh.PyrheumError as error:
            check.failure = f"The results are written, but are not checked. {error}"
        else:
            check.summary = f"{found.headline()}\n{found.answer().conclusion}"
            check.results.append(found)
            if not found.agrees:
                check.failure = "R disagrees. The cross-check in report.html shows where."
        if script.exists():
            check.files[SCRIPT] = script.read_text("utf-8")
    return check
