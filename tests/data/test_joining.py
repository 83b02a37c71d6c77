import numpy as np
import pandas as pd
import pytest

import pyrheum as rh
from pyrheum.data.declarations import codebook_of, declared

VISITS = pd.DataFrame({"patient": ["b", "a", "b", "c"], "crp": [1, 2, 3, 4]}, index=[7, 7, 2, 1])
PATIENTS = pd.DataFrame({"patient": ["a", "b", "z"], "age": [40, 50, 60], "ill": [True] * 3})


@pytest.mark.parametrize(
    ("other", "id"), [(PATIENTS, "patient"), (PATIENTS.set_index("patient"), None)]
)
def test_every_row_gets_its_patients_values_or_gaps(other, id):
    joined = rh.join(VISITS, other, id=id)
    pd.testing.assert_frame_equal(joined[["patient", "crp"]], VISITS)
    np.testing.assert_array_equal(joined.age, [50, 40, 50, np.nan])
    assert joined.ill.tolist() == [True, True, True, pd.NA]


def test_an_index_of_patients_is_matched_by_id_and_a_score_by_row():
    patients = PATIENTS.set_index("patient")
    late = pd.Series([3, 2, 1], pd.Index(["z", "b", "a"], name="patient"), name="late")
    joined = rh.join(patients, late, (patients.age * 2).rename("twice"))
    assert (joined.late.tolist(), joined.twice.tolist()) == ([1, 2, 3], [80, 100, 120])


def test_each_column_keeps_what_was_declared_in_its_own_table():
    visits = rh.declare(VISITS.assign(age=0), labels={"crp": "CRP", "age": "Age at the visit"})
    patients = rh.declare(PATIENTS.assign(crp=0), labels={"crp": "CRP at entry"}, real={"age": 99})
    joined = rh.join(visits.drop(columns="age"), patients.drop(columns="crp"), id="patient")
    assert codebook_of(joined).variables == {"crp": "CRP"}
    assert declared(joined, "age", "real") == [99]
    assert codebook_of(visits).variable("age") == "Age at the visit"


@pytest.mark.parametrize(
    ("other", "id", "message"),
    [
        (PATIENTS, None, "row numbers cannot join"),
        (pd.concat([PATIENTS] * 2), "patient", "'patient' repeats 'a'"),
        (PATIENTS.assign(patient=[1, 2, 3]), "patient", "same ids, as the same type"),
        (PATIENTS.assign(crp=1), "patient", "Table 2 has 'crp'"),
        (VISITS[["patient"]], None, "Table 2 has 'patient'.* Set id="),
        (VISITS.crp.rename(None), None, "Series with no name"),
        (PATIENTS.set_index("age"), None, "first table has no column 'age'"),
    ],
)
def test_what_could_match_the_wrong_rows_is_refused(other, id, message):
    with pytest.raises(rh.DataError, match=message):
        rh.join(VISITS, other, id=id)
