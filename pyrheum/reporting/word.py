"""A manuscript as a Word document, in Word's own styles, so that a journal's template takes it."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from io import BytesIO
from typing import Any

from docx import Document
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, RGBColor

from pyrheum.core.account import Answer
from pyrheum.core.display import DisplayTable
from pyrheum.reporting.manuscript import Manuscript, Section
from pyrheum.reporting.pictures import Picture
from pyrheum.reporting.word_tables import blocks, least_width, signed, storable, table_element

# In inches: A4, with room for text that US Letter also has.
_SHORT_SIDE, _LONG_SIDE, _MARGIN = 8.27, 11.69, 0.9
_UPRIGHT, _SIDEWAYS = _SHORT_SIDE - 2 * _MARGIN, _LONG_SIDE - 2 * _MARGIN
_TALLEST_PICTURE = 8.4
# Each style's size, whether it is bold, and the points above and below it.
_STYLES = {
    "Normal": (10.5, False, 0, 6),
    "Title": (16, True, 0, 10),
    "Heading 1": (12.5, True, 18, 6),
    "Heading 2": (11, True, 12, 4),
    "Caption": (9.5, False, 8, 4),
    "Conclusion": (11.5, True, 6, 6),
    "Figure": (10.5, False, 12, 0),
    "Table Text": (8.5, False, 1.5, 1.5),
    "Table Key": (8.5, False, 3, 8),
    "Bibliography": (9, False, 0, 2),
}


def word_file(report: Manuscript) -> bytes:
    """Return the bytes of a .docx file."""
    writer = _WordWriter(report)
    writer.paragraph(report.title, "Title")
    for position, (answer, section) in enumerate(report.findings):
        writer.answer(answer, f" (Section {section.number})" if position else "")
    if report.main_picture:
        writer.picture(report.main_picture)
    for section in report.sections:
        writer.section(section)
    writer.methods()
    if report.long_tables:
        writer.heading = "Long tables"
        for table, section in report.long_tables:
            writer.table(replace(table, caption=table.caption + section.source), report.name(table))
    file = BytesIO()
    writer.document.save(file)
    return file.getvalue()


class _WordWriter:
    """Adds to a document, turning the page sideways for as long as tables need it."""

    def __init__(self, report: Manuscript) -> None:
        self.report, self.document = report, _blank(report.title)
        self.heading = ""  # It waits for what it heads, so that the two share a page.

    def paragraph(self, text: str, style: str = "Normal", *, sideways: bool = False) -> Any:
        page = self.document.sections[-1]
        if sideways != (page.orientation == WD_ORIENT.LANDSCAPE):
            _set_page(self.document.add_section(), sideways)
        if self.heading:
            self.document.add_paragraph(storable(self.heading), "Heading 1")
            self.heading = ""
        return self.document.add_paragraph(storable(text), style)

    def answer(self, answer: Answer, place: str = "") -> None:
        if answer.conclusion:
            self.paragraph(signed(answer.conclusion) + place, "Conclusion")
        for caution in answer.cautions:
            paragraph = self.paragraph("")
            paragraph.add_run("Caution. ", "Strong")
            paragraph.add_run(storable(signed(caution)))
        for detail in answer.details:
            self.paragraph(signed(detail), "List Bullet")

    def section(self, section: Section) -> None:
        self.heading = section.title
        self.answer(section.answer)
        for table in section.tables:
            self.table(table, self.report.name(table))
        for note in section.notes:
            self.paragraph(note)
        for picture in section.pictures:
            self.picture(picture)
        if section.long_tables:
            names = (f"{self.report.name(x)}, {x.caption}." for x in section.long_tables)
            self.paragraph(f"At the end: {' '.join(names)}")

    def methods(self) -> None:
        methods, self.heading = self.report.methods, "Methods"
        for paragraph in methods.paragraphs:
            self.paragraph(paragraph)
        if methods.references:
            self.paragraph("References", "Heading 2")
        for number, reference in enumerate(methods.references, 1):
            self.paragraph(f"{number}. {reference}", "Bibliography")
        for checklist in self.report.checklists:
            mark = methods.citation(checklist.source)
            self.paragraph(f"{checklist.name} checklist {mark}", "Heading 2")
            self.paragraph(checklist.summary).paragraph_format.keep_with_next = True
            self._rows(checklist.table, _UPRIGHT)

    def table(self, table: DisplayTable, name: str) -> None:
        sideways = least_width(table) > _UPRIGHT
        room = _SIDEWAYS if sideways else _UPRIGHT
        for position, block in enumerate(blocks(table, room)):
            paragraph = self.paragraph("", "Caption", sideways=sideways)
            paragraph.paragraph_format.keep_with_next = True
            if position:
                paragraph.add_run(f"{name}, further columns.", "Strong")
            else:
                _caption(paragraph, name, table.caption)
            self._rows(block, room)

    def picture(self, picture: Picture) -> None:
        scale = min(1, _UPRIGHT / picture.width, _TALLEST_PICTURE / picture.height)
        paragraph = self.paragraph("", "Figure")
        paragraph.paragraph_format.keep_with_next = True
        image = BytesIO(picture.pngs["print"])
        shape = paragraph.add_run().add_picture(image, Inches(scale * picture.width))
        shape._inline.docPr.set("descr", storable(picture.caption))
        _caption(self.paragraph("", "Caption"), self.report.name(picture), picture.caption)

    def _rows(self, table: DisplayTable, room: float) -> None:
        # Word needs a paragraph after a table, whether or not there is a key.
        key = self.document.add_paragraph(storable(" ".join(table.key)), "Table Key")
        key._p.addprevious(table_element(table, room))


def _blank(title: str) -> Any:
    document = Document()
    _bring_up_to_date(document)
    about, now = document.core_properties, datetime.now(UTC)
    about.title, about.author, about.comments = storable(title)[:255], "", ""
    about.created = about.modified = now
    styles = document.styles
    for name, (size, bold, above, below) in _STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        font, spacing = styles[name].font, styles[name].paragraph_format
        styles[name].element.get_or_add_rPr()._remove_rFonts()  # The theme's would win.
        font.name, font.size, font.bold, font.color.rgb = "Arial", Pt(size), bold, RGBColor(0, 0, 0)
        spacing.space_before, spacing.space_after = Pt(above), Pt(below)
        spacing.line_spacing = 1.15 if name == "Normal" else 1
    _set_page(document.sections[0], sideways=False)
    footer = document.sections[0].footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    _field(footer, "PAGE", "1")
    return document


def _bring_up_to_date(document: Any) -> None:
    """Mend python-docx's template, which Word would open in its compatibility mode.

    It also has a second set of styles, which would differ from ours, and another page's thumbnail.
    """
    settings = document.settings.element
    (mode,) = settings.xpath("w:compat/w:compatSetting[@w:name='compatibilityMode']")
    mode.set(qn("w:val"), "15")
    settings.remove(settings.find(qn("w:zoom")))  # It lacks a size that the schema requires.
    for relations in document.part.rels, document.part.package.rels:
        for key, relation in list(relations.items()):
            if relation.reltype.endswith(("/stylesWithEffects", "/thumbnail")):
                del relations[key]


def _set_page(page: Any, sideways: bool) -> None:
    sides = (_LONG_SIDE, _SHORT_SIDE) if sideways else (_SHORT_SIDE, _LONG_SIDE)
    page.orientation = WD_ORIENT.LANDSCAPE if sideways else WD_ORIENT.PORTRAIT
    page.page_width, page.page_height = map(Inches, sides)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Inches(_MARGIN)


def _caption(paragraph: Any, name: str, caption: str) -> None:
    """Write the number as a field, which Word renumbers when the author moves or adds things."""
    word, number = re.split(r"(?=\d)", name, maxsplit=1)
    paragraph.add_run(word, "Strong")
    _field(paragraph, f"SEQ {word.replace(' ', '')} \\* ARABIC", number, "Strong")
    paragraph.add_run(". ", "Strong")
    paragraph.add_run(storable(caption))


def _field(paragraph: Any, instruction: str, text: str, style: str | None = None) -> None:
    field = OxmlElement("w:fldSimple", {qn("w:instr"): instruction})
    field.append(paragraph.add_run(text, style)._r)
    paragraph._p.append(field)
