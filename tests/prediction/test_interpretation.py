import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import pyrheum as rh
from tests.prediction.births import BIRTHS, COX, CURVED, GAPS, LINEAR, LUNG, PLAIN, R
from tests.r_answers import assert_agrees

SIMPLE = "low ~ age + lwt + smoke"


def test_anova_equals_rms():
    found = rh.fit("low ~ rcs(lwt, 3) * smoke + factor(race)", BIRTHS).anova().tidy()
    found = found.set_index(["term", "test"])[["statistic", "df"]]
    spline, both, every = "rcs(lwt, 3)", "rcs(lwt, 3):smoke", "All terms"
    rows = {
        (spline, "overall"): 0, (spline, "interactions"): 1, (spline, "nonlinear"): 2,
        ("smoke", "overall"): 3, ("smoke", "interactions"): 4, ("factor(race)", "overall"): 5,
        (both, "overall"): 6, (both, "nonlinear"): 7,
        (every, "nonlinear"): 9, (every, "overall"): -1,
    }  # fmt: skip
    assert_allclose(
        found.loc[list(rows)], np.array(R["anova"]["joined"])[list(rows.values())], rtol=1e-4
    )
    linear = rh.fit(LINEAR, BIRTHS).anova().tidy()
    assert_agrees(linear[["statistic", "p_value"]][:2], R["anova"]["linear"], "glm")


def test_a_term_of_one_column_has_the_same_test_everywhere_even_when_pooled():
    model = rh.fit(SIMPLE, GAPS, missing="mice")
    for table in (model.anova().tidy(), model.effects().tidy()):
        assert_allclose(table.p_value[:3], model.tidy().p_value[1:])


def test_effects_per_step_and_of_a_spline():
    model = rh.fit(CURVED, BIRTHS)
    found = model.effects({"age": 10, "lwt": (110, 150)}).tidy().set_index("term")
    assert found.contrast.tolist() == ["150 vs 110", "per 10", "1 vs 0"]
    assert_allclose(
        found.loc["lwt", ["estimate", "std_error"]].astype(float), R["contrast"], atol=1e-5
    )
    assert found.odds_ratio["age"] == pytest.approx(
        model.tidy().set_index("term").odds_ratio["age"] ** 10
    )
    curve = model.curves(references={"lwt": 110}).tidy()
    assert np.interp(150, curve.value, curve.estimate) == pytest.approx(R["contrast"][0], abs=1e-3)
    assert curve.query("value == 110").odds_ratio_high.item() == 1


def test_a_splines_columns_stay_out_of_the_forest():
    ax = rh.fit(CURVED, BIRTHS).plot(ax=Figure())
    assert [label.get_text() for label in ax.get_yticklabels()] == ["age", "smoke"]


def test_univariable_is_the_fit_of_each_predictor_alone():
    model = rh.fit(SIMPLE, BIRTHS)
    table = model.univariable().tidy().set_index(["model", "term"])[["estimate", "std_error"]]
    assert_agrees(table.loc["univariable", "lwt"], R["alone"][1], "glm")
    assert_allclose(table.loc["multivariable"], model.tidy()[["estimate", "std_error"]][1:])


def test_a_patients_interval_equals_predict_glm():
    assert_agrees(rh.fit(SIMPLE, BIRTHS).predict_interval(BIRTHS[:5]), R["interval"], "glm")


@pytest.mark.parametrize(
    "options", [{"model": rh.Lasso(penalty=0.01)}, {"recalibrate": "platt"}, {"select": 2}]
)
def test_no_tests_that_do_not_hold(options):
    model = rh.fit(SIMPLE, BIRTHS, **options)
    assert model.effects().tidy().columns.tolist() == ["term", "contrast", "estimate", "odds_ratio"]
    for call in (model.anova, model.univariable, lambda: model.predict_interval(BIRTHS)):
        with pytest.raises(rh.DataError, match="none hold"):
            call()


