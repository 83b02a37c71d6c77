from pathlib import Path

import numpy as np

import pyrheum as rh
import r_bridge


def r(code, **values):
    """Run R code with some values at hand. Its warnings are errors, as ours are."""
    source = Path(__file__).with_name("evaluating.R")
    return r_bridge.run([source], "evaluated", {"code": code, "values": values | {"unused": 0}})


def exported(model, new, folder, call="predict_pyrheum(new)", **options):
    path = rh.to_r(model, folder / "model.R", **options)
    return r(f"source(path, local = TRUE); {call}", path=str(path), new=new)


def assert_same(theirs, ours):
    assert np.shape(theirs) == np.shape(ours)
    np.testing.assert_allclose(theirs, np.asarray(ours, dtype=float), rtol=0, atol=1e-8)
