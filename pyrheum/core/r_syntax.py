"""Names and values as R reads them, and a model as a program. A user's text always stays text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

_RESERVED = re.compile(
    r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA(_\w+_)?"
)
_ESCAPES = {"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t"}
_NUMBERS_IN_LINE = 5  # At 15 digits, so many fill a line.


@dataclass(frozen=True, kw_only=True)
class RProgram:
    """How a model predicts in R. The ``lines`` get the table ``newdata`` with its columns checked.

    A column with ``levels`` then holds one of them or NA. The last line gives the prediction.
    """

    lines: list[str]
    numbers: Sequence[str] = ()
    levels: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    others: Sequence[str] = ()  # Columns that are taken as they are.
    optional: Sequence[str] = ()  # Those that may be absent.
    about: Sequence[str] = ()  # For the opening comment.
    options: str = ""  # Further arguments of the function.
    helpers: Sequence[Path] = ()  # Files of the R functions that the lines call.
    objects: Mapping[str, str] = field(default_factory=dict)  # What they use, by name.
    is_one_object: bool = False  # Whether R's ``predict`` of that object does all that they do.


def r_name(name: str) -> str:
    """Write a column's name, between backticks if R needs them."""
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9._]*", name) and not _RESERVED.fullmatch(name):
        return name
    return _quoted(name, "`")


def r_value(value: Any, *, exact: bool = False) -> str:
    """Write a text, a number to 15 digits, true or false, or a list of them.

    A threshold must be ``exact``, or a value that equals it could fall on the other side.
    """
    if isinstance(value, str):
        return _quoted(value, '"')
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    if np.ndim(value):
        return f"c({', '.join(r_value(each, exact=exact) for each in value)})"
    text = repr(float(value)).removesuffix(".0") if exact else f"{value:.15g}"
    return text.replace("inf", "Inf").replace("nan", "NaN")


def r_call(function: str, arguments: Iterable[str] | Mapping[str, str]) -> str:
    """Write a call with an argument to a line. Those of a dict are named."""
    if isinstance(arguments, Mapping):
        arguments = [f"{r_name(name)} = {value}" for name, value in arguments.items()]
    inside = ",\n".join(arguments)
    return f"{function}(\n{indented(inside)}\n)" if inside else f"{function}()"


def r_vector(values: Any, *, exact: bool = False) -> str:
    """Write numbers, over several lines if there are many."""
    if len(values) <= _NUMBERS_IN_LINE:
        return r_value(values, exact=exact) if len(values) else "numeric()"
    lines = [values[at : at + _NUMBERS_IN_LINE] for at in range(0, len(values), _NUMBERS_IN_LINE)]
    return r_call("c", [r_value(line, exact=exact)[2:-1] for line in lines])


def r_matrix(rows: np.ndarray) -> str:
    """Write a matrix row by row."""
    if not rows.size:
        return "matrix(0, {}, {})".format(*rows.shape)
    return r_call("rbind", map(r_vector, rows))


def r_column(name: object) -> str:
    """Write a column of ``newdata``."""
    return f"newdata[[{r_value(str(name))}]]"


def r_refusal(wrong: str, message: str) -> str:
    """Write lines that stop R if a test holds for any row."""
    return f"if (any({wrong}, na.rm = TRUE)) {{\n  stop({r_value(message)}, call. = FALSE)\n}}"


def r_comment(text: str) -> str:
    """Write a comment on one line, so that no name or label can end it."""
    return "# " + "".join(x if x.isprintable() else "?" for x in " ".join(text.split()))


def indented(code: str) -> str:
    """Move code one step in. No text in it spans lines, since quoting escapes their ends."""
    return "\n".join(f"  {line}" if line else "" for line in code.split("\n"))


def _quoted(text: str, mark: str) -> str:
    def written(letter: str) -> str:
        if letter == mark or letter in _ESCAPES:
            return _ESCAPES.get(letter, f"\\{mark}")
        if letter.isprintable():
            return letter
        if letter == "\0" or "\ud800" <= letter <= "\udfff":  # R's text can hold neither.
            return "?"
        if mark == "`":  # Between backticks, R takes only bytes.
            return "".join(f"\\x{byte:02x}" for byte in letter.encode())
        return f"\\U{ord(letter):08x}"

    return mark + "".join(map(written, text)) + mark
