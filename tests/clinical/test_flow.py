import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import pyrheum as rh
from pyrheum.clinical.flow import exclusions

VISITS = pd.DataFrame({"patient": [2, 2, 0, 0, 1], "x": [1, 9, 9, 9, 1]})


def test_a_patient_counts_under_the_first_reason_only():
    # Waljee et al.: 813 treated, less 219, 120 and 2, leave 472.
    trial = pd.DataFrame({"row": range(813)})
    rules = {
        "Normal CRP": trial.row < 219,
        "Missing predictors": lambda rest: rest.row < 339,
        "Missing outcome": np.arange(813) < 341,
    }
    flow = pickle.loads(pickle.dumps(exclusions(trial, rules)))
    assert flow.tidy().excluded.tolist() == [0, 219, 120, 2]
    assert flow.tidy().remaining.tolist() == [813, 594, 474, 472]
    assert flow.headline() == "Included: 472 of 813 rows"
    assert exclusions(trial, rules, id="row").headline() == "Included: 472 of 813 patients"
    assert flow.data.row.tolist() == list(range(341, 813))
    assert flow.left_out[[0, 219, 340]].tolist() == list(rules)


def test_a_patient_leaves_with_their_last_visit():
    steps = exclusions(VISITS, {"High": VISITS.x > 5}, id="patient").tidy()
    assert steps.remaining.tolist() == [3, 2]
    assert steps.visits_remaining.tolist() == [5, 2]


def test_series_are_matched_by_label_never_by_position():
    shuffled = (VISITS.x > 5).iloc[::-1]
    assert exclusions(VISITS, {"High": shuffled}).data.index.tolist() == [0, 4]
    by_patient = pd.Series([True, False, False]).rename_axis("patient")
    patients = VISITS.drop_duplicates("patient").reset_index(drop=True)
    for data in (VISITS, patients, patients.set_index("patient")):
        kept = exclusions(data, {"Zero": by_patient}, id="patient").data.reset_index()
        assert set(kept.patient) == {1, 2}
    with pytest.raises(rh.DataError, match="set id="):
        exclusions(patients, {"Zero": by_patient})


def test_a_rule_may_be_missing_only_for_rows_already_excluded():
    data = pd.DataFrame({"flared": pd.array([True, None, False])})
    flow = exclusions(data, {"Unknown": data.flared.isna(), "Flared": "flared"})
    assert flow.data.index.tolist() == [2]
    with pytest.raises(rh.DataError, match="'Flared' is missing for row 1"):
        exclusions(data, {"Flared": "flared"})


def test_everyone_may_be_excluded():
    flow = exclusions(VISITS, {"All": VISITS.x > 0, "More": lambda rest: rest.x > 5})
    assert flow.tidy().remaining.tolist() == [5, 0, 0]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({}, "rules must be a dict"),
        ({"A": VISITS.x}, "'A' must be True or False for each row, but has 1, 9"),
        ({"A": [True]}, "one True or False for each of 5 rows"),
        ({"A": VISITS}, "one True or False for each of 5 rows"),
        ({"A": "y"}, "no column 'y'"),
    ],
)
def test_refusals(rules, message):
    with pytest.raises(rh.DataError, match=message):
        exclusions(VISITS, rules)


def test_the_diagram_shows_each_count_and_no_text_overlaps():
    rules = {"Cost $5 to $9, and a long reason " * 4: VISITS.x > 5, "None": VISITS.x < 0}
    ax = exclusions(VISITS, rules, id="patient").plot(first="Randomised")
    ax.figure.draw_without_rendering()
    texts = [text for text in ax.texts if text.get_text()]
    assert texts[0].get_text() == "Randomised\n3 patients, 5 visits"
    assert texts[1].get_text().endswith("1 patient, 3 visits")
    assert texts[-1].get_text() == "Included\n2 patients, 2 visits"
    boxes = [text.get_window_extent() for text in texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    for text, patch in zip(boxes, ax.patches, strict=True):
        assert patch.get_window_extent().count_contains(text.corners()) == 4


def test_a_rule_from_the_table_before_it_was_renumbered_is_refused():
    later = VISITS[2:]
    assert exclusions(later, {"High": VISITS.x > 5}).data.index.tolist() == [4]
    with pytest.raises(rh.DataError, match="comes from another table"):
        exclusions(later.reset_index(drop=True), {"High": VISITS.x > 5})
