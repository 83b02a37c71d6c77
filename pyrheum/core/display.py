"""A result's table as a reader sees it: text cells under headings in words, with a key."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from html import escape
from itertools import zip_longest
from math import floor, log10
from textwrap import wrap
from typing import Any, Self

import numpy as np
import pandas as pd

from pyrheum.core.headings import Heading, ratio_text
from pyrheum.core.prose import interval_name, number_text

_HEADING_WIDTH = 12  # In a terminal, a longer heading over narrow cells takes more lines.
_NARROW, _MOST_DECIMALS = 0.01, 6
_NO_BREAK = "\N{NO-BREAK SPACE}"
_DECIMAL = re.compile(r"-?[\d,]+\.\d+")  # Not "<0.001", "4.1e-05" or "0.5%".
_TWO_PLACES = re.compile(r"\d+\.\d\d")
_LIMITS = ("_low", "_high")


@dataclass(frozen=True)
class DisplayTable:
    """A table of text. ``n_rows`` counts those left off too, and ``marked`` are the chosen."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    marked: list[bool]
    key: list[str]
    n_rows: int

    @classmethod
    def of(
        cls,
        caption: str,
        table: pd.DataFrame,
        headings: Mapping[str, Heading],
        *,
        level: float = 0.95,
        most_rows: int,
    ) -> Self:
        """Write a table out.

        A column that ``headings`` lacks, such as a class's, keeps its name. ``x_low`` and
        ``x_high`` join ``x``, as ``conf_low`` and ``conf_high`` join ``estimate``. A column of
        truth values called ``chosen`` marks its rows.
        """
        n_rows, table = len(table), table.head(most_rows)
        if n_rows > most_rows:
            caption += f" (the first {most_rows:,} of {n_rows:,} rows)"
        marked = [False] * len(table)
        if headings and "chosen" in table and pd.api.types.is_bool_dtype(table["chosen"]):
            marked, table = table["chosen"].tolist(), table.drop(columns="chosen")
        limits = {name: _limits_of(name, table) for name in table if name in headings}
        absorbed = {end for ends in limits.values() for end in ends}
        header, columns, numeric, key = [], [], [], {}
        for name, column in table.items():
            if name in absorbed:
                continue
            heading = headings.get(name) or Heading(_name_text(name))
            words, ends = heading.words, [table[end] for end in limits.get(name, ())]
            if heading.meaning:
                key[words] = heading.meaning
            if ends:
                words += f" ({interval_name(level)})"
                key["CI"] = "confidence interval"
            header.append(words)
            columns.append(_cells(column, ends, heading))
            numeric.append(_is_numeric(column))
        rows = [list(row) for row in zip(*columns, strict=True)]
        meanings = [f"{words}: {meaning}." for words, meaning in key.items()]
        return cls(caption, header, rows, numeric, marked, meanings, n_rows)

    def text(self) -> str:
        """Lay the table out for a terminal, without its caption and key."""
        if not self.rows:
            return "None."
        columns = []
        for words, cells in zip(self.header, zip(*self.rows, strict=True), strict=True):
            room = max(_HEADING_WIDTH, *map(len, cells))
            columns.append([*reversed(cells), *reversed(_wrapped(words, room))])
        widths = [max(map(len, column)) for column in columns]
        lines = [
            "  ".join(
                cell.rjust(width) if right else cell.ljust(width)
                for cell, width, right in zip(line, widths, self.numeric, strict=True)
            )
            for line in zip_longest(*columns, fillvalue="")
        ]
        marks = ["  <- chosen" if chosen else "" for chosen in reversed(self.marked)]
        marked = [(line + mark).rstrip() for line, mark in zip_longest(lines, marks, fillvalue="")]
        return "\n".join(reversed(marked))

    def html(self) -> str:
        """Write the table as HTML, without its caption and key. Every cell is escaped."""
        styles = [' class="number"' if numeric else "" for numeric in self.numeric]

        def cells(tag: str, texts: list[str]) -> str:
            pairs = zip(texts, styles, strict=True)
            return "".join(f"<{tag}{style}>{escape(text)}</{tag}>" for text, style in pairs)

        rows = [
            f'<tr class="chosen">{cells("td", chosen_row(row))}</tr>'
            if chosen
            else f"<tr>{cells('td', row)}</tr>"
            for row, chosen in zip(self.rows, self.marked, strict=True)
        ]
        head = f"<thead><tr>{cells('th', self.header)}</tr></thead>"
        return "\n".join(["<table>", head, "<tbody>", *rows, "</tbody></table>"])


