import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import pyrheum as rh
from pyrheum.formula import parsing
from pyrheum.formula.parsing import parse_formula


def terms(text, columns="yabc"):
    formula, _ = parse_formula(text, list(columns))
    return [":".join(formula.variables[i].label for i in term) for term in formula.terms]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y ~ .", "a b c"),
        ("y~.-b", "a c"),
        ("y ~ c + .", "c a b"),
        ("y ~ .^2", "a b c a:b a:c b:c"),
        ("y ~ b:a + a + a:b", "a b:a"),
        ("y ~ log(a) + log( a ) + a - log(a)", "a"),
        ("y ~ . + {a * b}", "a b c a*b"),
        ("I(y > a) ~ .", "b c"),
    ],
)
def test_operators_expand_as_in_r(text, expected):
    assert [term.replace(" ", "") for term in terms(text)] == expected.split()


def test_a_dot_keeps_the_order_of_a_thousand_columns():
    columns = [f"p{i}" for i in range(1000)]
    assert terms("y ~ . - p7", ["y", *columns]) == columns[:7] + columns[8:]


@pytest.mark.parametrize(
    "name", ["C-reactive protein (mg/l)", "crp.0", "in", "class", "C", "1", "0", "a:b", "µg", "."]
)
def test_any_name_works_between_backticks(name, births):
    expected = rh.fit("low ~ lwt * smoke + log(lwt)", births).tidy().estimate
    model = rh.fit(f"low ~ `{name}` * smoke + log(`{name}`)", births.rename(columns={"lwt": name}))
    assert model.tidy().estimate.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("spelt", "plain"),
    [
        ("splines::ns(age, 2)", "ns(age, 2)"),
        ("I(ftv > 1L)", "I(ftv > 1)"),
        ("I(2 * ftv %in% 3:1)", "I(2 * (ftv >= 1 & ftv <= 3))"),
        ("cut(age, c(0, 20, 99), right = F)", "cut(age, c(0, 20, 99), right = FALSE)"),
        ("log(x = T) + `base::ui`", "log(lwt) + ui"),
    ],
)
def test_other_spellings_of_r(spelt, plain, births):
    data = births.assign(**{"T": births.lwt, "base::ui": births.ui})
    ours, expected = (rh.fit(f"low ~ {x}", data).tidy().estimate for x in (spelt, plain))
    assert ours.tolist() == expected.tolist()


def test_dotted_names_need_no_backticks(births):
    data = births.rename(columns={"lwt": "lwt.0"})
    assert rh.fit("low ~ lwt.0 + log(lwt.0)", data).design().columns[1] == "log(lwt.0)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("low", "needs one outcome"),
        ("~ age", "needs one outcome"),
        ("low + ht ~ age", "needs one outcome"),
        ("low ~", "needs one outcome"),
        ("low ~ age +", "cannot be read"),
        ("low ~ (age", "cannot be read"),
        ("low ~ log(age", "cannot be read"),
        ("low ~ weight gain", "backticks"),
        ("low ~ age + (1 | race)", "cannot be read"),
        ("low ~ age ~ lwt", "cannot be read"),
        ("low ~ 2:age", "cannot be read"),
        ("low ~ age + low", "'low' is the outcome"),
        ("low ~ Age", "no column 'Age'. Did you mean 'age'"),
        ("low ~ . - agee", "no column 'agee'"),
        ("low ~ .^9", "more than 100,000 terms"),
        ("low ~ age^99999999999", "more than 100,000 terms"),
        (None, "must be text"),
    ],
)
def test_a_bad_formula_is_explained(text, message, births):
    with pytest.raises(rh.DataError, match=message):
        rh.fit(text, births)


_PIECES = [*"ab.+-*:/^()01,`'{}|", "log(", "I(", "poly(", "C(", "c(", "2", "%in%", "==", " "]


@pytest.mark.filterwarnings("ignore::pyrheum.PyrheumWarning")
@given(st.lists(st.lists(st.sampled_from(_PIECES), max_size=7), min_size=10, max_size=10))
def test_any_text_gives_probabilities_or_our_own_error(texts):
    data = pd.DataFrame({"y": [0, 1, 1] * 6, "a": np.arange(18) / 3, "b": list("uv") * 9})
    for pieces in texts:
        try:
            model = rh.fit("y ~ " + "".join(pieces), data)
        except rh.PyrheumError:
            continue
        assert model.predict_proba(data).between(0, 1).all()


@given(st.lists(st.sampled_from(["a", "in", "_b.1", "f(x, 2)", ".", "+", "+", "~", " ", "1"])))
@settings(max_examples=500)
@example(["Surv(t, d)", " ~ ", ".", "+", "a.", " + ", "in", "+", "bs(x, df=3)"])
def test_plain_sums_are_split_as_formulaic_splits_them(pieces):
    text = "".join(pieces)
    if parsing._PLAIN_SUM.fullmatch(text):
        assert parsing._tokens(text) == parsing._formulaic_tokens(text)
