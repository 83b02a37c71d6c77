import re
from base64 import b64decode
from dataclasses import dataclass, field
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import docx
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.layout_engine import ConstrainedLayoutEngine

import pyrheum as rh
from pyrheum.core.account import Answer, Step, Topic
from pyrheum.core.figures import Plot
from pyrheum.core.references import COX_1972, KAPLAN_1958
from pyrheum.data.declarations import codebook_of
from pyrheum.reporting.report import report_files
from tests.mixture.cohorts import simulated

HOSTILE = "<script>alert(1)</script>$x^$&amp;{{ 1 }}"


@dataclass(kw_only=True, repr=False, eq=False)
class Said(rh.Result):
    """A result that says what it is given."""

    name: str
    said: Answer | None = None
    frames: dict = field(default_factory=dict)
    steps: tuple = ()
    covered: frozenset = frozenset()

    def tidy(self):
        return pd.DataFrame()

    glance = tidy

    def headline(self):
        return self.name

    def answer(self):
        return self.said or super().answer()

    def tables(self):
        return self.frames

    def notes(self):
        return list(self.answer().cautions)

    def methods(self):
        return list(self.steps)

    def topics(self):
        return set(self.covered)

    def plots(self):
        def draw(_, ax):
            ax.set_title(self.name)

        hidden = Plot(draw, "Hidden", (3, 1), reported=False)
        return {"hidden": hidden, "shown": Plot(draw, f"Figure of {self.name}", (2, 1))}


def rows(n):
    return pd.DataFrame({"n": range(n), "p_value": 0.0001})


@pytest.fixture(params=["html", "docx"])
def text_of(request, tmp_path):
    """The report's words in their order, from either format."""

    def read(*results, **options):
        path = tmp_path / f"report.{request.param}"
        rh.report(*results, path=path, **options)
        if request.param == "html":
            markup = path.read_text("utf-8").partition("<body>")[2]
        else:
            markup = ZipFile(path).read("word/document.xml").decode()
        spaced = re.sub("</(p|td|th|h.|w:p)>", " ", markup)
        return " ".join(re.sub("<[^>]*>", "", spaced).split())

    return read


def test_the_answer_comes_first_and_long_tables_last(text_of):
    flow = Said(name="Flow")
    lead = Said(
        name="Classes",
        said=Answer("Two classes.", ["One is small."], ["The first is mild."]),
        frames={"Short": rows(3), "Lengthy": rows(21)},
    )
    other = Said(name="Model", said=Answer("No better than chance.", ["Few events."], ["AUC 0.5."]))
    aside = Said(name="Aside", said=Answer("Ten slices.", ["Not subgroups."]))
    text = text_of(flow, lead, other, supplement=aside)
    order = ["Two classes.", "One is small.", "The first is mild.", "No better than chance."]
    order += ["Few events.", "Figure 1. Figure of Classes", "Figure 2. Figure of Flow"]
    order += ["Table 1. Short", "AUC 0.5.", "Ten slices.", "Methods", "Table S1. Lengthy"]
    order += ["Lengthy, from section 2"]
    places = [text.index(words) for words in order]
    assert places == sorted(places)
    assert [text.count(x) for x in ("Two classes.", "One is small.", "Hidden")] == [1, 1, 0]


def test_a_result_that_builds_on_the_first_adds_to_its_answer(text_of):
    found = Said(name="Classes", said=Answer("Two classes.", details=["Mild."]))
    stable = Said(name="Consensus", said=Answer("Two classes.", details=["Mild.", "Stable."]))
    stable.parts = lambda: [found, stable]
    assert "Two classes. Mild. Stable. Figure 1." in text_of(found, stable)


def test_unrelated_results_that_say_the_same_keep_their_own_cautions_and_details(text_of):
    men, women = (Said(name=x, said=Answer("Yes.", ["Too few."], [f"Of {x}."])) for x in "MW")
    first_page, _, rest = text_of(men, women).partition("Figure 1.")
    assert [first_page.count(x) for x in ("Yes.", "Too few.", "Of M.", "Of W.")] == [2, 2, 1, 0]
    assert "Section 2: W Yes. Of W." in rest


def test_the_methods_set_the_supplementary_analyses_apart(text_of):
    main, aside = (Said(name=x, steps=(Step("Shared."), Step(f"{x}."))) for x in "AB")
    text = text_of(main, supplement=aside)
    assert re.search(r"Shared\. A\. The analyses used .* were as follows\. B\.$", text)


