"""What commands write."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pyrheum.cli.checking import SCRIPT, Check
from pyrheum.core.errors import DataError

if TYPE_CHECKING:
    import pandas as pd

Files = Mapping[str, str | bytes]
_WORD = "report.docx"


def require_writable(out: Path, *names: str) -> None:
    """Refuse, before long work, a folder whose results are open in Excel or Word."""
    from pyrheum.io.writing import require_unlocked

    require_unlocked([out / name for name in (*names, _WORD)])


def reports(*results: Any, word: bool, **content: Any) -> Files:
    """Return the report as a page and, if wanted, for Word."""
    from pyrheum.reporting.report import report_files

    names = ["report.html", _WORD] if word else ["report.html"]
    files = report_files([*map(Path, names)], *results, **content)
    return {path.name: file for path, file in files.items()}


def show(text: str) -> None:
    """Print a result. A pipe that has closed must not cost the files that follow."""
    with suppress(OSError):
        click.echo(text + "\n")


def model_file(name: str, model: Any) -> str:
    """Return a model's file, marked confidential if it has to be, and then say so."""
    from pyrheum.storage.model_file import disclosures, model_text

    text = model_text(model, confidential=True)
    if reasons := disclosures(model):
        click.echo(f"{name} is confidential. {' '.join(reasons)}", err=True)
    return text


def write_outputs(
    texts: Mapping[Path, str | bytes], *inputs: Path, stale: Iterable[Path] = ()
) -> None:
    """Write all the files or none, and never over an input.

    What an earlier run wrote and this one does not is renamed, so that it does not look current.
    """
    from pyrheum.io.writing import write_files

    for path in texts:
        if path.exists() and any(path.samefile(source) for source in inputs):
            raise DataError(f"Writing {path} would replace your input. Choose another --out.")
    renamed = {path: Path(f"{path}.old") for path in stale if path.is_file()}
    write_files(texts, renamed=renamed)
    click.echo(f"Wrote {', '.join(map(str, texts))}", err=True)
    for path, old in renamed.items():
        click.echo(f"{path} was from an earlier run, and is now {old.name}", err=True)


def write_folder(
    out: Path, texts: Files, check: Check, *inputs: Path, earlier: Iterable[str] = ()
) -> None:
    """Write an analysis and its check, and only then fail if the check did."""
    texts = {**texts, **check.files}
    stale = [out / name for name in sorted({*earlier, SCRIPT, _WORD} - texts.keys())]
    write_outputs({out / name: text for name, text in texts.items()}, *inputs, stale=stale)
    if check.summary:
        show(check.summary)
    if check.failure:
        raise click.ClickException(check.failure)


def rows_csv(*columns: pd.Series | pd.DataFrame) -> str:
    """Write results for each row after its id or, without one, its number in the table."""
    import pandas as pd

    from pyrheum.io.writing import csv_text

    table = pd.concat(columns, axis=1)
    if table.index.name is None:
        table.index = pd.RangeIndex(1, len(table) + 1, name="row")
    return csv_text(table.reset_index(allow_duplicates=True))


def classes_csv(model: Any, new: pd.DataFrame | None = None) -> str:
    """Write the classes, posteriors and any severities of a fit's patients, or of new ones."""
    own = new is None
    columns = [model.labels if own else model.predict(new)]
    columns.append((model.posterior if own else model.predict_proba(new)).add_prefix("posterior_"))
    if model.parameters.name == "severity":
        severities = model.severity if own else model.predict_severity(new)
        columns.append(severities.add_prefix("severity_"))
    return rows_csv(*columns)