@pytest.mark.r
@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_the_equation_typed_into_r_gives_the_predictions(tmp_path):
    odd = GAPS.assign(site=np.array(['a"\nb', "c", "d"])[GAPS.race - 1], grade=GAPS.ftv.clip(0, 2))
    odd = odd.assign(site=odd.site.mask(odd.index % 9 == 1)).rename(columns={"age": "age (y)"})
    cases = [
        (rh.fit(CURVED, BIRTHS).shrunk(0.8), BIRTHS),
        (rh.fit("low ~ ns(lwt, 3) * smoke + poly(age, 2) + I(race %in% c(1, 2))", BIRTHS), BIRTHS),
        (rh.fit("low ~ scale(age) + offset(-lwt / 100)", BIRTHS, "firth"), BIRTHS),
        (rh.fit(PLAIN, BIRTHS, "lasso", recalibrate="platt"), BIRTHS),
        (rh.fit(SIMPLE, BIRTHS, recalibrate="isotonic"), BIRTHS),
        (rh.fit("low ~ log(lwt) + site + `age (y)`", odd, missing="indicator"), odd),
        (rh.fit("low ~ 1", BIRTHS), BIRTHS),
        (rh.fit(LINEAR, BIRTHS), BIRTHS),
        (rh.fit("grade ~ smoke + ui", odd, "ordinal"), odd),
        (rh.fit("Surv(time, status) ~ age + strata(sex)", LUNG, at=365), LUNG),
        (rh.fit(COX, LUNG, rh.Lasso(penalty=0.02), at=365), LUNG),
    ]
    lines = []
    for i, (model, data) in enumerate(cases):
        data.to_csv(tmp_path / f"{i}.csv", index=False)
        (tmp_path / f"{i}.R").write_text(model.equation())
        lines.append(f'newdata <- read.csv("{i}.csv", check.names = FALSE, na.strings = "")')
        lines.append(f'cat(sprintf("%.17g", unlist(source("{i}.R")$value)), "\\n")')
    (tmp_path / "all.R").write_text("\n".join(lines))
    printed = subprocess.check_output(["Rscript", "all.R"], cwd=tmp_path, text=True).splitlines()
    for line, (model, data) in zip(printed, cases, strict=True):
        ours = (
            model.predict(data)
            if model.settings["formula"] == LINEAR
            else model.predict_proba(data)
        )
        assert_allclose(np.array(line.split(), float), np.ravel(ours, "F"), rtol=0, atol=1e-8)


def test_points_are_the_coefficients_in_whole_units():
    model = rh.fit("low ~ smoke + ht + ui", BIRTHS)
    slopes, score = model.tidy().estimate[1:].to_numpy(), model.points(most=5)
    expected = np.rint(5 * slopes / slopes.max())
    assert score.tidy().query("level == '1'").points.tolist() == expected.tolist()
    assert_allclose(score.score(BIRTHS).total, BIRTHS[["smoke", "ht", "ui"]] @ expected)
    fine = model.points(most=1000)
    assert_allclose(fine.score(BIRTHS).predicted, model.predict_proba(BIRTHS), atol=1e-3)


def test_bands_start_at_their_breaks_and_the_loss_is_measured():
    score = rh.fit("low ~ lwt + smoke", BIRTHS).points(breaks={"lwt": [110, 150]})
    assert score.tidy().level[:3].tolist() == ["below 110", "110 to below 150", "150 or more"]
    totals = score.score(pd.DataFrame({"lwt": [109.9, 110, 150], "smoke": 0})).total
    assert totals.tolist() == score.tidy().points[:3].tolist()
    assert score.accuracy().score[0] == pytest.approx(
        rh.roc(BIRTHS.low, score.score(BIRTHS).total).auc
    )
    assert score.risks().n.sum() == 189


