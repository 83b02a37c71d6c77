import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyrheum as rh
from pyrheum.exchange import saved_estimators
from tests.exchange.in_r import assert_same, exported, r
from tests.exchange.test_exporting_predictors import NEW, OLD

pytestmark = pytest.mark.r
POLCA = Path(__file__).parent / "files" / "polca.RData"
SETTING = """
    Surv <- survival::Surv; strata <- survival::strata; coxph <- survival::coxph
    ns <- splines::ns; bs <- splines::bs; polr <- MASS::polr; lda <- MASS::lda
    randomForest <- randomForest::randomForest
    typed <- function(d) transform(d,
        site = factor(site), y = factor(flare, labels = c("no", "yes")), twice = 2 * crp,
        eular = ordered(eular, c("none", "moderate", "good")), w = 1 + stage %% 2,
        status = 1 + stopped, text = site)
    old <- typed(old); new <- typed(new)
    set.seed(1)
"""
OLD, NEW = (
    each.assign(
        y=np.where(each.flare, "yes", "no"),
        twice=2 * each.crp,
        status=1 + each.stopped,
        text=each.site,
    )
    for each in (OLD, NEW)
)


def saved(call, folder, then="NULL", keep=""):
    """Save a fit as a colleague would, whose workspace does not travel with it."""
    code = f"""{SETTING}
        fit <- {call}
        answer <- suppressWarnings({then})
        for (part in c("terms", "formula")) {{
          if (is.list(fit) && !is.null(fit[[part]])) environment(fit[[part]]) <- globalenv()
        }}
        if (!is.null(fit[["model"]])) attr(fit$model, "terms") <- fit$terms
        {keep or "saveRDS(fit, path)"}
        answer
    """
    return folder / "fit.rds", r(code, old=OLD, new=NEW, path=str(folder / "fit.rds"))


def check_whole(model, predict, theirs, folder):
    """It predicts as R does, evaluates, prints, reports, and saves."""
    assert_same(predict(model), theirs)
    assert len(model.evaluate(NEW, interval="analytic").tidy())
    assert "Fitted by R's" in str(model.summary())
    rh.save(model, folder / "model.json", confidential=True)
    if model.disclosures():
        with pytest.warns(rh.PyrheumWarning, match="confidential"):
            loaded = rh.load(folder / "model.json")
    else:
        loaded = rh.load(folder / "model.json")
    assert_same(predict(loaded), theirs)


def risks(model):
    return model.predict_proba(NEW)


RIGHT_SIDES = [
    "crp * site + smoker + text:dose",
    "relevel(site, 'b') + relevel(factor(stage), ref = '3') + grade * crp",
    "log(age) + poly(dose, 3) + I(crp^2) + ns(age, df = 3) + scale(weeks)",
    "splines::bs(age, knots = c(50, 60), Boundary.knots = c(0, 99)) + poly(crp, 2, raw = T)",
    "cut(age, c(0, 50, 60, 99), c('a', 'b', 'c'), include.lowest = TRUE) + (crp > 0)",
    "factor(stage, levels = 4:1, labels = letters[1:4]) + factor(pmin(floor(age / 50), 1))",
    "ordered(stage) + C(site, sum) + as.numeric(crp > 0)",
]


@pytest.mark.parametrize(
    "call",
    [
        *(f"glm(y ~ {right}, binomial, old)" for right in RIGHT_SIDES),
        "glm(flare ~ crp + twice + grade + offset(dose / 2), binomial, old, weights = w)",
        "glm(I(change > 0) ~ site * smoker - 1, binomial, old, offset = crp, subset = age > 45)",
        "glm(y ~ site * crp, quasibinomial, old, contrasts = list(site = 'contr.helmert'))",
        "glm(y ~ . - site, binomial, old[c('y', 'site', 'crp')], model = FALSE, y = FALSE)",
        "glm(y ~ I(site == 'b') + factor(stage, labels = letters[1:4]), binomial, old)",
        "glm(y ~ 1, binomial, old)",
    ],
)
def test_glm(call, tmp_path):
    path, theirs = saved(call, tmp_path, "predict(fit, new, type = 'response')")
    check_whole(rh.from_r(path), risks, theirs, tmp_path)


