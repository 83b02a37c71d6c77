import pickle
from io import StringIO
from itertools import product
from math import comb, prod

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyrheum as rh
from pyrheum.clinical.table_one.fisher import fisher_p_value
from tests.r_answers import assert_agrees, r_answers

R = r_answers("table_one")
OPTIONS = {"Student's": "t", "ANOVA": "anova", "Welch's": "welch", "Wilcoxon,": "wilcoxon"}
OPTIONS |= {"Kruskal-Wallis": "kruskal", "Chi-squared,": "chi_squared", "Fisher's": "fisher"}


@pytest.fixture
def births():
    return pd.DataFrame(
        {name: [np.nan if x == "NA" else x for x in own] for name, own in R["data"].items()}
    ).drop(columns="_row", errors="ignore")


def patients_of(counts):
    cells = [cell for cell, count in np.ndenumerate(counts) for _ in range(count)]
    return pd.DataFrame(cells, columns=["arm", "level"]).astype({"level": "category"})


@pytest.mark.parametrize("case", R["cases"], ids=lambda case: f"{case['test']} {case['column']}")
def test_each_test_is_named_and_equals_r(births, case):
    tests = {case["column"]: OPTIONS[case["test"].split()[0]]}
    correct = "uncorrected" not in case["test"]
    row = rh.table_one(births, tests, by=case["by"], tests=tests, correct=correct).comparisons
    assert row["test"][0] == case["test"]
    numbers = row[["statistic", "df", "df_denominator", "p_value"]]
    assert_agrees(numbers, case["numbers"], "table_one")


def test_every_named_test_is_checked_against_r():
    assert {case["test"] for case in R["cases"]} == {
        "Student's t",
        "Welch's t",
        "ANOVA",
        "Welch's ANOVA",
        "Wilcoxon, exact",
        "Wilcoxon, corrected",
        "Kruskal-Wallis",
        "Chi-squared, corrected",
        "Chi-squared, uncorrected",
        "Fisher's exact",
    }


def test_fisher_equals_r_for_many_shapes():
    ours = [fisher_p_value(np.array(table["counts"])) for table in R["tables"]]
    assert_agrees(ours, [table["p_value"] for table in R["tables"]], "table_one")


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(1, 5)), min_size=2, max_size=4))
def test_fisher_equals_a_sum_over_every_table(columns):
    columns = [(1, 0), *columns]
    sizes, top = [sum(column) for column in columns], [column[0] for column in columns]
    rows = [row for row in product(*(range(n + 1) for n in sizes)) if sum(row) == sum(top)]
    ways = [prod(map(comb, sizes, row)) for row in rows]
    expected = sum(n for n in ways if n <= prod(map(comb, sizes, top))) / sum(ways)
    assert fisher_p_value(np.array(columns)) == pytest.approx(expected, rel=1e-12)


def test_fisher_keeps_its_digits_far_in_the_tail():
    expected = 2 / comb(200, 100)
    assert fisher_p_value(100 * np.eye(2, dtype=int)) == pytest.approx(expected, rel=1e-10, abs=0)


def test_a_table_too_large_for_fisher_is_refused_or_labelled():
    data = patients_of(np.column_stack([np.full((7, 6), 60), np.eye(7, 1, dtype=int)]))
    result = rh.table_one(data, by="arm")
    assert result.comparisons["test"][0] == "Chi-squared, uncorrected"
    assert "too large for an exact test" in result.to_markdown()
    with pytest.raises(rh.DataError, match="'level' has 7 levels in 7 groups"):
        rh.table_one(data, by="arm", tests={"level": "fisher"})


def test_the_published_p_value_of_age_comes_by_default():
    # Salehi et al., J Clin Med 2024;13:3890, Table A2.
    def ages(n, mean, sd):
        return mean + sd * (np.arange(n) - (n - 1) / 2) / np.arange(n).std(ddof=1)

    age = np.r_[ages(98, 51.86, 13.95), ages(56, 56.29, 11.75)]
    data = pd.DataFrame({"age": age, "responder": ["yes"] * 98 + ["no"] * 56})
    row = rh.table_one(data, by="responder", digits=2).table.iloc[0]
    assert row.iloc[3:5].tolist() == ["56.29 (11.75)", "51.86 (13.95)"]
    assert row[["p", "Test"]].tolist() == ["0.047", "Student's t"]


def test_tests_are_chosen_by_kind_and_by_expected_counts(births):
    columns = ["age", "lwt", "smoke", "ht", "race"]
    result = rh.table_one(
        births, columns, by="low", skewed="lwt", categorical="race", equal_variance=False
    )
    assert result.comparisons["test"].tolist() == [
        "Welch's t",
        "Wilcoxon, corrected",
        "Chi-squared, corrected",
        "Fisher's exact",
        "Chi-squared, uncorrected",
    ]
    assert "few values: 'race'." in rh.table_one(births, columns).notes()[0]


