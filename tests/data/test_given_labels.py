from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

import pyrheum as rh
from pyrheum.data.declarations import codebook_of

DATA = pd.DataFrame({"crp": [3.5, 12, 30], "sex": ["V", "M", "V"], "smoke": [0.0, 1.0, None]})


def test_labels_add_up_and_outlast_subsetting():
    data = rh.declare(DATA, labels={"crp": "CRP\n(mg/L)"})
    data = rh.declare(data, value_labels={"sex": {"v": "Female"}, "smoke": {"1": "Current"}})
    codebook = codebook_of(data.dropna().assign(x=1)[["crp", "sex"]])
    assert codebook.variables == {"crp": "CRP (mg/L)"}
    assert codebook.levels == {"sex": {"V": "Female"}, "smoke": {"1": "Current"}}
    pd.testing.assert_frame_equal(data, DATA)


def test_a_data_dictionary_may_list_more_than_the_data_has(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("Variable;Level;Label\nCRP;;CRP (mg/L)\nesr;;ESR\nsex;V;Female\nsmoke;1;Yes\n")
    codebook = codebook_of(rh.declare(DATA, labels=rh.read_table(path, text="level")))
    assert codebook.variables == {"crp": "CRP (mg/L)"}
    assert codebook.levels == {"sex": {"V": "Female"}, "smoke": {"1": "Yes"}}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": {"cpr": "CRP"}}, "'cpr'"),
        ({"labels": ["CRP"]}, "labels= must name its columns"),
        ({"labels": {"crp": " "}}, "label of 'crp' must be some text"),
        ({"value_labels": {"sex": ["Female", "Male"]}}, "'sex' must be a dict"),
        ({"value_labels": {"sex": {1: "Female"}}}, "are for 1, but its values are 'M', 'V'"),
        ({"value_labels": {"sex": {"V": "M"}}}, "levels of 'sex' would be called 'M'"),
        ({"labels": pd.DataFrame({"name": ["crp"]})}, "needs the columns 'variable' and 'label'"),
        ({"labels": pd.DataFrame({"variable": ["a"], "label": "A"})}, "none of the data's"),
        ({"labels": pd.DataFrame({"variable": "crp", "label": ["A", "B"]})}, "two different"),
        ({"labels": pd.DataFrame({"variable": ["sex", None], "label": ["A", "B"]})}, "'B' has no"),
    ],
)
def test_labels_that_would_mislead_are_refused(options, message):
    with pytest.raises(rh.DataError, match=message):
        rh.declare(DATA, **options)


@pytest.mark.parametrize("ending", ["sav", "dta", "xpt"])
def test_a_file_brings_its_variables_labels(tmp_path, ending):
    path, writer = tmp_path / f"data.{ending}", "xport" if ending == "xpt" else ending
    labels = {"crp": "CRP (mg/L)", "sex": "Question", "smoke": "Question"}
    getattr(pyreadstat, f"write_{writer}")(DATA, str(path), column_labels=labels)
    assert codebook_of(rh.read_table(path)).variables == {
        "crp": "CRP (mg/L)",
        "sex": "Question (sex)",
        "smoke": "Question (smoke)",
    }


def test_codes_that_stay_codes_keep_their_labels(tmp_path):
    path, meanings = tmp_path / "data.sav", {"smoke": {0: "Never", 1: "Current"}}
    pyreadstat.write_sav(DATA, str(path), variable_value_labels=meanings)
    codebook = codebook_of(rh.read_table(path, value_labels=False))
    assert codebook.levels == {"smoke": {"0": "Never", "1": "Current"}}


@pytest.mark.parametrize("table", ["haven", "spss", "stata"])
def test_an_r_file_brings_labels_from_where_each_package_puts_them(table):
    path = Path(__file__).parents[1] / "io" / "files" / "labelled.rds"
    assert codebook_of(rh.read_table(path, table=table)).variables == {"crp": "CRP (mg/L)"}


def test_a_dictionary_whose_levels_are_all_numbers_has_gaps_for_the_variables():
    table = pd.DataFrame({"variable": "smoke", "level": [None, 1], "label": ["Smoking", "Current"]})
    assert codebook_of(rh.declare(DATA, labels=table)).condition("smoke", 1) == "Smoking: Current"
    with pytest.raises(rh.DataError, match="nothing in its column 'label'"):
        rh.declare(DATA, labels=table.assign(label=None))


def test_a_measurement_may_have_labels_only_for_codes_that_it_lacks():
    data = rh.declare(DATA, value_labels={"crp": {-8: "Not done", -9: "Not done"}})
    assert codebook_of(data).level("crp", -9) == "Not done"


@pytest.mark.parametrize("kind", ["parquet", "pickle"])
def test_saved_labels_come_back_in_a_form_that_pandas_copies_for_nothing(tmp_path, kind):
    path = tmp_path / "data"
    getattr(rh.declare(DATA, labels={"crp": "CRP"}), f"to_{kind}")(path)
    data = getattr(pd, f"read_{kind}")(path)
    assert b"pyrheum.data" not in path.read_bytes()  # So it opens without pyrheum.
    assert codebook_of(data).variables == {"crp": "CRP"}
    assert data["crp"].attrs["pyrheum"] is data.attrs["pyrheum"]
