"""Options that several commands share."""

import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

import pyrheum as rh

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

Command = Callable[..., Any]
Reader = Callable[..., Any]


def names(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str]:
    """Read an option that is repeated, or lists its values with commas."""
    return [name.strip() for value in given for name in value.split(",") if name.strip()]


def read_k(_: click.Context, __: click.Parameter, text: str | None) -> list[int]:
    counts: list[int] = []
    for part in text.split(",") if text is not None else []:
        ends = re.fullmatch(r"\s*(\d{1,3})\s*(?:[-:]\s*(\d{1,3})\s*)?", part)
        if not ends or int(ends[1]) > int(ends[2] or ends[1]):
            raise click.BadParameter(f"{text!r} is not like 3, 2-10 or 2,4,6.")
        counts += range(int(ends[1]), int(ends[2] or ends[1]) + 1)
    return counts


def list_option(flag: str, help: str, metavar: str = "COLUMNS") -> Callable[[Command], Command]:
    return click.option(flag, multiple=True, callback=names, metavar=metavar, help=help)


def _by_column(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    """Read ``column=value,value``. Several columns, with commas, may share the values."""
    found: dict[str, list[str]] = {}
    for text in given:
        columns, values = (names(context, option, (part,)) for part in text.partition("=")[::2])
        if not columns or not values:
            raise click.BadParameter(f"{text!r} is not like {option.metavar}.")
        for column in columns:
            found.setdefault(column, []).extend(values)
    return found


def _column_option(flag: str, values: str, help: str) -> Callable[[Command], Command]:
    metavar = f"COLUMNS={values}"
    return click.option(flag, multiple=True, callback=_by_column, metavar=metavar, help=help)


def _folder(_: click.Context, __: click.Parameter, path: Path) -> Path:
    from pyrheum.io.writing import output_path

    return path if path.is_dir() else output_path(path, "The folder of results")


def _word(_: click.Context, __: click.Parameter, wanted: bool) -> bool:
    if wanted:
        from pyrheum.reporting.report import require_word

        require_word()
    return wanted


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


_READING = ("encoding", "table", "missing", "decimal", "day_first", "swapped_dates", "header_line")
_reading_options = _together(
    click.option("--encoding", help="Of a text file that is not UTF-8, such as cp1252."),
    click.option("--sheet", "table", help="The sheet of a workbook, or data frame of an R file."),
    click.option("--na", "missing", multiple=True, help="Another value that means missing."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--day-first/--month-first", default=None, help="The order in 03/04/2026."),
    click.option(
        "--swapped-dates/--no-swapped-dates",
        default=None,
        help="Whether a spreadsheet exchanged some days and months.",
    ),
    click.option("--header-line", type=int, help="The line of the column names."),
)
_DECLARING = {
    "missing_code": "missing",
    "real": "real",
    "order": "order",
    "not_an_id": "independent",
}
_declaring_options = _together(
    _column_option("--missing-code", "CODES", "Means missing in these columns: crp=-99."),
    _column_option("--real", "NUMBERS", "A value, though it looks like such a code: age=99."),
    _column_option("--order", "LEVELS", "From least to most: pain=none,some,much."),
    list_option("--not-an-id", "Repeats as a patient's id would, but the rows are independent."),
    click.option("--labels", type=EXISTING_FILE, help="A table of variable, level and label."),
)


def _dictionary(path: Path, encoding: str | None) -> Any:
    """Read a table of labels. It need not have levels, which may mix numbers and text."""
    try:
        return rh.read_table(path, encoding=encoding, text=["label", "level"])
    except rh.DataError:
        return rh.read_table(path, encoding=encoding, text="label")


def input_options(command: Command) -> Command:
    """Give a command ``read``: ``rh.read_table`` and then ``rh.declare``, with the user's flags."""

    @wraps(command)
    def with_reader(*arguments: Any, labels: Path | None, **others: Any) -> Any:
        reading = {name: others.pop(name) for name in _READING}
        facts = {option: others.pop(name) for name, option in _DECLARING.items()}
        declared = [column for columns in facts.values() for column in columns]
        dictionary = _dictionary(labels, reading["encoding"]) if labels else None

        def read(file: Path, *, expected: list[Any], **options: Any) -> Any:
            table = rh.read_table(file, expected=[*declared, *expected], **reading, **options)
            return rh.declare(table, labels=dictionary, **facts) if declared or labels else table

        return command(*arguments, read=read, **others)

    return _reading_options(_declaring_options(with_reader))


run_options = _together(
    click.option(
        "--out",
        type=click.Path(file_okay=False, writable=True, path_type=Path),
        default="pyrheum-results",
        callback=_folder,
        help="The folder to write to.",
    ),
    click.option("--word", is_flag=True, callback=_word, help="Write report.docx too."),
    click.option("--seed", default=1, help="As R's set.seed."),
    click.option("--jobs", type=int, help="Cores to use.  [default: all]"),
    click.option("--check-r", is_flag=True, help="Repeat the analysis in R; fail if it disagrees."),
)