@pytest.mark.parametrize(
    "call",
    [
        *(f"lm(change ~ {right}, old, model = FALSE)" for right in RIGHT_SIDES),
        "lm(log(weeks) ~ crp + twice + site + offset(dose), old, weights = w)",
        "glm(change ~ grade - 1, gaussian, old)",
    ],
)
def test_lm(call, tmp_path):
    path, theirs = saved(call, tmp_path, "predict(fit, new)")
    check_whole(rh.from_r(path), lambda model: model.predict(NEW), theirs, tmp_path)


@pytest.mark.parametrize("right", RIGHT_SIDES[:3])
def test_polr_and_lda(right, tmp_path):
    path, theirs = saved(f"polr(eular ~ {right}, old)", tmp_path, "predict(fit, new, 'probs')")
    check_whole(rh.from_r(path), risks, theirs, tmp_path)
    call = f"lda(y ~ {right}, old, prior = c(0.7, 0.3))"
    path, theirs = saved(call, tmp_path, "predict(fit, new)$posterior")
    check_whole(rh.from_r(path), risks, theirs[:, 1], tmp_path)
    assert_same(risks(rh.from_r(path, event="no")), theirs[:, 0])


SURVFIT = """vapply(seq_len(nrow(new)), function(i) {
    1 - summary(survival::survfit(fit, new[i, ], se.fit = FALSE), times = 30)$surv
}, 0)"""


@pytest.mark.parametrize(
    ("call", "options"),
    [
        ("Surv(weeks, stopped) ~ grade * crp + factor(stage), old", {}),
        ("Surv(weeks, status) ~ ns(age, 2) + crp + twice, old, ties = 'breslow'", {"event": 2}),
        ("Surv(weeks, status) ~ crp + strata(site, stage), old", {"data": OLD}),
        ("Surv(weeks, status == 2) ~ crp + strata(stage), old, model = TRUE, weights = w", {}),
        ("Surv(weeks, stopped) ~ crp + strata(site) + strata(smoker), old, x = TRUE", {}),
        ("Surv(weeks, stopped) ~ crp + offset(dose / 2 + 1), old, model = TRUE", {}),
    ],
)
def test_coxph(call, options, tmp_path):
    path, theirs = saved(f"coxph({call})", tmp_path, SURVFIT.replace("nrow(new)", "20"))
    model = rh.from_r(path, at=30, **options)
    check_whole(model, lambda model: risks(model)[:20], theirs, tmp_path)
    assert_same(exported(model, NEW[:20], tmp_path), theirs)


@pytest.mark.parametrize(
    ("call", "options"),
    [
        ("y ~ crp + site + smoker + stage, old, importance = TRUE, cutoff = c(0.7, 0.3)", {}),
        ("y ~ crp + grade + text, old", {"data": OLD}),
        ("old[c('crp', 'site', 'grade', 'smoker')], old$y", {}),
        ("x = as.matrix(old[c('crp', 'age')]), y = factor(old[['y']])", {}),
    ],
)
def test_randomforest(call, options, tmp_path):
    path, theirs = saved(f"randomForest({call}, ntree = 30)", tmp_path, "predict(fit, new, 'prob')")
    check_whole(rh.from_r(path, **options), risks, theirs[:, 1], tmp_path)


WORKSPACE = "save(list = setdiff(ls(), c('new', 'answer')), file = path)"
CHANCES = {
    "glm": "predict(fit, new, type = 'response')",
    "polr": "predict(fit, new, 'probs')",
    "lda": "predict(fit, new)$posterior[, 2]",
    "coxph": SURVFIT.replace("nrow(new)", "20"),
    "randomForest": "predict(fit, new, 'prob')[, 2]",
}


