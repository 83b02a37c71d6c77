"""What a report says, and in what order, whatever its format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from pyrheum.core.account import Answer, Topic
from pyrheum.core.codebook import Codebook, level_key
from pyrheum.core.display import DisplayTable
from pyrheum.core.result import Result
from pyrheum.data.declarations import codebook_of
from pyrheum.reporting.checklists import Checklist, checklists
from pyrheum.reporting.methods_paragraph import Methods
from pyrheum.reporting.pictures import Medium, Painter, Picture

_MOST_ROWS = 2_000  # Longer tables make a browser slow, and nobody reads them on a page.
# Longer tables go to the end. A section's first is its main evidence, and may be a whole Table 1.
_LONG, _LONG_FIRST = 20, 100


@dataclass
class Section:
    """One result's evidence. ``long_tables`` stand at the end of the report."""

    number: int
    heading: str
    answer: Answer = field(default_factory=lambda: Answer(""))
    notes: list[str] = field(default_factory=list)
    tables: list[DisplayTable] = field(default_factory=list)
    long_tables: list[DisplayTable] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    supplementary: bool = False

    @property
    def title(self) -> str:
        kind = " (supplementary)" if self.supplementary else ""
        return f"Section {self.number}{kind}: {self.heading}"

    @property
    def source(self) -> str:
        """What follows the caption of one of its long tables, which may share that with another."""
        return f", from section {self.number}"


@dataclass
class Manuscript:
    """A report's content. ``findings`` are the answers of the first page, with their sections."""

    title: str
    findings: list[tuple[Answer, Section]]
    main_picture: Picture | None
    sections: list[Section]
    methods: Methods
    checklists: list[Checklist]

    @classmethod
    def of(
        cls,
        title: str,
        results: Sequence[Result],
        supplement: Sequence[Result],
        tables: Mapping[str, Any],
        *,
        media: Sequence[Medium],
    ) -> Self:
        """Arrange the results so that no table or figure stands twice."""
        main = _parts(results)
        parts, painter = _parts([*results, *supplement]), Painter(media)
        sections = [
            Section(n, part.headline(), supplementary=part not in main)
            for n, part in enumerate(parts, 1)
        ]
        findings = _findings(dict(zip(parts, sections, strict=True)))
        topics: dict[Topic, list[int]] = {}
        shown: list[DisplayTable] = []
        for part, section in zip(parts, sections, strict=True):
            new = [x for x in part.displayed(_MOST_ROWS) if x.rows and x not in shown]
            shown += new
            _place(new, section)
            section.pictures = list(painter.new_pictures(part))
            for topic in part.topics():
                topics.setdefault(topic, []).append(section.number)
        if tables:
            sections.append(_own_tables(len(sections) + 1, tables, parts))
        lists = checklists(topics)
        methods = Methods.of(
            [step for part in main for step in part.methods()],
            [step for part in parts[len(main) :] for step in part.methods()],
            [each.source for each in lists],
        )
        return cls(title, findings, _take_main_picture(findings), sections, methods, lists)

    @property
    def long_tables(self) -> list[tuple[DisplayTable, Section]]:
        return [(table, section) for section in self.sections for table in section.long_tables]

    def name(self, exhibit: DisplayTable | Picture) -> str:
        """Number a table or a figure by its place: "Figure 2", or "Table S1" for a long one."""
        pictures = [self.main_picture] if self.main_picture else []
        series: dict[str, list[Any]] = {
            "Figure ": pictures + [x for section in self.sections for x in section.pictures],
            "Table ": [table for section in self.sections for table in section.tables],
            "Table S": [table for table, _ in self.long_tables],
        }
        return next(
            f"{word}{number}"
            for word, exhibits in series.items()
            for number, each in enumerate(exhibits, 1)
            if each is exhibit
        )


def _parts(results: Sequence[Result]) -> list[Result]:
    return list(dict.fromkeys(part for result in results for part in result.parts()))


