"""A fitted model as an R script, or a forest as R's own object."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from pyrheum.core.errors import DataError
from pyrheum.core.r_syntax import RProgram, indented, r_call, r_comment, r_value
from pyrheum.io.writing import FilePath, output_path, write_files
from pyrheum.storage.model_file import codec_of, permitted


def to_r(
    model: Any, path: FilePath, *, at: float | None = None, confidential: bool = False
) -> Path:
    """Write a script that defines ``predict_pyrheum(newdata)``, in base R, and return its path.

    It gives what ``predict_proba`` does, or a linear model's ``predict``. A forest's script holds
    a real ``randomForest`` object, and so needs that package. No script holds patients' rows.

    Parameters
    ----------
    model
        A regression, LDA or forest from ``fit``, ``published_model`` or ``load``, or as a bare
        estimator; a stack of those; or any classes.
    path : str or Path
        It ends in ".R". For a forest, ".rds" saves the object alone, which takes R to write.
    at : float, optional
        A Cox model's horizon; by default, the fit's.
    confidential : bool
        Whether to write a file from which individuals can be read back, as in ``save``.

    Examples
    --------
    >>> old = rh.published_model("flare ~ age", {"(Intercept)": -2.0, "age": 0.03})
    >>> script = rh.to_r(old, getfixture("tmp_path") / "flare.R").read_text()
    >>> "+ 0.03 * age" in script
    True
    """
    target = output_path(path, "A model for R", ".R", ".rds")
    codec = codec_of(model, "written in R")
    program, reasons = codec.in_r(model, at)
    is_object = target.suffix.lower() == ".rds"
    if is_object and not program.is_one_object:
        raise DataError(
            "Only a forest with no imputation or recalibration is one R object, as an .rds file "
            "holds. End the name in .R for a script."
        )
    permitted(reasons, confidential, "file for R")
    write_files({target: _saved(program, reasons) if is_object else _script(program, reasons)})
    return target


def _script(program: RProgram, reasons: list[str]) -> str:
    about = [*program.about, f"Written by pyrheum {version('pyrheum')}. The file is in UTF-8."]
    if reasons:
        about = ["CONFIDENTIAL: keep this as you keep the patients' data.", *reasons, *about]
    columns = {
        name: r_value(names)
        for name in ("numbers", "others", "optional")
        if (names := getattr(program, name))
    }
    lines = []
    if program.levels:
        levels = {name: r_value(own, exact=True) for name, own in program.levels.items()}
        lines.append(f"levels <- {r_call('list', levels)}")
        columns["levels"] = "levels"
    lines += [f"newdata <- {r_call('pyrheum_columns', {'data': 'newdata'} | columns)}"]
    body = indented("\n".join([*lines, *program.lines]))
    helpers = dict.fromkeys([*program.helpers, Path(__file__).with_name("R") / "read_columns.R"])
    parts = [
        "\n".join(map(r_comment, about)),
        f"predict_pyrheum <- function(newdata{program.options}) {{\n{body}\n}}",
        *(each.read_text("utf-8").strip() for each in helpers),
        *(f"{name} <- {code}" for name, code in program.objects.items()),
    ]
    return "\n\n".join(parts) + "\n"


def _saved(program: RProgram, reasons: list[str]) -> bytes:
    from pyrheum.exchange.bridge import in_r

    (code,) = program.objects.values()
    marked = f"structure({code}, confidential = {r_value(reasons)})"
    found = in_r(["save_object.R"], "saved_object", "R could not save the forest", code=marked)
    return bytes(found.astype(np.uint8))
