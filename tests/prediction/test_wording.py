"""Every result speaks in the user's labels, and says what was really done."""

import re
from itertools import pairwise

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import pyrheum as rh
from pyrheum.core.account import Topic
from tests.prediction.courses import courses

NAMES = {"crp": "c_rp", "dose": "do_se", "site": "si_te", "age": "a_ge", "stopped": "stop_ped"}
NAMES |= {"weeks": "wee_ks", "eular": "eu_lar", "change": "chan_ge"}
LABELS = {code: name.upper() for name, code in NAMES.items()}


def labelled(seed):
    table = courses(240, seed).rename(columns=NAMES).drop(columns="reason")
    table["si_te"], table["smo_ke"] = "s_" + table["si_te"], table.index % 2
    table["ga_ps"] = table["a_ge"].mask(table.index % 7 == 0)
    table["eu_lar"] += "_x"
    return rh.declare(
        table,
        order={"eu_lar": ["none_x", "moderate_x", "good_x"]},
        labels=LABELS | {"smo_ke": "Smoker", "ga_ps": "Albumin"},
        value_labels={
            "si_te": {"s_a": "Leeds", "s_b": "Bath", "s_c": "Hull"},
            "eu_lar": {"none_x": "None", "moderate_x": "Moderate", "good_x": "Good"},
        },
    )


DATA, OTHERS = labelled(1), labelled(2)
TERMS = "c_rp + do_se + si_te + smo_ke"
FOLDS = {"splits": rh.kfold(3), "n_jobs": 1}


def validations():
    models = ["logistic", "naive_bayes", rh.RandomForest(ntree=10)]
    options = {"tune": rh.kfold(2), "select": 3, "missing": "indicator", "n_jobs": 1}
    found = rh.validate(
        f"stop_ped ~ {TERMS} + ga_ps", DATA, models, splits=rh.holdout(times=3), **options
    )
    yield from (found, found.roc_curves(), found.calibration(), found.decision_curve())
    yield from (found.representative(), found.by_group("si_te"))
    one = rh.validate("stop_ped ~ c_rp + do_se + smo_ke", DATA, splits=rh.leave_out("si_te"))
    yield from (one, one.importance(), one.shap(rows=30), one.reduced(sizes=1, n_jobs=1))
    yield from (one.learning_curve(n_jobs=1), one.missing_sensitivity(repeats=1, n_jobs=1))


def regressions():
    model = rh.fit(
        "stop_ped ~ rcs(c_rp, 3) + log(a_ge) + si_te * smo_ke + ga_ps", DATA, missing="indicator"
    )
    yield from (model, model.anova(), model.effects(), model.curves(), model.univariable())
    model = rh.fit(f"stop_ped ~ {TERMS}", DATA)
    yield from (
        model.points(),
        model.optimism(times=5),
        model.partial_dependence(),
        model.shrunk(0.9),
    )
    yield from (model.evaluate(OTHERS, times=9), model.evaluate(OTHERS, by="smo_ke"))
    yield model.update(OTHERS, "slope")


def other_models():
    for kind in "lda", "lasso", rh.RandomForest(ntree=9, importance=True), ["lda", "knn", "stack"]:
        yield rh.fit(f"stop_ped ~ {TERMS}", DATA, kind, recalibrate="platt")


def other_outcomes():
    for outcome, at in ("Surv(wee_ks, stop_ped)", 40), ("eu_lar", None), ("chan_ge", None):
        model, found = (
            rh.fit(f"{outcome} ~ {TERMS}", DATA, at=at),
            rh.validate(f"{outcome} ~ {TERMS}", DATA, at=at, **FOLDS),
        )
        yield from (
            model,
            found,
            found.calibration(),
            model.evaluate(OTHERS),
            model.optimism(times=4),
        )
        yield from [model.assumptions()] if outcome != "chan_ge" else []


def statistics():
    curves = [rh.roc(DATA["stop_ped"], DATA[name]) for name in ("c_rp", "a_ge")]
    yield from (curves[0], rh.roc_test(*curves), curves[0].confusion("youden", prevalence=0.1))
    risks = (DATA[["c_rp", "a_ge"]].rank() - 0.5) / len(DATA)
    risks.attrs = DATA.attrs
    yield from (rh.calibration(DATA["stop_ped"], risks), rh.decision_curve(DATA["stop_ped"], risks))
    yield rh.sample_size("validation", prevalence=0.2, auc=0.7, threshold=0.2)
    yield rh.sample_size(parameters=9, rate=0.1, at=2, follow_up=2, r_squared=0.1)