def chosen_row(row: list[str]) -> list[str]:
    """Mark a row in words, since a colour is lost in print and to a screen reader."""
    return [f"{row[0]} (chosen)", *row[1:]]


def unbroken(heading: str) -> str:
    """Keep a short bracket, such as "(95% CI)", on one line."""
    return re.sub(r"\(.{1,12}\)", lambda match: match[0].replace(" ", _NO_BREAK), heading)


def _wrapped(heading: str, room: int) -> list[str]:
    return [
        x.replace(_NO_BREAK, " ") for x in wrap(unbroken(heading), room, break_long_words=False)
    ]


def _limits_of(name: Any, table: pd.DataFrame) -> list[str]:
    ends = [("conf" if name == "estimate" else name) + end for end in _LIMITS]
    return ends if all(end in table for end in ends) else []


def _name_text(name: Any) -> str:
    parts = name if isinstance(name, tuple) else (name,)
    return ", ".join(filter(None, map(str, parts)))


def _is_numeric(column: pd.Series) -> bool:
    """Tell numbers, and text such as "12 (4.5)" or "<0.001", from words."""
    if pd.api.types.is_numeric_dtype(column):
        return not pd.api.types.is_bool_dtype(column)
    starts = [str(cell).lstrip("<>+-")[:1] for cell in column.dropna() if str(cell)]
    return bool(starts) and all(start.isdigit() for start in starts)


def _cells(column: pd.Series, ends: list[pd.Series], heading: Heading) -> list[str]:
    written = heading.written or _writer(pd.concat([column, *ends]) if ends else column)

    def text(value: Any) -> str:
        return heading.absent if pd.isna(value) is True else written(value)

    def with_limits(*values: float) -> str:
        middle, low, high = map(text, values)
        if not (middle and low and high) or low == high == heading.absent:
            return middle
        if 0 < values[2] - values[1] < _NARROW and _DECIMAL.fullmatch(middle):
            # As a ratio for one unit of a measurement, which would print as 1.00 (1.00 to 1.00).
            needed = min(-floor(log10(values[2] - values[1])), _MOST_DECIMALS)
            if needed > len(middle.partition(".")[2]):
                middle, low, high = (number_text(value, needed) for value in values)
        # On which side of 1, and of the ratio itself, a limit lies.
        if (
            written is ratio_text
            and _TWO_PLACES.fullmatch(middle)
            and {"1.00", middle} & {low, high}
        ):
            middle, low, high = (number_text(value, 3) for value in values)
        return f"{middle} ({low} to {high})"

    return list(map(with_limits if ends else text, *(each.tolist() for each in (column, *ends))))


def _writer(column: pd.Series) -> Callable[[Any], str]:
    """Choose as many digits as a reader needs, the same down the column where that serves."""
    if not pd.api.types.is_float_dtype(column):
        return _plain_text
    values = column.to_numpy(dtype=float, na_value=np.nan)
    sizes = np.abs(values[np.isfinite(values)])
    if not (sizes % 1).any():
        return lambda value: number_text(value, 0).replace(",", "")
    places = 1 if sizes.min() >= 10 else 2 if sizes.min() >= 1 else 3
    return lambda value: f"{value:.1e}" if 0 < abs(value) < 0.001 else number_text(value, places)


def _plain_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return number_text(value) if isinstance(value, float) else str(value)
