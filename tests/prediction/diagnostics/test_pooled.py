import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import pyrheum as rh


class FiveTimes(KFold):
    def split(self, X, y, groups):
        return list(super().split(X)) * 5


def test_one_round_of_folds_is_plain_calibration(result):
    own = result.predictions.query("model == 'forest'")
    expected = rh.calibration(own.observed, {"forest": own.probability}, bins=5)
    found = result.calibration("forest", bins=5)
    pd.testing.assert_frame_equal(found.tidy(), expected.tidy())
    pd.testing.assert_frame_equal(found.coefficients, expected.coefficients)


def test_testing_rows_again_does_not_narrow_the_intervals(simulated):
    result = rh.validate("y ~ .", simulated, splits=FiveTimes(3))
    once = result.predictions.query("split <= 3")
    expected = rh.calibration(once.observed, once.probability, groups=once.row, bins=[0, 0.5, 1])
    found = result.calibration(bins=[0, 0.5, 1])
    np.testing.assert_allclose(found.coefficients.std_error, expected.coefficients.std_error, 1e-6)
    np.testing.assert_allclose(found.tidy().conf_low, expected.tidy().conf_low)
    assert "750 test predictions of 150 rows" in found.headline()


def test_net_benefit_is_per_prediction(simulated):
    data = simulated.assign(y=simulated.y.map({0: "well", 1: "flare"}))
    result = rh.validate("y ~ .", data, event="flare", splits=rh.holdout(times=4))
    treated = result.predictions.query("probability >= 0.2").observed
    expected = ((treated == "flare").sum() - (treated == "well").sum() / 4) / (4 * 45)
    found = result.decision_curve(thresholds=[0.2])
    assert found.tidy().net_benefit.item() == pytest.approx(expected)
    assert "for y: flare" in found.headline()