@pytest.mark.parametrize(
    ("call", "plain"),
    [
        (
            "glm(old$y ~ log(old$age) * old$site + poly(old[['crp']], 2), binomial)",
            "glm(y ~ log(age) * site + poly(crp, 2), binomial, old)",
        ),
        ("polr(old$eular ~ old$crp + old[, 'site'])", "polr(eular ~ crp + site, old)"),
        ("lda(old$y ~ old$crp + old$site)", "lda(y ~ crp + site, old)"),
        (
            "{attach(list(old = old), name = 'own'); on.exit(detach('own'));"
            "randomForest(old$y ~ old$crp + old$site, ntree = 9)}",
            "randomForest(y ~ crp + site, old, ntree = 9)",
        ),
        (
            "coxph(Surv(old$weeks, old$stopped, type = 'right') ~ old$crp + strata(old$site))",
            "coxph(Surv(weeks, stopped) ~ crp + strata(site), old)",
        ),
        (
            "{y <- old$y; age <- old$age; glm(y ~ log(age), binomial)}",
            "glm(y ~ log(age), binomial, old)",
        ),
        (
            "{old$crp <- cbind(old$crp); glm(y ~ crp, binomial, old)}",
            "glm(y ~ crp, binomial, old)",
        ),
        (
            "glm(y ~ I(age > median(age)) + I(crp - mean(old$crp)), binomial, old)",
            "glm(y ~ I(age > median(old$age)) + crp, binomial, old)",
        ),
        (
            "{ends <- c(-9, 0, 9); coxph(Surv(weeks, stopped) ~ cut(crp, ends), old)}",
            "coxph(Surv(weeks, stopped) ~ I(crp > 0), old)",
        ),
    ],
)
def test_a_formula_that_leans_on_its_workspace_is_the_plain_one(call, plain, tmp_path):
    kind = plain.split("(")[0]
    theirs = saved(plain, tmp_path, CHANCES[kind])[1]
    path = saved(call, tmp_path, keep=WORKSPACE)[0]
    model = rh.from_r(path, at=30 if kind == "coxph" else None)
    check_whole(model, lambda model: risks(model)[: len(theirs)], theirs, tmp_path)
    assert model.evaluate(OLD, interval="analytic").n_trained == len(OLD)


def test_quartiles_of_the_fit_keep_each_patient_in_their_band(tmp_path):
    call = "glm(y ~ cut(crp, quantile(crp), include.lowest = TRUE), binomial, old[-(1:3), ])"
    path, theirs = saved(call, tmp_path, "fitted(fit)")
    model = rh.from_r(path)
    assert_same(model.predict_proba(OLD[3:]), theirs)
    assert_same(exported(model, OLD[3:], tmp_path), theirs)
    assert "'quantile(crp)'" in " ".join(model.notes())


def test_a_cutoff_that_has_changed_in_the_workspace_is_refused(tmp_path):
    call = "{limit <- 50; glm(y ~ I(age > limit), binomial, old)}"
    with pytest.raises(rh.ModelFileError, match="lacks the values of 'limit'"):
        rh.from_r(saved(call, tmp_path, keep=f"limit <- 60; {WORKSPACE}")[0])


@pytest.mark.parametrize(
    ("call", "keep"),
    [
        ("lm(change ~ log(age), old[train, ])", WORKSPACE),
        ("randomForest(y ~ age, old, subset = train, ntree = 9)", WORKSPACE),
        ("glm(y ~ log(age), binomial, old, subset = train, weights = old$w)", ""),
    ],
)
def test_the_rows_of_a_training_split_are_known(call, keep, tmp_path):
    model = rh.from_r(saved(f"{{train <- 101:200; {call}}}", tmp_path, keep=keep)[0])
    assert model.evaluate(OLD, interval="analytic").n_trained == 100


def test_gaps_weights_and_blanks_are_told(tmp_path):
    table = "within(old, {crp[1:7] <- NA; text[text == 'c'] <- ''})"
    call = f"glm(y ~ crp + text, binomial, {table}, weights = w, na.action = na.exclude)"
    model = rh.from_r(saved(call, tmp_path)[0])
    assert model.predict_proba({"crp": np.nan, "text": "a"}).isna().all()
    for words in "left out 7 rows", "R weighted the rows", "blank in 'text'":
        assert words in " ".join(model.notes())