@pytest.mark.parametrize(
    "kind", [validations, regressions, other_models, other_outcomes, statistics]
)
def test_no_code_reaches_a_reader(kind):
    for result in kind():
        answer = result.answer()
        texts = [result.headline(), answer.conclusion, *answer.details]
        texts += [re.sub(r"\(in R's notation.*", "", step.sentence) for step in result.methods()]
        for table in result.displayed(100):
            texts += [table.caption, *table.header, *table.key, *np.ravel(table.rows)]
            assert len(table.header) <= 8
        for plot in result.plots().values():
            plot.on(figure := Figure(), result)
            texts += [plot.caption, *(each.get_text() for each in figure.findobj(Text))]
        coded = [text for text in texts if re.search(r"\w_\w|\bTRUE\b|\bnan\b|is\.na", text)]
        assert not coded, result.headline()
        assert len(answer.conclusion) < 160
        assert len(" ".join(answer.sentences())) < 900


def test_a_models_file_keeps_its_own_labels_and_tidy_keeps_rs_names(tmp_path):
    model = rh.fit("stop_ped ~ si_te + smo_ke + ga_ps", DATA, missing="indicator")
    rh.save(model, tmp_path / "model.json")
    assert "DOSE" not in (tmp_path / "model.json").read_text()
    loaded = rh.load(tmp_path / "model.json")
    sites = ["SITE: Bath (vs Leeds)", "SITE: Hull (vs Leeds)"]
    words = ["Intercept", *sites, "Smoker", "Albumin", "Albumin missing"]
    assert next(iter(loaded.tables().values())).term.tolist() == words
    assert loaded.tidy().term.tolist()[1:4] == ["si_tes_b", "si_tes_c", "smo_ke"]
    assert loaded.answer() == model.answer()


def test_a_fit_says_that_its_performance_is_unknown_and_its_events_few():
    model = rh.fit(f"stop_ped ~ {TERMS}", DATA)
    answer, row = model.answer(), model.tidy().set_index("term").loc["c_rp"]
    assert "is unknown from this fit" in answer.conclusion
    assert answer.details[0].startswith(f"CRP: odds ratio {row.odds_ratio:.2f} (95% CI")
    needed = rh.sample_size(parameters=5, prevalence=model.n_events / 240, nagelkerke=0.15).n
    (found,) = re.findall(r"Too few events: .* 5 parameters needs about (\d+)", answer.cautions[0])
    assert int(found) == pytest.approx(needed, rel=0.01)
    assert "no clear association" in rh.fit("stop_ped ~ si_te + smo_ke", DATA).answer().conclusion


def methods(result):
    return " ".join(step.sentence for step in result.methods())


def test_methods_have_the_settings_that_played_a_part_and_no_others():
    plain = rh.fit(f"stop_ped ~ {TERMS}", DATA, missing="median", seed=77)
    assert not re.search("77|seed|Missing|cutoff", methods(plain))
    assert Topic.FULL_MODEL in plain.topics()
    assert Topic.FULL_MODEL not in rh.fit("stop_ped ~ rcs(c_rp, 3)", DATA).topics()
    options = {"tune": rh.kfold(2), "grids": {"knn": {"n_neighbors": [7, 21]}}, "cutoff": "youden"}
    tuned = rh.validate(
        "stop_ped ~ c_rp + ga_ps", DATA, "knn", missing="knn", seed=77, **options, **FOLDS
    )
    for words in (
        "seed 77",
        "(7 or 21)",
        "2-fold",
        "3-fold",
        "Youden",
        "five nearest",
        "standardised",
    ):
        assert words in methods(tuned)


