"""Labels are given once, and last from a file to a model."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import pyrheum as rh
from pyrheum.clinical.visits.course import STATISTICS
from pyrheum.data.declarations import codebook_of, declared
from tests.clinical.cohorts import KEYS, dated, one_patient

VISITS = rh.declare(
    one_patient([0, 2, 6], crp=[20, 12, 8], pain=["b", "a", "c"], active=[0, 0, 1]),
    labels={"crp": "CRP (mg/L)", "active": "Active disease"},
    value_labels={"pain": {"c": "Crippling"}},
    order={"pain": ["b", "a", "c"]},
    real={"crp": 99},
)


def test_labels_last_from_a_file_through_every_step_to_a_model(tmp_path):
    random, path = np.random.default_rng(1), tmp_path / "clinic.sav"
    stored = pd.DataFrame({"patient": np.arange(80).repeat(3), "week": [0, 6, 26] * 80})
    stored["sx"] = random.integers(1, 3, 80).repeat(3)
    stored["tj"], stored["cr"] = random.poisson(3, (2, 240))
    titles, levels = {"sx": "Sex", "cr": "CRP (mg/L)"}, {"sx": {1: "Male", 2: "Female"}}
    pyreadstat.write_sav(stored, str(path), column_labels=titles, variable_value_labels=levels)

    visits = rh.read_table(path)
    visits = rh.exclusions(visits, {"Withdrew": visits.patient < 3}, id="patient").data
    visits = rh.visits.fill(visits, "cr", **KEYS)
    visits = rh.join(visits, rh.scores.das28_3_crp(tjc28=visits.tj, sjc28=1, crp_mg_l=visits.cr))
    wanted = {"sx": "value", "cr": "slope", "das28_3_crp": "first"}
    early = rh.visits.at_landmark(visits, wanted, **KEYS, landmark=6)
    response = rh.outcomes.response(visits, **KEYS, score="das28_3_crp", at=26, window=0)
    printed = repr(rh.fit("response ~ .", rh.join(early, response)))
    for words in ["Sex: Female", "CRP (mg/L), slope per week", "DAS28-CRP, first value"]:
        assert words in printed
    assert "Response" in printed


def test_every_statistic_has_its_own_label_and_only_observed_values_inherit_the_rest():
    wanted = {"crp": ["value", "first", "last", "count", *STATISTICS], "pain": ["last", "count"]}
    made = rh.visits.history(VISITS, wanted, **KEYS)
    codebook = codebook_of(made)
    assert len({codebook.variable(name) for name in made}) == made.shape[1]
    assert not any("_" in codebook.variable(name) for name in made)
    assert codebook.condition("pain_last", "c") == "pain, last value: Crippling"
    assert declared(made, "pain_last", "order") == ["b", "a", "c"]
    assert (declared(made, "crp_max", "real"), declared(made, "crp_change", "real")) == ([99], None)
    assert "pain_count" not in codebook.levels


@pytest.mark.parametrize(
    ("visits", "time", "per", "unit"),
    [
        (VISITS, "week", 4, "4 weeks"),
        (VISITS.rename(columns={"week": "t"}), "t", None, "unit of t"),
        (dated(VISITS), "week", None, "day"),
        (dated(VISITS), "week", "1 month", "month"),
        (dated(VISITS), "week", pd.Timedelta(np.timedelta64(14, "D")), "14 days"),
    ],
)
def test_a_slope_says_what_it_is_per(visits, time, per, unit):
    made = rh.visits.history(visits, "crp", id="patient", time=time, statistics="slope", per=per)
    assert codebook_of(made).variable("crp_slope") == f"CRP (mg/L), slope per {unit}"


def test_a_time_to_an_event_names_its_event_and_unit():
    for visits, unit in [(VISITS, "week"), (dated(VISITS), "days")]:
        first = rh.outcomes.time_to_event(visits, **KEYS, status="active")
        assert codebook_of(first).variables == {"time": unit, "status": "Active disease"}


def test_a_scores_label_follows_its_options():
    scores = pd.Series([10.0]), pd.Series([1.0])
    for options, label in [({}, "PASI75 response"), ({"level": 90}, "PASI90 response")]:
        made = rh.scores.pasi_response(*scores, **options)
        assert codebook_of(made).variable(made.name) == label
