"""``read_table``: one call for every kind of file."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

import pandas as pd

from pyrheum.core.arguments import listed, one_of, whole_number
from pyrheum.core.errors import DataError
from pyrheum.io.delimited import read_delimited
from pyrheum.io.r_files import read_r
from pyrheum.io.readstat_files import READSTAT_FORMATS, read_readstat
from pyrheum.io.request import Request
from pyrheum.io.workbook import read_workbook
from pyrheum.io.writing import FilePath

_MOST_BYTES = 2 * 10**9
_READERS: dict[str, Callable[[Request], pd.DataFrame]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".rds", ".rdata", ".rda"], read_r),
    **dict.fromkeys(READSTAT_FORMATS, read_readstat),
}


def read_table(
    path: FilePath,
    *,
    id: str | None = None,
    encoding: str | None = None,
    table: str | None = None,
    text: str | Iterable[str] = (),
    missing: str | float | Iterable[str | float] = (),
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    day_first: bool | None = None,
    swapped_dates: bool | None = None,
    latest_year: int | None = None,
    header_line: int | None = None,
    skip_lines: int | Iterable[int] = (),
    names: Iterable[str] | None = None,
    expected: str | Iterable[str] = (),
    fill: bool = False,
    value_labels: bool = True,
) -> pd.DataFrame:
    """Read a table from a file of up to 2 GB, as people save or type it.

    Text files need nothing more. Excel, SAS, SPSS, Stata and R files, known by their extensions,
    need the ``io`` extra. What could be read in two ways is refused, with its line, column and
    value and the option that settles it. R's counterparts are ``read.csv``, ``read.csv2``,
    ``readRDS`` and the readxl and haven packages.

    Parameters
    ----------
    path : str or Path
        A file on this machine.
    id : str, optional
        A column to keep as text, as written but for spaces around it. It stays a column.
    encoding : str, optional
        By default UTF-8, with or without a byte-order mark, or what a binary file declares.
    table : str, optional
        The sheet of a workbook or the data frame of an R file, if it has several.
    text : list of str
        More columns to keep as ``id`` is kept.
    missing : list of str or numbers
        Values that mean missing, such as -99 or "9999-12-31". An empty cell always does, and in
        text files and workbooks so do "NA", "N/A", "NaN", "NULL" and ".".
    sep : str, optional
        The character between cells. By default a comma, semicolon, tab, bar or space is found.
    decimal : {".", ","}, optional
        The decimal mark; the other one then sets thousands apart.
    day_first : bool, optional
        Whether 03/04/2026 is in April.
    swapped_dates : bool, optional
        Whether a spreadsheet exchanged the day and month of the dates that it converted, in a
        column where it left those past the 12th as text.
    latest_year : int, optional
        Two-digit years fall in the hundred years that end with this one.
    header_line : int, optional
        The line of the column names, counted from 1; 0 if there is none.
    skip_lines : list of int
        Lines to leave out, such as units or totals, counted from 1.
    names : list of str, optional
        Names for all the columns, in place of the file's.
    expected : list of str
        Names to give columns that differ from them only in letter case, as ``id`` and ``text`` do.
    fill : bool
        Whether a short line lacks only its last cells, which are then missing.
    value_labels : bool
        Whether a column with a label for every code becomes a Categorical of the labels.

    Returns
    -------
    DataFrame
        Whole numbers are int64, or float64 if any is missing. Spellings of a label that differ in
        case or spaces become the most frequent one. Digits with leading zeros, or more than 15 of
        them, stay text.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "visits.csv")
    ...     _ = path.write_text("Clinic export\\n\\nid;crp;smoker\\n007;3,5;Yes\\n008;.;yes \\n")
    ...     rh.read_table(path)
        id  crp smoker
    0  007  3.5    Yes
    1  008  NaN    Yes
    """
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"path must be the name of a file, not a {type(path).__name__}.")
    one_of("decimal", decimal, [".", ",", None])
    one_of("day_first", day_first, [True, False, None])
    one_of("swapped_dates", swapped_dates, [True, False, None])
    if sep is not None and (not isinstance(sep, str) or len(sep) != 1 or sep in '"\r\n'):
        raise DataError(f"sep must be one character, such as ';' or '\\t', not {sep!r}.")
    if latest_year is not None:
        latest_year = whole_number("latest_year", latest_year, least=1900, most=2200)
    if header_line is not None:
        header_line = whole_number("header_line", header_line, least=0)
    path = Path(os.path.expanduser(path))
    reader = _READERS.get(path.suffix.lower(), read_delimited)
    if table is not None and reader not in (read_workbook, read_r):
        raise DataError(f"{path} can hold only one table, so leave out table={table!r}.")
    request = Request(
        path=path,
        id=id,
        encoding=encoding,
        table=table,
        text=frozenset(listed(text)),
        missing=frozenset(str(value).strip() for value in listed(missing)),
        sep=sep,
        decimal=decimal,
        day_first=day_first,
        swapped_dates=swapped_dates,
        latest_year=latest_year,
        header_line=header_line,
        skip_lines=frozenset(whole_number("skip_lines", line) for line in listed(skip_lines)),
        names=None if names is None else tuple(map(str, listed(names))),
        expected=tuple(
            name for name in [id, *listed(text), *listed(expected)] if isinstance(name, str)
        ),
        fill=fill,
        value_labels=value_labels,
        line_word="row" if reader is read_workbook else "line",
    )
    try:
        if (size := path.stat().st_size) > _MOST_BYTES:
            problem = f"it is {size / 1e9:.2f} GB, and the most that can be read is 2 GB"
            raise request.fault(problem, "Export only the rows and columns that you need")
        return reader(request)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error