def test_summaries_and_standardised_differences_equal_r(births):
    table = rh.table_one(births, ["lwt"], by="low").tidy()
    assert_agrees(table[["mean", "sd", "median", "q1", "q3"]], R["lwt_by_low"], "table_one")
    assert table.loc[0, ["n", "missing"]].tolist() == [168, 21]
    _, (mean_0, sd_0, *_), (mean_1, sd_1, *_) = R["lwt_by_low"]
    assert table["smd"][0] == pytest.approx((mean_0 - mean_1) / np.hypot(sd_0, sd_1) * 2**0.5)
    lacking = rh.table_one(births, ["ftv"], by="race", categorical=["ftv"])
    assert (lacking.tidy()["frequency"] == 0).any()
    assert_agrees(lacking.comparisons["smd"], R["ftv_by_race"], "table_one")


def test_groups_that_share_no_level_are_not_called_balanced():
    assert rh.table_one(patients_of([[5, 0], [0, 5]]), by="arm").comparisons["smd"][0] == np.inf


def test_percentages_are_of_those_with_a_value():
    table = rh.table_one(pd.DataFrame({"smoker": [True, False, None, False], "gout": 0})).table
    assert table.to_numpy().tolist() == [
        ["smoker, n (%)", "", "1 (33.3)", "1 (25.0)"],
        ["gout, n (%)", "", "0 (0.0)", "0 (0.0)"],
    ]


def test_columns_without_variation_or_values_are_shown_but_not_tested():
    data = pd.DataFrame({"arm": list("aaabbbb"), "dose": 0.1, "gout": 0, "crp": np.nan, "x": None})
    data["one_arm"] = [1.5, 2.5, 4, *[np.nan] * 4]
    result = rh.table_one(data, by="arm")
    assert result.comparisons["p_value"].isna().all()
    assert "'dose', 'gout', 'crp', 'x', 'one_arm'" in result.notes()[0]
    assert result.table["Missing, n (%)"][2] == "7 (100.0)"


def test_classes_are_joined_on_the_id(births):
    data = births.rename_axis("patient").reset_index()
    classes = data.set_index("patient")["race"].iloc[:0:-1]
    result = rh.table_one(data[["patient", "age", "ui"]], by=classes)
    assert result.left_out.to_dict() == {0: "no value of 'race'"}
    assert result.groups.to_dict() == classes.to_dict()
    expected = rh.table_one(births[1:], ["age", "ui"], by="race")
    pd.testing.assert_frame_equal(result.table, expected.table)


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow", "object"])
def test_other_dtypes_give_the_same_table_and_are_not_changed(births, backend):
    if backend == "pyarrow":
        pytest.importorskip("pyarrow")
    births = births.assign(race=births["race"].map({1: "white", 2: "black"}), ui=births["ui"] > 0)
    if backend == "object":
        data = births.astype(object)
    else:
        data = births.convert_dtypes(dtype_backend=backend)
    before = data.copy()
    result = pickle.loads(pickle.dumps(rh.table_one(data, by="race")))
    assert result.to_csv() == rh.table_one(births, by="race").to_csv()
    pd.testing.assert_frame_equal(data, before)


@given(
    st.lists(
        st.tuples(st.integers(1, 3), st.sampled_from([0.5, 1.5, 7, np.nan]), st.sampled_from("ab")),
        min_size=1,
    ),
    st.sampled_from(["t", "welch", "wilcoxon"]),
)
def test_the_order_of_rows_changes_nothing(rows, test):
    data = pd.DataFrame(rows, columns=["arm", "crp", "sex"])
    one, other = (rh.table_one(x, by="arm", tests={"crp": test}) for x in (data, data[::-1]))
    assert one.to_csv() == other.to_csv()
    assert one.comparisons.query("test != ''")["p_value"].between(0, 1).all()


def test_exports_keep_users_text_as_text(tmp_path):
    data = pd.DataFrame({"=a_b": ["<b>|x\ny", r"\input{z} 5%"], "arm": ["*A*", "é"]})
    result = rh.table_one(data, by="arm")
    html = result.to_html(tmp_path / "table.html")
    assert (tmp_path / "table.html").read_text() == html
    assert "&lt;b&gt;" in html
    assert "&#233; (n = 1)" in html
    assert r"| =a\_b, n (%) | \<b\>\|x y |" in result.to_markdown()
    assert r"& \textbackslash{}input\{z\} 5\% &" in result.to_latex()
    assert pd.read_csv(StringIO(result.to_csv()))["Variable"][0] == "'=a_b, n (%)"