def test_the_methods_say_each_step_once_and_number_references_by_first_mention(text_of):
    curves, ratios = (
        Step("Curves.", [KAPLAN_1958]),
        Step("Both.", [COX_1972, KAPLAN_1958], ["scipy"]),
    )
    text = text_of(Said(name="A", steps=(curves,)), Said(name="B", steps=(curves, ratios)))
    software = f"pyrheum {version('pyrheum')}, with scipy {version('scipy')}, in Python 3."
    assert f"Methods Curves [1]. Both [1, 2]. The analyses used {software}" in text
    assert text.index(KAPLAN_1958) < text.index(COX_1972)
    assert "checklist" not in text


def test_a_checklist_claims_only_what_the_sections_cover(text_of):
    model = Said(name="A", covered={Topic.MODEL_BUILDING})
    text = text_of(model, Said(name="B", covered={Topic.CHARACTERISTICS}))
    # In full: 12b, 20b and 21. In part: 8a and 9b.
    assert "Of 52 items, this report covers 3 in full and 2 in part. The other 47" in text
    assert "20b Their characteristics and missing values Methods; section 2" in text
    assert "23a Performance, with intervals All" in text
    assert "GRoLTS" not in text


@pytest.mark.parametrize(("more", "n"), [(set(), 13), ({Topic.TRAJECTORIES}, 21)])
def test_grolts_asks_about_curves_only_of_trajectories(text_of, more, n):
    assert f"Of {n} items" in text_of(Said(name="A", covered={Topic.CLASSES, *more}))


def test_own_tables_keep_row_labels_that_are_whole_numbers_and_take_declared_labels(text_of):
    doses = pd.DataFrame({"crp": [1.23456, 2.5], "sex": ["V", "M"]}, index=[150, 300])
    doses = rh.declare(doses, labels={"crp": "CRP"}, value_labels={"sex": {"V": "Female"}})
    text = text_of(tables={"Doses": doses, "Counted": pd.DataFrame({"x": [7]}), "Empty": {}})
    assert "Doses CRP sex 150 1.23 Female 300 2.50 M Table 2. Counted x 7" in text


def test_own_tables_do_not_take_counts_for_levels_and_show_dates_as_days(text_of):
    counts = pd.DataFrame({"smoke": [1, 12], "seen": pd.to_datetime(["2024-03-01", "2024-04-02"])})
    counts = rh.declare(counts, value_labels={"smoke": {0: "Never", 1: "Smoker"}})
    assert "smoke seen 1 2024-03-01 12 2024-04-02 " in text_of(tables={"Counts": counts})


def test_crosstabs_and_grouped_summaries_take_labels(text_of):
    data = pd.DataFrame({"sex": [1, 2, 2], "arm": [0, 0, 1], "age": [40, 50, 60]})
    levels = {"sex": {1: "Male", 2: "Female"}, "arm": {0: "Placebo", 1: "Drug"}}
    data = rh.declare(data, value_labels=levels)
    tables = {"A": pd.crosstab(data.sex, data.arm), "B": data.groupby("sex").agg({"age": ["max"]})}
    text = text_of(Said(name="A", codebook=codebook_of(data)), tables=tables)
    assert "sex arm: Placebo arm: Drug Male 1 0 Female 1 1" in text
    assert "sex age, max Male 40 Female 60" in text


def test_square_axes_under_a_legend_keep_their_labels_on_the_figure():
    def draw(_, ax):
        for name in "abcd":
            ax.plot([0, 1], label=name)
        ax.set(aspect="equal", xlabel="x", ylabel="y")
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1))

    figure = Figure()
    Plot(draw, "", (4.6, 5.3)).on(figure, None)
    figure.draw_without_rendering()
    assert figure.get_tightbbox().y0 >= 0


def test_word_opens_the_file_as_its_own(tmp_path):
    rh.report(Said(name="A", frames={"P": rows(2)}), path=tmp_path / "r.docx")
    package = ZipFile(tmp_path / "r.docx")
    assert not [name for name in package.namelist() if "Effects" in name or "thumb" in name]
    assert re.search('"compatibilityMode"[^>]*"15"', package.read("word/settings.xml").decode())
    used = re.findall(r'Style w:val="(\w+)"', package.read("word/document.xml").decode())
    assert set(used) <= {style.style_id for style in docx.Document(tmp_path / "r.docx").styles}