def test_a_forest_comes_back_from_r_and_a_matrix_lda_opens(tmp_path):
    forest = rh.fit("y ~ crp + site", OLD, rh.RandomForest(ntree=9))
    back = rh.from_r(rh.to_r(forest, tmp_path / "forest.rds", confidential=True))
    assert_same(risks(back), risks(forest))
    then = "predict(fit, new[c('crp', 'age')])$posterior[, 2]"
    path, theirs = saved("lda(old[c('crp', 'age')], old$y)", tmp_path, then)
    check_whole(rh.from_r(path), risks, theirs, tmp_path)


@pytest.mark.parametrize(
    ("call", "formula", "tolerance"),
    [
        ("glm({}, binomial, old)", "y ~ grade * crp + twice + site", 1e-4),
        ("lm({}, old)", "change ~ grade * crp + twice + site", 1e-8),
        ("polr({}, old)", "eular ~ grade + crp", 1e-3),
        ("coxph({}, old)", "Surv(weeks, stopped) ~ grade * crp + twice", 1e-6),
    ],
)
def test_other_contrasts_give_the_table_of_treatment_contrasts(call, formula, tolerance, tmp_path):
    code = call.format(formula).replace("old", "transform(old, grade = factor(grade, ordered = F))")
    then = "coef(summary(fit))"
    theirs = saved(code.replace("polr(", "polr(Hess = TRUE, "), tmp_path, then)[1]
    table = rh.from_r(saved(call.format(formula), tmp_path)[0]).tidy()
    assert table.estimate.isna().tolist() == (table.term == "twice").tolist()
    theirs = theirs[~np.isnan(theirs[:, 0])][:, [0, 2 if "coxph" in call else 1]]
    ours = table[["estimate", "std_error"]].dropna().to_numpy()
    np.testing.assert_allclose(np.sort(ours, axis=0), np.sort(theirs, axis=0), atol=tolerance)


def test_the_training_rows_are_known_where_the_file_has_them(tmp_path):
    path = saved("lda(y ~ crp, old)", tmp_path, keep="save(fit, old, file = path)")[0]
    model = rh.from_r(path)
    assert "apparent" in str(model.evaluate(OLD, interval="analytic")).lower()
    assert model.evaluate(pd.concat([OLD[:60], NEW], ignore_index=True), times=10).n_trained == 60
    assert model.ranges == {"crp": (OLD.crp.min(), OLD.crp.max())}
    path = saved("glm(y ~ factor(floor(age / 85)), binomial, within(old, age[1] <- 90))", tmp_path)[
        0
    ]
    with pytest.raises(rh.ModelFileError, match="one or two patients"):
        rh.save(rh.from_r(path), tmp_path / "model.json")
    rh.report(model, path=tmp_path / "report.html")
    assert "Fitted by R" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    "call", ["randomForest(y ~ crp, old, ntree = 9)", "lm(age ~ I(crp^2), old)"]
)
def test_a_fit_without_its_table_says_how_little_it_knows_of_its_patients(call, tmp_path):
    model = rh.from_r(saved(call, tmp_path)[0])
    whole, part = (model.evaluate(rows, interval="analytic") for rows in (OLD, OLD[1:]))
    assert whole.n_trained == len(OLD)
    assert "by their counts alone" in whole.answer().cautions[0]
    assert "other rows" not in part.answer().conclusion
    assert any("would go unnoticed" in note for note in part.notes())


def test_a_fit_keeps_its_labels_and_its_origin_in_a_model_file(tmp_path):
    table = """within(old, {
        attr(crp, "label") <- "CRP (mg/l)"; attr(stage, "labels") <- c(Early = 1, Late = 2)
    })"""
    imported = rh.from_r(saved(f"glm(y ~ crp + factor(stage), binomial, {table})", tmp_path)[0])
    rh.save(imported, tmp_path / "model.json")
    for model in imported, rh.load(tmp_path / "model.json"):
        assert "CRP (mg/l)" in str(model)
        assert "stage: Late" in str(model)
        assert "was taken from R's glm" in model.methods()[1].sentence
        with pytest.raises(rh.DataError, match="from_r has compared"):
            rh.cross_check(model, data=OLD)