@pytest.mark.parametrize(
    ("outcome", "options", "said", "unsaid"),
    [
        ("stop_ped", {"select": 9}, "Wald tests", "ranked"),
        ("stop_ped", {"model": rh.Logistic(ridge=1)}, "standardised", "seed"),
        ("stop_ped", {"model": rh.Lasso(random_state=77)}, "random seed: 77", "random seed 1"),
        ("stop_ped", {"model": ["lda", "knn", "stack"]}, "5-fold", "patient's rows"),
        ("stop_ped", {"groups": "pair", "cutoff": "youden"}, "kept each patient's rows", "ranked"),
        ("chan_ge", {}, "t tests", "Wald"),
        ("eu_lar", {}, "most, None, Moderate and Good.*Brant", "hazard"),
        ("Surv(wee_ks, stop_ped)", {}, "Schoenfeld", "competed"),
        ("Surv(wee_ks, si_te)", {"event": ["s_b", "s_c"], "at": 20}, '"Hull" competed', "seed"),
    ],
)
def test_a_fits_methods_are_what_was_done(outcome, options, said, unsaid):
    table = DATA.assign(pair=DATA.index // 2) if "groups" in options else DATA
    found = methods(rh.fit(f"{outcome} ~ c_rp + do_se", table, **options))
    assert re.search(said, found)
    assert unsaid not in found


def test_a_shrunk_model_says_how_it_was_fitted_and_each_factor(tmp_path):
    ridge = rh.fit(f"stop_ped ~ {TERMS}", DATA, rh.Logistic(ridge=2))
    twice = ridge.shrunk(times=9).shrunk(0.5)
    assert re.search(r"Ridge .* in 9 bootstrap .* by 0\.5, and", methods(twice))
    rh.save(twice, tmp_path / "model.json")
    for rowless in rh.load(tmp_path / "model.json"), twice.without_rows():
        assert "an earlier fit were multiplied by 0.5, and" in methods(rowless)
        assert "likelihood" not in methods(rowless)
    assert re.search(r"updated .* by 0\.8", methods(ridge.update(OTHERS, "refit").shrunk(0.8)))


def test_a_validations_methods_are_what_was_done():
    formula, options = "stop_ped ~ c_rp", {"n_jobs": 1}
    two = rh.validate(formula, DATA, ["logistic", "lda"], recalibrate="platt", **FOLDS)
    assert re.search("Logistic .* discriminant .* Platt", methods(two))
    assert "repeat" not in methods(two).replace("repeated within", "")
    assert "after validation by stratified 3-fold" in methods(two.refit())
    few = DATA.head(30).assign(row=range(30))
    alone = methods(rh.validate(formula, few, splits=rh.leave_out("row"), **options))
    assert "mean AUC" not in alone
    assert "No test set had its own AUC" in alone
    timed = rh.validate("Surv(wee_ks, stop_ped) ~ c_rp", DATA, at=20, **FOLDS)
    assert "weighted for censoring" in methods(timed)


@pytest.mark.filterwarnings("ignore:Separation")
def test_an_estimators_cautions_and_notes_name_terms_in_words():
    table = DATA.assign(stop_ped=DATA["stop_ped"] | (DATA["si_te"] == "s_c"), twin=DATA["c_rp"])
    formula = "stop_ped ~ twin + c_rp + si_te"
    model = rh.fit(formula, table)
    assert "No estimate for 'CRP'" in " ".join(model.notes())
    for result in model, rh.validate(formula, table, **FOLDS):
        assert "Separation: 'SITE: Hull (vs Leeds)'" in " ".join(result.answer().cautions)


def test_a_models_file_keeps_the_evidence_against_its_assumption(tmp_path):
    middling = np.where(DATA["c_rp"] > 0, 0, np.sign(DATA["do_se"]))
    table = DATA.assign(grade=np.where(DATA.index % 5, middling, DATA.index % 3 - 1))
    model = rh.fit("grade ~ c_rp", table, "ordinal")
    rh.save(model, tmp_path / "model.json")
    assert "against proportional odds" in model.answer().cautions[-1]
    assert rh.load(tmp_path / "model.json").answer() == model.answer()


def test_a_huge_fit_says_that_its_assumption_is_untested(monkeypatch):
    monkeypatch.setattr("pyrheum.prediction.results.assumptions._MOST_WORK", 100)
    model = rh.fit("eu_lar ~ c_rp", DATA)
    assert "proportional odds only by assumptions()" in model.answer().cautions[-1]
    assert "Brant" not in methods(model)
    assert "Brant" in methods(model.assumptions())


def test_a_horizon_names_the_risks_and_not_the_whole_follow_up():
    model = rh.fit("Surv(wee_ks, stop_ped) ~ c_rp", DATA, at=20)
    assert f"for time to STOPPED: {DATA['stop_ped'].sum()} events" in model.headline()
    assert 'Risks are of "STOPPED by 20 weeks"' in " ".join(model.notes())
    assert model.evaluate(OTHERS).calibration.headline().endswith("STOPPED by 20 weeks")
    found = rh.validate("Surv(wee_ks, stop_ped) ~ c_rp", DATA, at=20, **FOLDS)
    assert "risk of STOPPED by 20 weeks were weighted" in methods(found)
    assert found.plots()["calibration"].caption.endswith('Risks are of "STOPPED by 20 weeks".')


@pytest.mark.parametrize(
    ("values", "event", "words"),
    [
        ([0, 1], None, "the event"),
        (["censored", "death"], "death", "death"),
        ([1, 2], 2, "status: 2"),
    ],
)
def test_a_column_called_status_is_not_what_patients_wait_for(values, event, words):
    table = DATA.assign(status=np.take(values, DATA["stop_ped"].astype(int)))
    model = rh.fit("Surv(wee_ks, status) ~ c_rp", table, event=event)
    assert f"for time to {words}: " in model.headline()


def test_an_answer_names_the_predictors_that_have_no_one_ratio():
    def passed_over(terms):
        return re.findall("effect of (.*), as", " ".join(rh.fit(terms, DATA).answer().details))

    assert passed_over("stop_ped ~ rcs(c_rp, 3) + do_se * smo_ke + a_ge") == [
        "CRP, DOSE and Smoker"
    ]
    assert not passed_over("stop_ped ~ c_rp + log(a_ge)")


def test_models_are_named_as_in_prose():
    formulas = {"early": "stop_ped ~ c_rp", "late": "stop_ped ~ c_rp + do_se"}
    found = rh.validate(formulas, DATA, rh.RandomForest(ntree=10), **FOLDS)
    assert "The random forest was fitted" in methods(found)
    test = rh.roc_test(*found.representative().curves.values())
    assert "the random forest (early)" in test.answer().conclusion
    assert str(rh.fit(f"stop_ped ~ {TERMS}", DATA, "lda", select=2)).count("kept") == 1


def test_only_the_formulas_own_predictors_are_explained():
    helped = rh.validate("stop_ped ~ c_rp + ga_ps", DATA, missing="mice", auxiliary="a_ge", **FOLDS)
    for found in helped.shap(rows=9), helped.importance(repeats=1):
        assert sorted(found.tidy().term) == ["c_rp", "ga_ps"]
    assert "a higher value raises" in helped.shap(rows=30).answer().details[0]
    with pytest.raises(rh.DataError, match="number of predictors, 2"):
        helped.reduced(sizes=2)
    with pytest.raises(rh.DataError, match="needs predictors"):
        rh.validate("stop_ped ~ 1", DATA, **FOLDS).importance()


@pytest.mark.parametrize("n_terms", [3, 30])
def test_long_labels_wrap_and_leave_room_for_the_axes(n_terms):
    table = DATA.assign(**{f"x{j}": np.sin(DATA.index * (j + 1.0)) for j in range(n_terms)})
    labels = {
        f"x{j}": f"Physician's global assessment of disease activity, visit {j}"
        for j in range(n_terms)
    }
    model = rh.fit(f"stop_ped ~ {' + '.join(labels)}", rh.declare(table, labels=labels))
    ax = model.plots()["odds_ratios"].on(figure := Figure(), model)
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert [" ".join(x.get_text().split()) for x in ax.get_yticklabels()] == list(labels.values())
    assert all(upper.y0 >= lower.y1 for upper, lower in pairwise(boxes))
    assert ax.get_position().width > 0.35
    assert 8 * min(8 / figure.get_figheight(), 1) >= 7


def test_the_final_model_keeps_its_validations_alarms():
    table = courses(900).assign(copy=lambda t: t.stopped + t.dose / 10)
    leaky = rh.validate("stopped ~ copy", table, "lda", **FOLDS).refit()
    assert "gives the outcome away" in leaky.answer().cautions[0]
    table["stopped"] = table.change + 2 * (table.site == "a") > 1
    found = rh.validate("stopped ~ crp", table, splits=rh.leave_out("site"))
    assert "intercept differs by site" in " ".join(found.refit().answer().cautions)