def test_a_page_loads_nothing_and_keeps_text_as_text(tmp_path):
    items = simulated(100)[0].rename(columns={"q0": HOSTILE}).replace({1: HOSTILE})
    stable = rh.consensus(items.astype("category"), [2, 3], times=3)
    tables = {HOSTILE: pd.DataFrame({HOSTILE: [HOSTILE]})}
    rh.report(stable, stable.classes, path=tmp_path / "r.html", title=HOSTILE, tables=tables)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<script" not in page
    assert "<h1>&lt;script&gt;alert(1)&lt;/script&gt;$x^$&amp;amp;{{ 1 }}</h1>" in page
    assert set(re.findall(r'src="(.{10})', page)) == {"data:image"}


def test_word_has_real_tables_print_figures_and_text_as_text(tmp_path):
    frame = pd.DataFrame({"term": [HOSTILE, "bell\a"], "p_value": [0.0001, 0.5]})
    result = Said(
        name=HOSTILE, said=Answer("Yes."), frames={"P": frame.assign(chosen=[False, True])}
    )
    rh.report(result, path=tmp_path / "r.DOCX", title=HOSTILE)
    document = docx.Document(tmp_path / "r.DOCX")
    (table,), (figure,) = document.tables, document.inline_shapes
    cells = [[cell.text for cell in row.cells] for row in table.rows]
    assert cells == [["Variable", "p"], [HOSTILE, "<0.001"], ["bell  (chosen)", "0.500"]]
    assert document.paragraphs[0].text == HOSTILE
    image = imread(BytesIO(ZipFile(tmp_path / "r.DOCX").read("word/media/image1.png")))
    assert image.shape[1] / figure.width.inches == pytest.approx(300)


def test_in_word_a_wide_table_turns_the_page_and_loses_no_column(tmp_path):
    wide = pd.DataFrame([[f"{i}.0 (1.0 to 2.0)" for i in range(70)]], index=["row"])
    rh.report(tables={"Wide": wide}, path=tmp_path / "r.docx")
    document = docx.Document(tmp_path / "r.docx")
    blocks = [[cell.text for cell in table.rows[1].cells] for table in document.tables]
    assert {block[0] for block in blocks} == {"row"}
    assert [cell for block in blocks for cell in block[1:]] == wide.iloc[0].tolist()
    (page,) = [page for page in document.sections if page.page_width > page.page_height]
    room = page.page_width - page.left_margin - page.right_margin
    assert all(sum(x.width for x in table.columns) <= 1.001 * room for table in document.tables)


def test_in_word_a_line_cannot_part_a_number_from_its_minus(tmp_path):
    frame = pd.DataFrame(
        {"term": ["Week -4"], "estimate": [-1.5], "conf_low": -2.5, "conf_high": -1.25}
    )
    result = Said(name="A", said=Answer("HLA-B27, 2-3: -0.5 (-1 to 2)."), frames={"P": frame})
    rh.report(result, path=tmp_path / "r.docx")
    document = docx.Document(tmp_path / "r.docx")
    texts = [document.paragraphs[1].text, *(x.text for x in document.tables[0].rows[1].cells)]
    marked = [text.replace("\N{MINUS SIGN}", "_") for text in texts]
    assert marked == ["HLA-B27, 2-3: _0.5 (_1 to 2).", "Week -4", "_1.50 (_2.50 to _1.25)"]


def test_in_word_words_among_numbers_wrap_rather_than_turn_the_page(tmp_path):
    cells = pd.DataFrame([["1 much further"] * 8], index=["row"])
    rh.report(tables={"Words": cells}, path=tmp_path / "r.docx")
    assert len(docx.Document(tmp_path / "r.docx").sections) == 1


def test_what_is_not_a_result_is_refused(tmp_path):
    with pytest.raises(rh.DataError, match="not a DataFrame"):
        rh.report(pd.DataFrame(), path=tmp_path / "r.html")
    assert not list(tmp_path.iterdir())


def test_a_page_and_its_word_file_share_one_drawing_and_layout(monkeypatch):
    done, execute = [], ConstrainedLayoutEngine.execute

    class Counted(Said):
        def plots(self):
            return {"only": Plot(lambda *_: done.append("drawn"), "Only", (2, 1))}

    def counted(engine, figure):
        done.append("laid out")
        return execute(engine, figure)

    monkeypatch.setattr(ConstrainedLayoutEngine, "execute", counted)
    page, word = report_files(
        [Path("r.html"), Path("r.docx")], Counted(name="A"), title=""
    ).values()
    assert done == ["drawn", "laid out"]
    on_page = imread(BytesIO(b64decode(re.search('base64,([^"]*)', page)[1])))
    in_word = imread(BytesIO(ZipFile(BytesIO(word)).read("word/media/image1.png")))
    assert (on_page.shape[1], in_word.shape[1]) == (2 * 192, 2 * 300)