def test_a_table_from_python_need_not_have_the_types_of_r(tmp_path):
    table = "transform(old, y = relevel(y, 'yes'), stage = factor(stage))"
    call = f"glm(y ~ relevel(site, 'b') + stage, binomial, {table}, model = FALSE)"
    model = rh.from_r(saved(call, tmp_path)[0], data=OLD)
    assert model.labels == ("yes", "no")
    assert "apparent" in str(model.evaluate(OLD, interval="analytic")).lower()
    path = saved("randomForest(y ~ grade + crp, old, ntree = 2)", tmp_path)[0]
    for data, message in (
        (OLD.astype({"grade": str}), "Categorical"),
        (NEW, "not the table"),
    ):
        with pytest.raises(rh.ModelFileError, match=message):
            rh.from_r(path, data=data)


def test_an_outcome_that_is_no_column_is_named_by_the_user(tmp_path):
    call = "glm(cbind(stage, 5 - stage) ~ crp, binomial, old)"
    path, theirs = saved(call, tmp_path, "predict(fit, new, type = 'response')")
    assert (rh.from_r(path).n, rh.from_r(path).n_events) == (5 * len(OLD), OLD.stage.sum())
    model = rh.from_r(path, outcome="flare")
    check_whole(model, risks, theirs, tmp_path)
    path = saved("{times <- with(old, Surv(weeks, stopped)); coxph(times ~ crp, old)}", tmp_path)[0]
    assert "R's outcome was times" in " ".join(rh.from_r(path).notes())
    assert len(rh.from_r(path, outcome="Surv(weeks, stopped)").evaluate(NEW).tidy())


@pytest.mark.parametrize("name", ["with_gaps", "complete"])
def test_polca_opens_without_its_package(name, tmp_path):
    theirs = r(
        "load(path); get(name)[c('y', 'posterior', 'P', 'llik', 'bic', 'predclass')]",
        path=str(POLCA),
        name=name,
    )
    classes = rh.from_r(POLCA, name=name)
    rh.save(classes, tmp_path / "classes.json")
    for each in classes, rh.load(tmp_path / "classes.json"):
        np.testing.assert_allclose(each.predict_proba(theirs["y"]), theirs["posterior"], atol=1e-4)
        assert each.predict(theirs["y"]).tolist() == theirs["predclass"].tolist()
        assert each.verdict == rh.lca(theirs["y"], classes.k).verdict
        assert each.statistics["bic"] == pytest.approx(theirs["bic"][0], abs=1e-6)
    rh.report(classes, path=tmp_path / "report.html")
    assert "skin" in (tmp_path / "report.html").read_text()


def test_polca_that_stopped_early_or_has_one_class():
    theirs = r("load(path); list(y = early$y, posterior = early_posterior)", path=str(POLCA))
    early = rh.from_r(POLCA, name="early")
    assert_same(early.predict_proba(theirs["y"][5:]), theirs["posterior"][5:])
    assert "did not converge" in str(early)
    bic = r("load(path); single$bic", path=str(POLCA))[0]
    assert rh.from_r(POLCA, name="single").statistics["bic"] == pytest.approx(bic, abs=1e-6)


