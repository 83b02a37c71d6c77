import numpy as np
import pandas as pd
import pytest

from pyrheum.regression.wald import normal_quantile
from pyrheum.stats.kaplan_meier import aalen_johansen, kaplan_meier
from tests.r_answers import assert_agrees, r_answers

R = r_answers("competing")
DATA = pd.DataFrame(R["data"])
TIME, CAUSE, ENTRY, WEIGHT = (DATA[x].to_numpy() for x in ("time", "cause", "entry", "weight"))
OPTIONS = {"weighted": {"weights": WEIGHT}, "late": {"entry": ENTRY}}
LIMITS = {"z": normal_quantile(0.95), "scale": "log"}


@pytest.mark.parametrize("case", ["weighted", "late", "log_log"])
def test_cumulative_incidence_equals_survfit(case):
    options = LIMITS | OPTIONS.get(case, {"scale": "log-log"})
    curves = [aalen_johansen(TIME, CAUSE, kind, **options) for kind in (1, 2, 3)]
    for column, theirs in R[case].items():
        assert_agrees(np.transpose([curve[column] for curve in curves]), theirs, "kaplan_meier")


@pytest.mark.parametrize("case", OPTIONS)
def test_kaplan_meier_equals_survfit(case):
    curve = kaplan_meier(TIME, CAUSE > 0, **LIMITS, **OPTIONS[case])
    for column, theirs in R[f"{case}_curve"].items():
        assert_agrees(curve[column][:-1], theirs[:-1], "kaplan_meier")