def test_the_nomogram_reads_off_the_models_risk():
    model = rh.fit(SIMPLE, BIRTHS)
    _, *predictors, total, risk = model.points().rulers()
    patient = {"age": 20, "lwt": 120, "smoke": 1}
    marks = {"age": "20", "lwt": "120", "smoke": "Yes"}
    points = sum(x.places[x.labels.index(marks[x.name])] for x in predictors)
    place = np.interp(points, np.array(total.labels, float), total.places)
    read = np.interp(place, risk.places, np.array(risk.labels, float))
    assert read == pytest.approx(model.predict_proba(patient).item(), abs=0.005)


@pytest.mark.parametrize("formula", ["low ~ lwt + smoke", "low ~ smoke", "low ~ age + lwt"])
def test_a_forest_plot_labels_the_ratio_of_no_effect(formula):
    ax = rh.fit(formula, BIRTHS).plot("odds_ratios", Figure())
    assert np.isclose(ax.get_xticks(), 1).any()


def test_printed_text_has_no_double_sign_or_undefined_slope():
    cox = rh.fit("Surv(bwt, smoke) ~ ftv + age", BIRTHS)
    assert "exp(lp + " in cox.equation(at=3000)
    with pytest.raises(rh.DataError, match=r"or to equation\(\)"):
        cox.equation()
    assert rh.fit("low ~ 1", BIRTHS).optimism(times=4).answer().details[-1].endswith("50%.")


def skewed_marker():
    random = np.random.default_rng(1)
    crp = random.lognormal(0.3, 1.1, 600).round(1) + 0.1
    return pd.DataFrame({"crp": crp.round(1), "flare": random.random(600) < crp / (2 + crp)})


def test_a_logged_marker_is_banded_by_ratios_and_keeps_its_accuracy():
    score = rh.fit("flare ~ log(crp)", skewed_marker(), groups=False).points()
    assert score.tidy().level[1:4].tolist() == ["0.5 to below 1", "1 to below 2", "2 to below 5"]
    assert score.accuracy().loss[0] < 0.02


def test_every_patient_is_on_the_nomograms_scale():
    cohort = skewed_marker()
    ruler = rh.fit("flare ~ log(crp)", cohort, groups=False).points().rulers()[1]
    marks = np.array(ruler.labels, float)
    assert marks[[0, -1]].tolist() == [cohort.crp.min(), cohort.crp.max()]
    assert_allclose(ruler.places, 100 * np.log(marks / marks[0]) / np.log(marks[-1] / marks[0]))
    assert np.diff(ruler.places).max() < 20


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rh.fit("low ~ age * smoke", BIRTHS).points(), "a term joins 'age'"),
        (lambda: rh.fit(SIMPLE, BIRTHS).points(breaks={"age": [90]}), "every band"),
        (lambda: rh.fit(SIMPLE, BIRTHS).effects({"height": 1}), "'height'"),
        (lambda: rh.fit(SIMPLE, BIRTHS).effects({"age": "ten"}), "step of 'age'"),
        (lambda: rh.fit(SIMPLE, BIRTHS, "lda").equation(), "needs a regression"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(rh.DataError, match=message):
        call()


@pytest.mark.parametrize("kind", ["binary", "number", "graded", "time"])
def test_every_kind_of_outcome_has_every_table_and_figure(kind):
    model = {
        "binary": lambda: rh.fit(CURVED, BIRTHS),
        "number": lambda: rh.fit(LINEAR, BIRTHS),
        "graded": lambda: rh.fit("pmin(ftv, 2) ~ rcs(age, 3) + smoke", BIRTHS, "ordinal"),
        "time": lambda: rh.fit(COX, LUNG, at=365),
    }[kind]()
    results = [model.anova(), model.effects(), model.curves(), model.univariable(), model.points()]
    for result in [*results, model.optimism(times=4, n_jobs=1), model.shrunk(0.9)]:
        assert result.headline() in str(result.summary())
        for name in result.plots().keys() - {"partial_dependence"}:
            assert result.plot(name, Figure()).has_data()