def _findings(sections: dict[Result, Section]) -> list[tuple[Answer, Section]]:
    """Return the first page's answers, and leave the rest of each, and its notes, in its section.

    A consensus does not repeat its classes' sentences. Unrelated results may well say the same.
    """
    found: list[tuple[Answer, Section]] = []
    said: dict[Result, Answer] = {}
    for part, section in sections.items():
        kin = [each for each in part.parts() if each in said]
        known = {section.heading, *(x for each in kin for x in said[each].sentences())}
        said[part] = part.answer()
        answer, spoken = _without(said[part], known), {*known, *said[part].sentences()}
        section.notes = [note for note in dict.fromkeys(part.notes()) if note not in spoken]
        if section.supplementary:
            section.answer = answer
        elif found and not answer.conclusion and any(sections[x] is found[0][1] for x in kin):
            lead, place = found[0]
            cautions, details = [*lead.cautions, *answer.cautions], [*lead.details, *answer.details]
            found[0] = Answer(lead.conclusion, cautions, details), place
        elif answer.conclusion and not found:
            found.append((answer, section))
        else:  # Only the leading answer has room for its details.
            section.answer = Answer(answer.conclusion, details=answer.details)
            if answer.conclusion or answer.cautions:
                found.append(
                    (Answer(answer.conclusion or section.heading, answer.cautions), section)
                )
    return found


def _without(answer: Answer, known: set[str]) -> Answer:
    return Answer(
        "" if answer.conclusion in known else answer.conclusion,
        [caution for caution in answer.cautions if caution not in known],
        [detail for detail in answer.details if detail not in known],
    )


def _place(tables: list[DisplayTable], section: Section) -> None:
    for position, table in enumerate(tables):
        long = table.n_rows > (_LONG if position else _LONG_FIRST)
        (section.long_tables if long else section.tables).append(table)


def _take_main_picture(findings: list[tuple[Answer, Section]]) -> Picture | None:
    for _, section in findings:
        if section.pictures:
            return section.pictures.pop(0)
    return None


def _own_tables(number: int, tables: Mapping[str, Any], parts: list[Result]) -> Section:
    codebook, section = Codebook(), Section(number, "Further tables")
    for part in parts:
        codebook |= part.codebook
    shown = [
        DisplayTable.of(str(caption), _labelled(table, codebook), {}, most_rows=_MOST_ROWS)
        for caption, table in tables.items()
    ]
    _place(shown, section)
    return section


def _labelled(given: Any, codebook: Codebook) -> pd.DataFrame:
    """Show the row labels, unless they only count the rows, and the variables by their labels."""
    table, codebook = pd.DataFrame(given), codebook | codebook_of(given)
    if str(across := table.columns.name) in codebook.levels:  # As from crosstab.
        words = [f"{codebook.variable(across)}: {codebook.level(across, x)}" for x in table]
        table = table.set_axis(words, axis=1)
    if any(table.index.names) or not table.index.equals(pd.RangeIndex(len(table))):
        names = ["" if name is None else name for name in table.index.names]
        table = table.rename_axis(names).reset_index(allow_duplicates=True)

    def label(cell: Any) -> Any:
        return codebook.variable(cell) if isinstance(cell, str) else cell

    table = table.copy()
    for position, (heading, column) in enumerate(list(table.items())):
        name = heading[0] if isinstance(heading, tuple) and set(heading[1:]) <= {""} else heading
        # A column of a variable's means or counts has its name too, but not its levels.
        levels = codebook.levels.get(str(name), {})
        if levels and all(level_key(x) in levels or isinstance(x, str) for x in column.dropna()):
            cells = [x if pd.isna(x) else codebook.level(name, x) for x in column]
            table.isetitem(position, cells)
        elif column.dtype.kind == "O":
            table.isetitem(position, [label(cell) for cell in column])
    return table.rename(columns=label)
