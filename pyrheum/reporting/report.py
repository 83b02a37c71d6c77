"""Results as one self-contained HTML page."""

from base64 import b64encode
from collections.abc import Mapping
from importlib.metadata import version
from io import BytesIO
from typing import Any

import pandas as pd

from pyrheum.core.display import DisplayTable
from pyrheum.core.errors import DataError
from pyrheum.core.figures import Plot
from pyrheum.core.result import Result
from pyrheum.io.writing import FilePath, output_path, write_files
from pyrheum.reporting.pages import render

_MOST_ROWS = 2_000  # Longer tables make a browser slow, and nobody reads them on a page.
_DOTS_PER_INCH = 200  # Twice the size shown, so sharp in print and on dense screens.


def report(
    *results: Result,
    path: FilePath,
    title: str = "pyrheum report",
    tables: Mapping[str, pd.DataFrame] | None = None,
) -> None:
    """Write the notes, tables, figures and settings of results as one HTML file.

    The page has no script and loads nothing, so it can be mailed, filed or printed.

    Parameters
    ----------
    *results
        Any of pyrheum's results, a section each.
    path : str or Path
        Any earlier file there is replaced only once the new one is whole.
    title : str
    tables : dict, optional
        More tables by caption, such as ``classes.describe(data)``.
    """
    path = output_path(path, "A report", ".html", ".htm")
    write_files({path: report_text(*results, title=title, tables=tables)})


def report_text(
    *results: Result, title: str, tables: Mapping[str, pd.DataFrame] | None = None
) -> str:
    """Return what ``report`` writes."""
    if not results and not tables:
        raise DataError("There is nothing to report. Pass one result or more.")
    for result in results:
        if not isinstance(result, Result):
            raise DataError(
                f"A report shows pyrheum's results, not a {type(result).__name__}. "
                "Name the file with path=, and give DataFrames as tables={'caption': table}."
            )
    parts = dict.fromkeys(part for result in results for part in result.parts())
    sections = [_section(part) for part in parts]
    shown: set[str] = set()
    for section in sections:  # A validation and its calibration, say, draw the same figure.
        section["figures"] = [each for each in section["figures"] if each["png"] not in shown]
        shown.update(each["png"] for each in section["figures"])
    for caption, table in (tables or {}).items():
        sections.append({"headline": caption, "tables": [_table("", pd.DataFrame(table))]})
    return render("report.html", title=title, sections=sections, version=version("pyrheum"))


def _section(result: Result) -> dict[str, Any]:
    return {
        "headline": result.headline(),
        "notes": result.notes(),
        "tables": [_table(caption, table) for caption, table in result.tables().items()],
        "figures": [_figure(plot, result) for plot in result.plots().values()],
        "settings": {name: value for name, value in result.settings.items() if value is not None},
    }


def _table(caption: str, table: pd.DataFrame) -> dict[str, Any]:
    if len(table) > _MOST_ROWS:
        caption += f" (the first {_MOST_ROWS:,} of {len(table):,} rows)"
    if any(table.index.names) or not pd.api.types.is_integer_dtype(table.index):
        table = table.reset_index(allow_duplicates=True)
    return {
        "caption": caption,
        "columns": list(table.columns),
        "numeric": [pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes],
        "rows": DisplayTable.of("", table, {}, most_rows=_MOST_ROWS).rows,
    }


def _figure(plot: Plot, result: Result) -> dict[str, Any]:
    from matplotlib.figure import Figure

    figure, image = Figure(), BytesIO()
    plot.on(figure, result)
    figure.savefig(image, format="png", dpi=_DOTS_PER_INCH, metadata={"Software": None})
    png, width = b64encode(image.getvalue()).decode(), round(100 * figure.get_figwidth())
    return {"caption": plot.caption, "png": png, "width": width}
