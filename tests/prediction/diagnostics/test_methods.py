import pickle

import pandas as pd
import pytest
from matplotlib.figure import Figure

import pyrheum as rh
from pyrheum.prediction.training import resamples

LABEL = "_$\\bad$ <b>"
OPTIONS = {
    "roc_curves": {},
    "calibration": {},
    "decision_curve": {},
    "importance": {"repeats": 1},
    "shap": {"rows": 20, "background": 5, "n_jobs": 1},
    "learning_curve": {"fractions": [0.5, 1]},
    "missing_sensitivity": {"fractions": [0.1], "repeats": 1},
    "reduced": {"sizes": 2},
}


def texts(result, kind, **options):
    figure = Figure()
    ax = result.plots()[kind].on(figure, result, **options)
    figure.draw_without_rendering()
    legend = [box.get_title(), *box.get_texts()] if (box := ax.get_legend()) else []
    return [text.get_text() for text in (ax.title, *legend, *ax.get_yticklabels())]


@pytest.mark.parametrize("method", OPTIONS)
def test_each_pickles_sums_up_and_draws_the_users_text(simulated, method):
    result = rh.validate("y ~ .", simulated, {LABEL: rh.RandomForest(ntree=5)}, splits=rh.kfold(2))
    found = getattr(result, method)(**OPTIONS[method])
    copy = pickle.loads(pickle.dumps(found))
    pd.testing.assert_frame_equal(copy.tidy(), found.tidy())
    assert len(copy.glance()) == 1
    assert "<b>" not in copy.summary().html
    for kind in copy.plots():
        assert any(LABEL in text for text in texts(copy, kind))


@pytest.mark.parametrize("kind", ["roc", "roc_models", "calibration", "decision_curve"])
def test_a_validations_own_figures_fit_nothing_and_pick_a_model(result, kind, monkeypatch):
    monkeypatch.delattr(resamples, "train")
    shown = " ".join(texts(result, kind, model="forest"))
    assert "forest" in shown
    assert "logistic" not in shown.lower()


def test_figures_show_the_leading_predictors(result):
    shown = texts(result.importance("logistic"), "importance", top=1)
    assert shown == ["Logistic regression: top 1 of 4 predictors", "crp"]


def test_leaving_one_out_still_has_a_roc_figure(one_at_a_time):
    assert any(text.startswith("pooled: AUC") for text in texts(one_at_a_time, "roc"))


@pytest.mark.parametrize("kind", ["roc_models", "calibration", "decision_curve"])
def test_ten_models_fit_on_the_page(simulated, kind):
    result = rh.validate(
        "y ~ .", simulated, {f"ridge {k}": rh.Logistic(ridge=k) for k in range(10)}
    )
    figure = Figure()
    ax = result.plots()[kind].on(figure, result)
    figure.draw_without_rendering()
    assert all(figure.bbox.contains(*corner) for corner in ax.get_tightbbox().corners())
