import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyrheum.core.codebook import Codebook
from pyrheum.core.display import DisplayTable
from pyrheum.core.headings import COMMON, Heading, percent, ratio_text
from pyrheum.core.prose import estimate_text, joined, number_text, percent_text, timed

RATIOS = pd.DataFrame(
    {
        "term": ["Age", "<b>"],
        "odds_ratio": [1.004, 2.5],
        "odds_ratio_low": [0.999, 1.25],
        "odds_ratio_high": [1.007, np.inf],
        "p_value": [0.5432, 0.00004],
        "chosen": [False, True],
    }
)


def shown(table, headings=COMMON, **options):
    return DisplayTable.of("Caption", table, headings, **{"most_rows": 40} | options)


def test_a_ratio_and_its_limits_are_one_column_under_words_with_a_key():
    table = shown(RATIOS, level=0.9)
    assert table.header == ["Variable", "OR (90% CI)", "p"]
    assert table.rows == [
        ["Age", "1.004 (0.999 to 1.007)", "0.543"],
        ["<b>", "2.50 (1.25 to >999)", "<0.001"],
    ]
    assert [entry.partition(":")[0] for entry in table.key] == ["OR", "CI"]


def test_the_chosen_row_is_marked_in_words_and_text_stays_text():
    table = shown(RATIOS)
    assert [line.endswith("<- chosen") for line in table.text().splitlines()][-2:] == [False, True]
    assert '<tr class="chosen"><td>&lt;b&gt; (chosen)</td>' in table.html()


def test_a_table_without_headings_keeps_every_column_as_it_is_named():
    assert shown(RATIOS, {}).header == list(RATIOS)


def test_a_long_table_says_how_much_is_left_off():
    table = shown(pd.DataFrame({"n": range(1200)}), most_rows=3)
    assert (table.caption, len(table.rows)) == ("Caption (the first 3 of 1,200 rows)", 3)


def test_a_missing_limit_can_have_a_meaning():
    frame = pd.DataFrame({"x": [0.5, np.nan], "x_low": [0.25, np.nan], "x_high": np.nan})
    table = shown(frame, {"x": Heading("X", written=percent(), absent="NR")})
    assert table.rows == [["50% (25% to NR)"], ["NR"]]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (number_text(1234.5), "1,234"),
        (number_text(0.012345), "0.0123"),
        (number_text(-0.001, 2), "0.00"),
        (percent_text(0.004), "<1%"),
        (percent_text(0.996), ">99%"),
        (percent_text(1.0), "100%"),
        (ratio_text(0.0004), "<0.001"),
        (estimate_text(0.741, 0.689, 0.79), "0.74 (95% CI 0.69 to 0.79)"),
        (joined("abc"), "a, b and c"),
    ],
)
def test_numbers_are_written_as_a_journal_prints_them(written, expected):
    assert written == expected


@given(st.floats(1e-4, 1e8))
def test_three_figures_are_within_half_a_percent(value):
    assert float(number_text(value).replace(",", "")) == pytest.approx(value, rel=0.005)


def test_a_level_has_its_label_however_a_file_stores_it():
    codebook = Codebook({"sex": "Sex"}, {"sex": {"1": "Female"}})
    assert {codebook.level("sex", x) for x in (1, 1.0, "1", True, np.int8(1))} == {"Female"}
    assert codebook.condition("sex", 2) == "Sex: 2"
    assert [codebook.condition("low", x) for x in (True, False)] == ["low", "low: No"]


def test_a_tiny_ratio_is_not_written_as_zero():
    tiny = pd.DataFrame({"odds_ratio": [5e-5], "odds_ratio_low": 2e-6, "odds_ratio_high": 9e-4})
    assert shown(tiny).rows == [["<0.001 (<0.001 to <0.001)"]]


def test_labels_with_commas_are_listed_with_semicolons():
    assert joined(["Age, years", "Sex", "CRP"]) == "Age, years; Sex; and CRP"


def test_a_ratios_limit_shows_on_which_side_of_one_it_lies():
    frame = pd.DataFrame({"odds_ratio": [0.984], "odds_ratio_low": 0.971, "odds_ratio_high": 0.997})
    assert shown(frame).rows == [["0.984 (0.971 to 0.997)"]]


@pytest.mark.parametrize(
    ("times", "label", "words"),
    [
        ("12", "Week", "week 12"),
        ("5", "Follow-up (years)", "5 years"),
        ("1", "months_on_drug", "1 month"),
        ("5", "Time", "5 (Time)"),
        ("5", "Time (28 days)", "5 (Time (28 days))"),
        ("5", "log of days", "5 (log of days)"),
        ("5", "Half-years", "5 (Half-years)"),
        ("5", "Weekdays", "5 (Weekdays)"),
    ],
)
def test_a_time_takes_the_unit_that_its_label_plainly_names(times, label, words):
    assert timed(times, label) == words


def test_a_ratio_does_not_print_as_its_own_limit_nor_a_count_without_its_comma():
    row = {"odds_ratio": 1.021, "odds_ratio_low": 1.016, "odds_ratio_high": 1.027}
    table = pd.DataFrame([row | {"n": 6000, "statistic": 0.0001}])
    assert shown(table).rows == [["1.021 (1.016 to 1.027)", "6,000", "0.00"]]
