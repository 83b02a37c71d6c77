"""What a validation concludes. benchmarks/model_verdicts.py has the long simulations."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu, norm

import pyrheum as rh
from benchmarks import model_verdicts
from tests.prediction.courses import courses

FOLDS = {"splits": rh.kfold(5), "n_jobs": 1}
OUTCOMES = ["stopped", "change", "eular", "Surv(weeks, stopped)"]


def test_in_one_test_set_the_statistic_is_mann_and_whitneys(cohort):
    result = rh.validate({"a": "y ~ x2", "b": "y ~ x0"}, cohort, splits=rh.holdout(times=1))
    own = result.predictions.query("formula == 'b'")
    cases, controls = (own.probability[own.observed == y] for y in (True, False))
    p_value = mannwhitneyu(cases, controls, use_continuity=False, method="asymptotic").pvalue
    z = norm.isf(p_value / 2) * np.sqrt(len(own) / (len(own) - 1))
    found = result.against_chance().iloc[1]
    assert found.statistic == pytest.approx(z)
    assert found.p_value == pytest.approx(2 * 2 * norm.sf(z))


@pytest.mark.parametrize("design", ["15 events in 150", "3 trials left out", "Time to an event"])
def test_noise_seldom_beats_chance(design):
    assert max(model_verdicts.beating_chance(design, 0, 30)) <= 2 / 30


@pytest.mark.parametrize("design", ["150 patients", "3 trials left out", "A skewed number"])
def test_a_weak_signal_mostly_does(design):
    assert model_verdicts.beating_chance(design, model_verdicts.WEAK, 15)[0] > 0.5


@pytest.mark.parametrize("verdict", [x for x in model_verdicts.OTHERS if "associated" not in x])
def test_verdicts_on_risks_are_mostly_right(verdict):
    rate = model_verdicts.rate(verdict, 40)
    assert rate > 0.8 if verdict.startswith("Rightly") else rate <= 0.1


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_every_kind_of_outcome_is_told_from_chance(outcome):
    formula = f"{outcome} ~ crp + dose"
    real, noise = (rh.validate(formula, courses(300, effect=x), **FOLDS) for x in (1, 0))
    assert (real.beats_chance, noise.beats_chance) == (True, False)
    main = real.tidy().iloc[0]
    assert f"{main.estimate:.2f} (95% CI {main.conf_low:.2f}" in real.answer().conclusion
    assert "calibration slope" in " ".join(real.answer().sentences())
    assert "does not clearly beat chance" in noise.answer().conclusion


@pytest.mark.parametrize("outcome", ["stopped", "change"])
def test_a_report_has_one_calibration_slope(outcome):
    result = rh.validate(f"{outcome} ~ crp + age", courses(), splits=rh.kfold(3, repeats=2))
    row = result.tidy().set_index("metric").loc["slope", ["estimate", "conf_low", "conf_high"]]
    shown = result.calibration().tables()["Calibration"][["slope", "slope_low", "slope_high"]]
    assert shown.iloc[0].tolist() == pytest.approx(row.tolist())


def test_leaving_one_out_has_a_pooled_area_and_a_verdict(cohort):
    result = rh.validate("y ~ x0 + x1", cohort[:60], splits=rh.kfold(60), n_jobs=1)
    expected = f"better than chance: pooled AUC {result.pooled().pooled[0]:.2f}."
    assert result.beats_chance
    assert result.answer().conclusion.endswith(expected)


def test_the_best_is_named_only_if_the_data_tell_it_from_the_rest(cohort):
    formulas = {"noise": "y ~ x2", "signal": "y ~ x0 + x1"}
    clear = rh.validate(formulas, cohort, splits=rh.kfold(5, repeats=4), n_jobs=1)
    answer, lead = clear.answer(), -clear.compare().estimate[0]
    assert answer.conclusion.startswith('Logistic regression (signal) predicts "y" better: AUC')
    assert f"leads logistic regression (noise) in AUC by {lead:.2f}" in answer.details[0]
    assert next(iter(clear.tables().values())).chosen.tolist() == [False, True]
    alike = rh.validate("y ~ x0 + x1", cohort, ["logistic", "lda"], **FOLDS)
    assert alike.answer().conclusion.startswith("The data cannot tell the 2 models")
    once = rh.validate(formulas, cohort, splits=rh.holdout(times=1))
    assert once.answer().conclusion.startswith("These splits cannot test which model")


def test_overfitted_risks_and_a_copy_of_the_outcome_are_cautions(cohort):
    noise = pd.DataFrame(np.random.default_rng(2).normal(size=(150, 25))).add_prefix("z")
    overfitted = rh.validate("y ~ .", cohort.join(noise), **FOLDS)
    slope = overfitted.tidy().set_index("metric").estimate["slope"]
    assert f"too extreme, with calibration slope {slope:.2f}" in overfitted.answer().cautions[0]
    assert overfitted.answer().cautions[0] in overfitted.refit().answer().cautions
    leaked = rh.validate("y ~ .", cohort.assign(x5=cohort.y + cohort.x5 / 9), "lda", **FOLDS)
    assert "gives the outcome away" in leaked.answer().cautions[0]


def test_a_regression_on_too_few_patients_is_a_caution():
    def cautions(n, model):
        result = rh.validate("stopped ~ crp + dose + site", courses(n, effect=2), model, **FOLDS)
        assert result.beats_chance
        return " ".join(result.answer().cautions)

    assert "4 parameters needs about" in cautions(200, "logistic")
    assert "Too few" not in cautions(2000, "logistic")
    assert "Too few" not in cautions(200, rh.RandomForest(ntree=50))


def test_nothing_that_looks_into_a_model_at_chance_is_a_finding(tmp_path):
    result = rh.validate("stopped ~ crp + dose", courses(effect=0), ["logistic", "lda"], **FOLDS)
    assert (
        result.answer().conclusion == 'Neither model clearly beats chance at predicting "stopped".'
    )
    assert not next(iter(result.tables().values())).chosen.any()
    model = result.refit("logistic")
    rh.save(model, tmp_path / "model.json")
    loaded = rh.load(tmp_path / "model.json")
    assert "did not clearly beat chance" in loaded.answer().conclusion
    parts = [result.importance(), result.shap(), result.reduced(sizes=1), model.effects()]
    parts += [model.points(), model.anova(), loaded.partial_dependence(data=courses())]
    for part in parts:
        assert "did not beat chance" in part.answer().conclusion
        assert any(caption.startswith("Not a finding") for caption in part.tables())
    for part in (*parts[:2], *parts[3:], model):
        assert not any(plot.reported for plot in part.plots().values())


def test_a_forest_at_chance_gives_its_test_and_ranks_no_predictor():
    models = {"logistic": "logistic", "forest": rh.RandomForest(ntree=20)}
    forest = rh.validate("stopped ~ crp + dose", courses(effect=0), models, **FOLDS).refit("forest")
    assert forest.answer().conclusion.endswith("allowing for 2 models.")
    assert "against chance, p = " in forest.answer().conclusion
    assert list(forest.tables()) == ["The fit as a whole"]
