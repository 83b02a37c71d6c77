import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyrheum as rh
from pyrheum.data.levels import as_factor, codes_for, codes_for_all


@pytest.mark.parametrize(
    ("values", "levels", "codes"),
    [
        (["north", "South", "east"], ("east", "north", "South"), [1, 2, 0]),
        (["b", "", "A", " ", None, "a"], ("a", "A", "b"), [2, -1, 1, -1, -1, 0]),
        ([10, 2, None], (2, 10), [1, 0, -1]),
        (np.array([127, -128], "int8"), (-128, 127), [1, 0]),
        ([True, None, False], (False, True), [1, -1, 0]),
        (
            pd.Categorical(["high", "low", ""], ["low", "", "mid", "high"]),
            ("low", "high"),
            [1, 0, -1],
        ),
        (pd.cut([15, 7], [5, 10, 20]), ("(5, 10]", "(10, 20]"), [1, 0]),
    ],
)
def test_levels_are_in_rs_order(values, levels, codes):
    factor = as_factor(pd.Series(values))
    assert (repr(factor.levels), factor.codes.tolist()) == (repr(levels), codes)


@given(
    st.lists(st.integers(-100, 100), min_size=1), st.sampled_from(["int8", "Int64", float, object])
)
def test_whole_numbers_are_coded_alike_in_any_dtype(values, dtype):
    factor = as_factor(pd.Series(values, dtype=dtype))
    assert factor.levels == tuple(sorted(set(values)))
    assert factor.labels().tolist() == values


@pytest.mark.parametrize(
    ("new", "levels", "codes"),
    [
        (["yes ", "NO", "", None], ("No", "Yes"), [1, 0, -1, -1]),
        (["2", "1.0"], (1, 2), [1, 0]),
        ([2.0, 1.0], ("1", "2"), [1, 0]),
        (["TRUE", "false"], (False, True), [1, 0]),
        (["Aa", "aa"], ("aa", "Aa", "AA"), [1, 0]),
    ],
)
def test_new_data_may_be_spelt_otherwise(new, levels, codes):
    assert codes_for(pd.Series(new), levels).tolist() == codes


@pytest.mark.parametrize("label", ["bb", "aA"])
def test_an_unseen_or_ambiguous_level_is_named(label):
    with pytest.raises(rh.DataError, match=f"'gene' has '{label}', which the model never saw"):
        codes_for(pd.Series(["aa", label], name="gene"), ("aa", "Aa"))


@pytest.mark.parametrize("dtype", ["int8", "int64", "float64", "Int64", "category", "str"])
def test_many_columns_are_coded_as_each_would_be(dtype):
    table = pd.DataFrame({"a": [1, 2, 3], ("b", 1): [0, 5, 0], "c": [1, 1, 0]}).astype(dtype)
    table = table.assign(gaps=[np.nan, 1, 0], other=9)
    levels = {"c": [0, 1], "gaps": [0, 1], ("b", 1): [0, 5], "a": [1, 2, 3]}
    expected = [[1, 1, 0], [-1, 1, 0], [0, 1, 0], [0, 1, 2]]
    assert codes_for_all(table, levels).tolist() == expected


@pytest.mark.parametrize("stray", [0, 3, -1, 1.5, 257, 257.0, np.inf])
def test_many_columns_refuse_what_the_model_never_saw(stray):
    with pytest.raises(rh.DataError, match="'b' has"):
        codes_for_all(pd.DataFrame({"a": [1, 2], "b": [2, stray]}), {"a": [1, 2], "b": [1, 2]})


@given(
    st.lists(st.sampled_from(["mild", "severe", "é", " ", None, np.nan, pd.NA]), min_size=1),
    st.sampled_from([object, "string"]),
)
def test_a_long_column_that_repeats_its_cells_is_coded_like_a_short_one(cells, dtype):
    copies = [cell.encode().decode() if isinstance(cell, str) else cell for cell in cells]
    column = pd.Series(cells * 1100 + copies, dtype=dtype)
    levels = [level for level in ["mild", "severe", "é"] if level in set(cells)]
    expected = [levels.index(cell) if cell in set(levels) else -1 for cell in cells] * 1101
    factor = as_factor(column)
    assert (list(factor.levels), factor.codes.tolist()) == (levels, expected)
    assert codes_for(column, levels).tolist() == expected
