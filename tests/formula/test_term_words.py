import numpy as np
import pandas as pd
import pytest

from pyrheum.core.codebook import Codebook
from pyrheum.formula.columns import learn_columns
from pyrheum.formula.design import Design
from pyrheum.formula.parsing import parse_formula
from pyrheum.formula.term_words import choices_in, frame_words, term_words, whole_term_words

ROWS = np.arange(30)
DATA = pd.DataFrame({"age": 20.0 + 2 * ROWS, "sex": np.where(ROWS % 2, "V", "M")}).assign(
    smoke=ROWS % 3 // 2, arm=1 + ROWS % 4 // 2, race=1 + ROWS % 3, ill=ROWS % 5 == 0
)
DATA["sexV"], DATA["share"] = ROWS**2, ROWS / 29
CODEBOOK = Codebook(
    {"age": "Age", "sex": "Sex", "smoke": "Smoker", "sexV": "Other"},
    {"sex": {"V": "Female", "M": "Male"}, "race": {"1": "A", "2": "B", "3": "C"}}
    | {"arm": {"1": "Placebo", "2": "Drug"}, "age": {"20": "Youngest"}},
)


def designed(terms):
    formula, _ = parse_formula(f"y ~ {terms}", DATA.columns)
    columns, values = learn_columns(DATA, formula.columns, formula.factors)
    design = Design(formula, columns)
    return design, design.matrix(values)[1], choices_in(columns, values, CODEBOOK)


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ("sex + sexV", ["Sex: Female (vs Male)", "Other"]),
        ("smoke + ill + factor(smoke)", ["Smoker", "ill", "Smoker"]),
        ("arm + race", ["arm: Drug (vs Placebo)", "race"]),
        ("relevel(factor(race), 3)", ["race: A (vs C)", "race: B (vs C)"]),
        ("sex - 1", ["Sex: Male", "Sex: Female"]),
        ("age * sex", ["Age", "Sex: Female (vs Male)", "Age x Sex: Female"]),
        ("log(age + 1) + I(age^2)", ["log of (Age + 1)", "Age squared"]),
        ("scale(age) + log(age, 2)", ["Age (standardised)", "log(Age, 2)"]),
        ("rcs(age, 3)", ["Age (spline term 1)", "Age (spline term 2)"]),
        ("I(age >= 50 & sex == 'V')", ["Age ≥ 50 and Sex is Female"]),
        ("I(race %in% c(1, 3)) + factor(age > 50)", ["race is A or C", "Age > 50"]),
        (
            "cut(age, c(-Inf, 45, 60, Inf))",
            ["Age: over 45 to 60 (vs up to 45)", "Age: over 60 (vs up to 45)"],
        ),
        ("cut(age, c(0, 45, Inf), right = FALSE)", ["Age: 45 or more (vs 0 to under 45)"]),
    ],
)
def test_terms_are_worded_from_the_formula(terms, expected):
    design, _, choices = designed(terms)
    assert term_words(design, CODEBOOK, choices) == expected


def test_words_follow_the_matrix_column_for_column():
    design, names, _ = designed("poly(age, 2):factor(race) + poly(age, 2)")
    words = dict(zip(names, term_words(design, CODEBOOK), strict=True))
    assert words["poly(age, 2)2:factor(race)2"] == "Age (polynomial term 2) x race: B"
    assert words["poly(age, 2)1:factor(race)3"] == "Age (polynomial term 1) x race: C"
    assert list(whole_term_words(design.formula, CODEBOOK).values()) == ["Age", "Age x race"]
    assert frame_words(design, CODEBOOK)[1:] == ["Age (polynomial term 2)", "race"]


def test_a_choice_has_two_whole_values_in_a_row_or_a_label_for_every_value():
    choices = designed("age + smoke + arm + race + share + sex")[2]
    assert choices == {"smoke": (0, 1), "arm": (1, 2), "race": (1, 2, 3)}
