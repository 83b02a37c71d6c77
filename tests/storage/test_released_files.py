"""Files that released versions wrote, from simulated patients, must predict as they did then."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyrheum as rh

FOLDER = Path(__file__).with_name("format_1")
RECORDED = json.loads((FOLDER / "predictions.json").read_text())


def assert_predicts_as_recorded(model, name):
    recorded = RECORDED[name]
    patients = pd.read_csv(FOLDER / recorded["patients"])[recorded["columns"]]
    np.testing.assert_allclose(model.predict_proba(patients), recorded["probabilities"], rtol=1e-10)
    assert np.asarray(model.predict(patients)).tolist() == recorded["labels"]


@pytest.mark.parametrize("name", RECORDED)
def test_a_released_file_predicts_as_it_did(name):
    assert_predicts_as_recorded(rh.load(FOLDER / f"{name}.json"), name)


@pytest.mark.parametrize("name", [name for name in RECORDED if not name.startswith("bare")])
def test_a_released_file_has_its_tables(name):
    model = rh.load(FOLDER / f"{name}.json")
    assert model.n == (480 if name == "logistic_grouped" else 240)
    assert model.headline() in " ".join(model.summary().split())


@pytest.mark.filterwarnings("ignore:.* is confidential")
@pytest.mark.parametrize("name", RECORDED)
def test_a_released_file_saved_again_loses_nothing(name, tmp_path):
    old = rh.load(FOLDER / f"{name}.json")
    rh.save(old, tmp_path / "model.json", confidential=True)
    new = rh.load(tmp_path / "model.json")
    assert_predicts_as_recorded(new, name)
    assert repr(new) == repr(old)
