"""``rh.report``: results as a web page or a Word document."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from pyrheum.core.arguments import listed
from pyrheum.core.errors import DataError
from pyrheum.core.extras import import_extra
from pyrheum.core.result import Result
from pyrheum.io.writing import FilePath, output_path, write_files
from pyrheum.reporting.manuscript import Manuscript
from pyrheum.reporting.pages import render
from pyrheum.reporting.pictures import Medium


def report(
    *results: Result,
    path: FilePath,
    title: str = "pyrheum report",
    tables: Mapping[str, pd.DataFrame] | None = None,
    supplement: Result | Iterable[Result] = (),
) -> None:
    """Write results as one web page or Word document, with the answer first.

    The answer is followed by the main figure, each result's evidence, a methods paragraph with
    its references, any TRIPOD+AI or GRoLTS checklist, and the long tables. The page has no script
    and loads nothing, so it can be mailed, filed or printed.

    Parameters
    ----------
    *results
        Any of pyrheum's results, a section each. The first that draws a conclusion leads.
    path : str or Path
        A name that ends in .docx gives Word, which needs the ``docx`` extra; any other, HTML.
        An earlier file there is replaced only once the new one is whole.
    title : str
    tables : dict, optional
        Your own tables by caption, such as ``classes.describe(data)``.
    supplement : result or list of results, optional
        More sections, whose conclusions stay off the first page: a sensitivity analysis, say.
    """
    path = output_path(path, "A report", ".html", ".htm", ".docx")
    write_files(report_files([path], *results, title=title, tables=tables, supplement=supplement))


def require_word() -> None:
    """Refuse, before long work, to write Word without its library."""
    import_extra("docx", extra="docx", purpose="Writing a Word document")


def report_files(
    paths: Sequence[Path],
    *results: Result,
    title: str,
    tables: Mapping[str, pd.DataFrame] | None = None,
    supplement: Result | Iterable[Result] = (),
) -> dict[Path, str | bytes]:
    """Return what ``report`` writes to files of these names, any page before any for Word."""
    supplement = listed(supplement)
    if not results and not tables:
        raise DataError("There is nothing to report. Pass one result or more.")
    for result in [*results, *supplement]:
        if not isinstance(result, Result):
            raise DataError(
                f"A report shows pyrheum's results, not a {type(result).__name__}. "
                "Name the file with path=, and give DataFrames as tables={'caption': table}."
            )
    if not isinstance(tables, Mapping | None):
        raise DataError("tables must be a dict by caption, as in tables={'Doses': table}.")
    media: list[Medium] = ["print" if x.suffix.lower() == ".docx" else "screen" for x in paths]
    if "print" in media:
        require_word()
    manuscript = Manuscript.of(str(title), results, supplement, tables or {}, media=media)
    return {path: _written(manuscript, medium) for path, medium in zip(paths, media, strict=True)}


def _written(manuscript: Manuscript, medium: Medium) -> str | bytes:
    if medium == "screen":
        return render("report.html", report=manuscript)
    from pyrheum.reporting.word import word_file

    return word_file(manuscript)
