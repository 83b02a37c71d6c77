"""Word's tables, ruled as journals rule them and fitted to the page.

They are written as XML, since python-docx takes seconds over a few thousand cells.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

import numpy as np
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from pyrheum.core.display import DisplayTable, chosen_row, unbroken

# In inches, at the tables' 8.5 points.
_DIGIT, _PADDING, _NARROWEST_WORDS, _WIDEST_WORDS = 0.066, 0.14, 1.0, 1.5
_BOLD = 1.08  # How much wider bold type is.
_TWIPS = 1440
_KEPT_WHOLE = 25  # Rows. A table this short moves to the next page rather than break.
_NUMBERS_BREAK = r" (?=[(\[])|(?<=[a-z]) (?=[a-z])"  # Before a bracket, or between two words.
_RULE = 'w:val="single" w:sz="6" w:space="0" w:color="000000"'


def storable(text: str) -> str:
    """Replace the control characters that XML cannot hold."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)


def signed(text: str) -> str:
    """Give negative numbers a true minus, since a line may end after a hyphen."""
    return re.sub(r"(?<![^\s(\[])-(?=\d)", "\N{MINUS SIGN}", text)


def least_width(table: DisplayTable) -> float:
    """Return the inches that a table needs if its cells wrap."""
    return sum(width.least for width in _widths(table))


def blocks(table: DisplayTable, room: float) -> Iterator[DisplayTable]:
    """Cut a table that is too wide into several, each with the first column."""
    widths = [width.neat for width in _widths(table)]
    if least_width(table) <= room:
        yield table
        return
    columns = [0]
    for column in range(1, len(widths)):
        if len(columns) > 1 and sum(widths[at] for at in [*columns, column]) > room:
            yield replace(_among(table, columns), key=[])
            columns = [0]
        columns.append(column)
    yield _among(table, columns)


def table_element(table: DisplayTable, room: float) -> Any:
    """Return a table whose header repeats on every page.

    Its widths are not fixed, so that in a larger type Word widens a column and breaks no number.
    """
    if not table.header:
        table = replace(table, header=["None."], numeric=[False])
    widths = [round(_TWIPS * width) for width in _fitted(_widths(table), room)]

    def row_xml(cells: list[str], *, header: bool = False, chosen: bool = False) -> str:
        look = f"<w:tcBorders><w:bottom {_RULE}/></w:tcBorders>" if header else ""
        look += '<w:shd w:val="clear" w:color="auto" w:fill="DCEDF8"/>' if chosen else ""
        look += '<w:vAlign w:val="bottom"/>' if header else ""
        keep = "<w:keepNext/>" if header or len(table.rows) <= _KEPT_WHOLE else ""
        bold = "<w:rPr><w:b/></w:rPr>" if header or chosen else ""
        inside = "".join(
            f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{look}</w:tcPr><w:p><w:pPr>'
            f'<w:pStyle w:val="TableText"/>{keep}<w:jc w:val="{"right" if numeric else "left"}"/>'
            f'</w:pPr><w:r>{bold}<w:t xml:space="preserve">{escape(storable(cell))}</w:t></w:r>'
            "</w:p></w:tc>"
            for cell, width, numeric in zip(cells, widths, table.numeric, strict=True)
        )
        repeated = "<w:tblHeader/>" if header else ""
        return f"<w:tr><w:trPr><w:cantSplit/>{repeated}</w:trPr>{inside}</w:tr>"

    rows = [row_xml(list(map(unbroken, table.header)), header=True)]
    rows += [row_xml(row, chosen=x) for row, x in zip(_rows(table), table.marked, strict=True)]
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    sides = "".join(
        f'<w:{side} w:w="{round(_TWIPS * _PADDING / 2.4)}" w:type="dxa"/>'
        for side in ("left", "right")
    )
    return parse_xml(
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders>"
        f"<w:tblCellMar>{sides}</w:tblCellMar></w:tblPr>"
        f"<w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )


def _rows(table: DisplayTable) -> list[list[str]]:
    rows = [
        [
            signed(cell) if numeric else cell
            for cell, numeric in zip(row, table.numeric, strict=True)
        ]
        for row in table.rows
    ]
    return [chosen_row(row) if x else row for row, x in zip(rows, table.marked, strict=True)]


class _Width(NamedTuple):
    """A column's inches: the least, and those in which no number wraps, or nothing."""

    least: float
    neat: float
    whole: float


def _widths(table: DisplayTable) -> list[_Width]:
    found, rows = [], _rows(table)
    for at, (heading, numeric) in enumerate(zip(table.header, table.numeric, strict=True)):
        cells = {row[at] for row in rows}
        longest = max(map(_inches, cells), default=0.0)
        pieces = {x for cell in cells for x in re.split(_NUMBERS_BREAK if numeric else " ", cell)}
        pieces.update(unbroken(heading).split(" "))
        least = min(_BOLD * max(map(_inches, pieces)), _WIDEST_WORDS)
        least = least if numeric else max(least, min(longest, _NARROWEST_WORDS))
        neat = max(least, longest if numeric and longest < 2 else min(longest, _WIDEST_WORDS))
        whole = max(neat, _BOLD * longest, _BOLD * _inches(heading))
        found.append(_Width(*(_PADDING + inches for inches in (least, neat, whole))))
    return found


def _inches(text: str) -> float:
    """Guess a text's width in Arial."""
    narrow = sum(map(text.count, " .,:;()[]-/ijltfr"))
    wide = sum(letter.isupper() or letter in "%mw" for letter in text)
    return _DIGIT * (len(text) - 0.45 * narrow + 0.45 * wide)


def _fitted(widths: list[_Width], room: float) -> list[float]:
    """Share what room is left, first among the numbers that would wrap and then among the words."""
    least, neat, whole = np.transpose(widths)
    low, high = (least, neat) if neat.sum() > room else (neat, whole)
    share = np.interp(room, [low.sum(), high.sum()], [0, 1])
    return list(low + share * (high - low))


def _among(table: DisplayTable, columns: list[int]) -> DisplayTable:
    return replace(
        table,
        header=[table.header[at] for at in columns],
        rows=[[row[at] for at in columns] for row in table.rows],
        numeric=[table.numeric[at] for at in columns],
    )