def test_a_long_table_is_shown_whole():
    data = pd.DataFrame(np.arange(300).reshape(3, 100) / 7).add_prefix("x")
    assert "x99, mean (SD)" in repr(rh.table_one(data))


def test_the_figure_orders_variables_by_imbalance(births):
    result = rh.table_one(births, ["bwt", "age"], by="low", labels={"age": "Age, $years$"})
    ax = result.plot()
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["bwt", "Age, $years$"]
    assert ax.yaxis_inverted()


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"x": np.inf}, {}, "'x' is infinite in row 0"),
        ({"x": pd.Timestamp(0)}, {}, "'x' holds dates"),
        ({"x": lambda d: d.bwt.astype(str).replace("2523", "<5")}, {}, "numbers and also '<5'"),
        ({"x": "a"}, {"skewed": ["x"]}, "'x' is read as categories"),
        ({}, {"tests": {"age": "z"}}, "number column 'age' must be one of 't'"),
        ({"x": "a"}, {"tests": {"x": "z"}}, "category 'x' must be one of 'chi_squared'"),
        ({}, {"tests": "welch"}, "tests must be a dict"),
        ({}, {"skewed": ["lwtt"]}, "Did you mean 'lwt'"),
        ({}, {"columns": [["age"]]}, "by its name, not as a list"),
        ({}, {"columns": []}, "no column to describe"),
        ({}, {"id": "age"}, "Keep one row per patient"),
        ({}, {"digits": -1}, "digits must be a whole number"),
    ],
)
def test_refusals(births, changes, options, message):
    with pytest.raises(rh.DataError, match=message):
        rh.table_one(births.assign(**changes), by="low", **options)


@pytest.mark.parametrize(("id", "unit"), [(None, "row"), ("id", "patient")])
def test_rows_are_called_patients_only_with_an_id(id, unit):
    data = pd.DataFrame({"id": [1, 2, 3], "arm": "a", "crp": [2.5, 4, 9]})
    result = rh.table_one(data, ["crp"], by="arm", id=id)
    assert result.headline() == f"Characteristics of 3 {unit}s, by arm"
    assert f"of the {unit}s with a value.\n\nEvery {unit} has arm a." in result.to_markdown()


def test_a_group_called_overall_is_told_from_the_total():
    data = pd.DataFrame({"age": [50.5, 60, 70], "response": ["Overall", "Partial", "Partial"]})
    sizes = rh.table_one(data, by="response").tidy().set_index("group")["n"]
    assert sizes.to_dict() == {"Overall (all groups)": 3, "Overall": 1, "Partial": 2}


def test_an_ending_that_promises_another_format_is_refused(births, tmp_path):
    with pytest.raises(rh.DataError, match=r"cannot be written as \.docx"):
        rh.table_one(births, ["age"]).to_html(tmp_path / "table.docx")
    assert not list(tmp_path.iterdir())


def test_declared_labels_replace_names_and_codes_and_tests_can_be_left_out():
    data = pd.DataFrame({"low": [True] * 4 + [False] * 6, "sex": list("VVVMMMMMVV")})
    data["smoke"], data["hand"] = [1, 1, 0, 0, 0] * 2, [0, 1] * 5
    labels = {"low": "Low weight", "sex": "Sex", "smoke": "Smoker"}
    levels = {"sex": {"V": "Female", "M": "Male"}, "hand": {0: "Left", 1: "Right"}}
    data = rh.declare(data, labels=labels, value_labels=levels)
    table = rh.table_one(data, by="low", labels={"hand": "Hand"}, tests=False)
    (shown,) = table.displayed(100)
    groups = ["Overall (n = 10)", "Low weight: No (n = 6)", "Low weight: Yes (n = 4)"]
    assert shown.header == ["Variable", *groups, "SMD"]
    assert [row[:4:3] for row in shown.rows] == [
        ["Sex, n (%)", ""],
        ["  Male", "1 (25.0)"],
        ["  Female", "3 (75.0)"],
        ["Smoker, n (%)", "2 (50.0)"],
        ["Hand, n (%)", ""],
        ["  Left", "2 (50.0)"],
        ["  Right", "2 (50.0)"],
    ]
    assert table.comparisons["p_value"].isna().all()
    assert table.comparisons["smd"].equals(rh.table_one(data, by="low").comparisons["smd"])
    assert not {"p", "Test"} & set(table.table)
    assert "test" not in " ".join([*table.notes(), *(x.sentence for x in table.methods())]).lower()