def test_polca_whose_answers_we_would_misread_is_refused(tmp_path):
    code = "load(path); complete$y$hand <- 3 - complete$y$hand; saveRDS(complete, to)"
    r(code, path=str(POLCA), to=str(tmp_path / "fit.rds"))
    with pytest.raises(rh.ModelFileError, match="would differ from R's"):
        rh.from_r(tmp_path / "fit.rds")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("glm(stage ~ crp, poisson, old)", r"family is poisson\(log\)"),
        ("glm(y ~ crp, binomial('probit'), old)", r"binomial\(probit\)"),
        ("glm(eular ~ crp, binomial, old)", "outcome has the levels"),
        ("polr(eular ~ crp, old, method = 'cloglog')", "link is cloglog"),
        ("MASS::rlm(change ~ crp, old)", "holds a 'rlm'"),
        ("old", "holds a 'data.frame'"),
        ("lm(old[, 1] ~ old[, 2])", r"term old\[, 2\] names no column"),
        ("lm(change ~ crp + new$crp, old)", "takes 'crp' in two ways"),
        ("lm(change ~ I(age - mean(age)), old)", r"lacks the values of 'mean\(age\)'"),
        ("{old_age <- 50; glm(y ~ I(age > old_age), binomial, old)}", "uses 'old_age'"),
        ("replace(lm(change ~ crp, old), 'fitted.values', list(NULL))", "published_model"),
        ("replace(coxph(Surv(weeks, stopped) ~ crp, old), 'coefficients', 1)", "changed after"),
        ("lda(y ~ crp, old, CV = TRUE)", "CV = TRUE"),
        ("list(lm(change ~ crp, old), lm(change ~ age, old))", "'1', '2'. Choose one"),
        ("lm(change ~ I(scale(age)^2), old)", r"cannot compute its term I\(scale"),
        ("lm(change ~ cut(age, 3), old)", "cut|made up"),
        ("lm(change ~ sin(age), old)", r"cannot compute its term sin\(age\)"),
        ("lm(change ~ I(text == 'a'), old)", "lacks the levels of 'text'"),
        ("lm(change ~ factor(stage, labels = 4:1), old)", "values behind the labels"),
        ("lm(change ~ C(site, poly, 1), old)", "columns of"),
        ("lda(eular ~ crp, old)", "3 classes"),
        ("randomForest(change ~ crp, old, ntree = 2)", "forest for regression"),
        ("randomForest(y ~ crp, old, ntree = 2, keep.forest = FALSE)", "no trees"),
        ("randomForest(y ~ grade, old, ntree = 2)", "lacks the levels of 'grade'"),
        ("coxph(Surv(weeks, stopped) ~ crp + strata(site), old)", "model = TRUE"),
        ("coxph(Surv(weeks, stopped) ~ crp * strata(site), old, x = TRUE)", "with strata"),
        ("coxph(Surv(weeks, stopped) ~ survival::pspline(age), old)", "'coxph.penal'"),
        ("list(a = lm(change ~ crp, old), b = lm(change ~ age, old))", "'a', 'b'. Choose one"),
    ],
)
def test_what_cannot_be_represented_is_refused_by_name(call, message, tmp_path):
    with pytest.raises(rh.ModelFileError, match=message):
        rh.from_r(saved(call, tmp_path)[0])


def test_other_refusals(tmp_path):
    path = saved("lm(change ~ crp, old)", tmp_path)[0]
    (tmp_path / "text.rds").write_text("not R's")
    for file, options, message in [
        (POLCA, {"name": "by_age"}, "depend on the covariates 'age'"),
        (POLCA, {"name": "other"}, "it has no 'other'"),
        (path, {"data": NEW}, "data is not the table"),
        (path, {"at": 3}, "at= is a horizon"),
        (path, {"event": 1}, "has no event="),
        (tmp_path / "text.rds", {}, "not a file of R's"),
        (tmp_path / "absent.rds", {}, "There is no file"),
    ]:
        with pytest.raises(rh.ModelFileError, match=message):
            rh.from_r(file, **options)


def test_a_model_that_would_disagree_with_r_is_refused(tmp_path, monkeypatch):
    changed = saved_estimators._changed
    monkeypatch.setattr(saved_estimators, "_changed", lambda x, change: changed(x, 1.001 * change))
    with pytest.raises(rh.ModelFileError, match="would differ from R's"):
        rh.from_r(saved("lm(change ~ crp, old)", tmp_path)[0])


def test_load_and_read_table_never_start_r(tmp_path):
    model = saved("lm(change ~ crp, old)", tmp_path)[0]
    rh.save(rh.from_r(model), tmp_path / "model.json")
    r("saveRDS(old, path)", old=OLD, path=str(tmp_path / "table.rds"))
    code = """if True:
        import contextlib, sys
        import pyrheum as rh
        started = []
        sys.addaudithook(lambda event, args: event == "subprocess.Popen" and started.append(args))
        rh.load("model.json"), rh.read_table("table.rds")
        for opening in rh.load, rh.read_table:
            with contextlib.suppress(rh.PyrheumError):
                opening("fit.rds")
        assert not started and not {"r_bridge", "rpy2"} & set(sys.modules), started
        rh.from_r("fit.rds")
        assert started
    """
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
