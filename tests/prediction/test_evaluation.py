import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_score, roc_auc_score

import pyrheum as rh


def simulated(n, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"crp": rng.normal(size=n), "age": rng.integers(30, 80, n)})
    return table.assign(flare=(table.crp + rng.logistic(size=n) > 0).astype(int))


TRAIN, EXTERNAL = simulated(100, 1), simulated(90, 2)
VISITS = pd.concat([EXTERNAL.assign(patient=range(90))] * 3, ignore_index=True)
MODEL = rh.fit("flare ~ crp + age", TRAIN)


def test_the_intervals_are_percentiles_of_the_samples_that_r_draws():
    result = MODEL.evaluate(EXTERNAL, times=60, fraction=0.75, level=0.9, seed=4)
    random, risk = rh.RRandom(4), MODEL.predict_proba(EXTERNAL).to_numpy()
    samples = [random.sample(90, 67, replace=True) - 1 for _ in range(60)]
    y, table = EXTERNAL.flare.to_numpy(), result.tidy().set_index("metric")
    for name, score, x in [("auc", roc_auc_score, risk), ("ppv", precision_score, risk >= 0.5)]:
        limits = np.quantile([score(y[rows], x[rows]) for rows in samples], [0.05, 0.95])
        assert table.loc[name].tolist() == pytest.approx([score(y, x), *limits])
    assert "about 15% wider" in " ".join(result.notes())
    legend = result.plot("roc").get_legend().get_texts()[0].get_text()
    assert f"90% CI {table.conf_low['auc']:.2f} to {table.conf_high['auc']:.2f}" in legend


def test_copies_of_a_patient_do_not_narrow_the_intervals():
    once = MODEL.evaluate(VISITS[:90], groups="patient").tidy()
    pd.testing.assert_frame_equal(MODEL.evaluate(EXTERNAL).tidy()[:9], once[:9])
    pd.testing.assert_frame_equal(MODEL.evaluate(VISITS, groups="patient").tidy(), once)
    grouped = rh.fit("flare ~ crp + age", TRAIN.assign(patient=range(100)), groups="patient")
    pd.testing.assert_frame_equal(grouped.evaluate(VISITS.set_index("patient")).tidy(), once)
    assert MODEL.evaluate(VISITS, groups=False).tidy().conf_low[0] > once.conf_low[0]


def test_complete_cases_can_replace_the_models_imputation():
    model = rh.fit("flare ~ crp + age", TRAIN, missing="median")
    gaps = EXTERNAL.assign(crp=EXTERNAL.crp.mask(EXTERNAL.index < 10))
    assert model.evaluate(gaps).glance().n[0] == 90
    complete = model.evaluate(gaps, missing="drop")
    assert complete.left_out.index.tolist() == list(range(10))
    assert complete.tidy().equals(model.evaluate(EXTERNAL[10:]).tidy())


def test_calibration_on_the_training_rows_is_perfect_and_extrapolation_is_counted():
    result = MODEL.evaluate(TRAIN)
    assert result.calibration.glance().slope[0] == pytest.approx(1)
    assert result.plot("calibration").has_data()
    older = EXTERNAL.assign(
        crp=EXTERNAL.crp.clip(-1, 1), age=EXTERNAL.age.clip(40, 70).mask(EXTERNAL.index < 3, 95)
    )
    assert MODEL.evaluate(older).notes() == ["Rows outside the training range: 'age' (3)."]


def test_the_training_rows_are_called_apparent(tmp_path):
    rh.save(MODEL, tmp_path / "model.json")
    shuffled = TRAIN.sample(frac=1, random_state=1, ignore_index=True)
    for model in MODEL, rh.load(tmp_path / "model.json"):
        assert "with apparent AUC" in model.evaluate(shuffled, times=10).answer().conclusion
        assert "pparent" not in model.evaluate(simulated(100, 3), times=10).summary()
    mixed = MODEL.evaluate(pd.concat([TRAIN[:30], EXTERNAL], ignore_index=True), times=10)
    assert "partly apparent" in mixed.answer().conclusion
    assert "trained on 30 of these rows" in mixed.notes()[0]


def test_they_are_known_after_a_text_file_has_cut_their_last_digits(tmp_path):
    exact = TRAIN.assign(crp=TRAIN.crp / 7)
    model = rh.fit("flare ~ crp", exact)
    rh.save(model, tmp_path / "model.json")
    written = exact.assign(crp=[float(f"{crp:.15g}") for crp in exact.crp])  # As R writes them.
    for each in model, rh.load(tmp_path / "model.json"):
        assert each.evaluate(written, interval="analytic").n_trained == len(TRAIN)


@pytest.mark.parametrize("step", [3, 1, 0.1, 0.01])
def test_rows_that_match_by_chance_are_not(step):
    train, new = (simulated(n, n) for n in (100, 3000))
    train, new = (each.assign(crp=(each.crp / step).round() * step) for each in (train, new))
    model = rh.fit("flare ~ crp", train)
    assert model.evaluate(new, interval="analytic").n_trained == 0
    assert model.evaluate(train[:50], interval="analytic").n_trained == 50


def test_samples_that_say_nothing_are_noted():
    few = pd.DataFrame({"crp": [-2, -1, -1.5, 1.5], "age": 50, "flare": [0, 0, 0, 1]})
    notes = " ".join(MODEL.evaluate(few).notes())
    assert "undefined, and do not count" in notes
    assert "Every sample gave the same AUC" in notes


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (VISITS, {}, "Set groups='patient'"),
        (VISITS, {"groups": "patient", "interval": "analytic"}, "patients repeat here"),
        (EXTERNAL, {"groups": "patient"}, "no column 'patient' to name its patients"),
        (EXTERNAL, {"groups": EXTERNAL.age}, "must be the name of a column"),
        (EXTERNAL, {"interval": "analytic", "fraction": 0.75}, "size of a bootstrap sample"),
        (EXTERNAL, {"interval": "exact"}, "interval must be one of"),
        (EXTERNAL, {"times": 1}, "times must be a whole number"),
        (EXTERNAL.assign(flare=1), {}, "exactly two different values"),
    ],
)
def test_bad_input_is_refused(data, options, message):
    with pytest.raises(rh.DataError, match=message):
        MODEL.evaluate(data, **options)
