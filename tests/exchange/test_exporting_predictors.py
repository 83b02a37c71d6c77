import os
import subprocess

import numpy as np
import pandas as pd
import pytest

import pyrheum as rh
from r_bridge import RError
from tests.exchange.in_r import assert_same, exported, r
from tests.prediction.courses import GRADES, courses

pytestmark = pytest.mark.r


def cohort(seed):
    table = courses(240, seed)
    return table.assign(
        flare=table.change > 0,
        smoker=table.index % 3 == 0,
        stage=table.index % 4 + 1,
        grade=pd.Categorical.from_codes(table.index // 2 % 3, GRADES, ordered=True),
    )


def with_gaps(table):
    gaps = np.random.default_rng(2).random((len(table), 3)) < 0.15
    return table.assign(
        **{x: table[x].mask(gaps[:, j]) for j, x in enumerate(["crp", "site", "age"])}
    )


OLD, NEW = cohort(1), cohort(2)
TERMS = "crp * site + ns(age, 3) + poly(dose, 2) + smoker + factor(stage) + grade"
SMALL = rh.RandomForest(ntree=25, importance=True)


@pytest.mark.parametrize(
    ("formula", "model", "options"),
    [
        (f"flare ~ {TERMS}", "logistic", {}),
        ("flare ~ rcs(age, 4) + offset(crp / 2) + cut(dose, c(-9, 0, 1, 9))", "firth", {}),
        ("flare ~ I(site %in% c('a', 'b')) + I(grade > 'none') + scale(age)", "logistic", {}),
        (f"flare ~ {TERMS}", "lasso", {}),
        (f"flare ~ {TERMS}", "lda", {}),
        ("flare ~ crp + site", "lda", {"event": False, "recalibrate": "platt"}),
        ("flare ~ crp + dose", "logistic", {"recalibrate": "platt"}),
        ("flare ~ crp + dose", "logistic", {"recalibrate": "isotonic"}),
        ("flare ~ 1", "logistic", {}),
        (f"eular ~ {TERMS}", "ordinal", {}),
        (f"Surv(weeks, stopped) ~ {TERMS}", "cox", {"at": 30}),
        ("Surv(weeks, stopped) ~ crp + dose + age", "lasso", {"at": 30}),
        ("Surv(weeks, stopped) ~ crp + strata(site, smoker)", "cox", {"at": 30}),
        ("Surv(weeks, reason) ~ crp + dose", "cox", {"at": 30, "event": "inefficacy"}),
        ("Surv(weeks, reason) ~ crp + strata(site)", "cox", {"at": 30, "event": "inefficacy"}),
        (f"flare ~ {TERMS} + I(age > 50) + cut(crp, c(-9, 0, 9))", SMALL, {}),
        ("flare ~ crp + site", SMALL, {"event": False, "recalibrate": "platt"}),
    ],
)
def test_r_predicts_as_we_do_and_a_gap_gives_na(formula, model, options, tmp_path):
    fitted, new = rh.fit(formula, OLD, model, **options), with_gaps(NEW)
    ours = fitted.predict_proba(new, missing="drop")
    assert_same(exported(fitted, new, tmp_path, confidential=True), ours)
    assert_same(
        exported(fitted, NEW[:1], tmp_path, confidential=True), fitted.predict_proba(NEW[:1])
    )


@pytest.mark.parametrize("model", ["linear", "lasso"])
def test_a_number_is_predicted(model, tmp_path):
    fitted = rh.fit(f"change ~ {TERMS}", OLD, model)
    assert_same(exported(fitted, NEW, tmp_path), fitted.predict(NEW))


@pytest.mark.parametrize(
    "options",
    [
        {"missing": "median"},
        {"missing": "indicator"},
        {"missing": "indicator", "select": 3},
        {"missing": "mice", "imputations": 2},
        {"missing": "mice", "imputations": 2, "indicate": "site", "auxiliary": "change"},
        {"missing": "mice", "imputations": 2, "select": 2},
        {"missing": "median", "model": SMALL},
    ],
)
def test_gaps_are_filled_as_we_fill_them(options, tmp_path):
    fitted = rh.fit("flare ~ crp + site + log(age) + dose + smoker", with_gaps(OLD), **options)
    for new in with_gaps(NEW), with_gaps(NEW).drop(columns="change").assign(site=None):
        assert_same(exported(fitted, new, tmp_path, confidential=True), fitted.predict_proba(new))


def test_revised_stacked_and_loaded_models(tmp_path):
    published = rh.published_model(
        "flare ~ crp + site",
        {"(Intercept)": 0.1, "crp": 1, "siteb": 0.2, "sitec": -0.3},
        levels={"site": list("abc")},
    )
    plain = rh.fit("flare ~ crp + site", OLD)
    rh.save(plain, tmp_path / "model.json")
    stack = rh.fit("flare ~ crp + site", OLD, {"glm": "logistic", "trees": SMALL, "all": "stack"})
    loaded = rh.load(tmp_path / "model.json")
    for model in published, published.update(OLD, "slope"), plain.shrunk(0.8), loaded, stack:
        assert_same(exported(model, NEW, tmp_path, confidential=True), model.predict_proba(NEW))


@pytest.mark.parametrize(
    ("estimator", "outcome"),
    [
        (rh.Logistic(), "flare"),
        (rh.Lasso(penalty=0.05), "flare"),
        (rh.LDA(), "eular"),
        (rh.RandomForest(ntree=9), "eular"),
    ],
)
def test_a_bare_estimator_gives_every_class(estimator, outcome, tmp_path):
    columns = ["crp", "dose", "age"]
    estimator.fit(OLD[columns], OLD[outcome])
    ours = estimator.predict_proba(NEW[columns])
    assert_same(exported(estimator, NEW, tmp_path, confidential=True), ours)


def test_a_forest_is_an_object_that_randomforest_takes_as_its_own(tmp_path):
    forest = rh.fit("flare ~ crp + log(age) + site + grade + smoker + stage", OLD, SMALL)
    with pytest.raises(rh.ModelFileError, match="confidential=True"):
        rh.to_r(forest, tmp_path / "forest.rds")
    path = rh.to_r(forest, tmp_path / "forest.rds", confidential=True)
    code = """
        loadNamespace("randomForest")
        ours <- readRDS(path)
        x <- with(old, data.frame(crp, log(age), factor(site), grade, smoker, stage))
        set.seed(1)
        theirs <- randomForest::randomForest(x, factor(old$flare), ntree = 25, importance = TRUE)
        same <- function(f) isTRUE(all.equal(f(ours), f(theirs), check.attributes = FALSE))
        list(risks = predict(ours, new, type = "prob")[, 2], printed = capture.output(ours),
             trees = same(function(fit) randomForest::getTree(fit, 25)),
             importance = same(randomForest::importance))
    """
    found = r(code, path=str(path), old=OLD, new=NEW)
    assert_same(found["risks"], forest.predict_proba(NEW))
    assert found["trees"] == found["importance"] == [True]
    assert "Number of trees: 25" in " ".join(found["printed"])
    with pytest.raises(RError, match="New factor levels"):
        r(code, path=str(path), old=OLD, new=NEW.assign(site="z"))


def test_a_horizon_given_here_keeps_a_cox_model_from_being_confidential(tmp_path):
    cox = rh.fit("Surv(weeks, stopped) ~ crp + strata(site)", OLD)
    assert_same(exported(cox, NEW, tmp_path, at=20), cox.predict_proba(NEW, at=20))
    assert "CONFIDENTIAL" not in (tmp_path / "model.R").read_text()
    last = OLD.groupby("site").weeks.max()
    with pytest.raises(RError, match="stratum that was not followed"):
        exported(cox, NEW, tmp_path, at=last.min() + 1)


def test_a_file_with_one_horizon_gives_no_other(tmp_path):
    rh.save(rh.fit("Surv(weeks, stopped) ~ crp", OLD, at=30), tmp_path / "cox.json")
    loaded = rh.load(tmp_path / "cox.json")
    for write in loaded.equation, lambda at: rh.to_r(loaded, tmp_path / "cox.R", at=at):
        with pytest.raises(rh.DataError, match="only the risk by 30"):
            write(at=10)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"site": "z"}, "'site' has 'z', but the model takes only 'a', 'b', 'c'"),
        ({"stage": 7}, "'stage' has '7'"),
        ({"smoker": "perhaps"}, "'smoker' has 'perhaps'"),
        ({"age": "<5"}, "'age' has '<5', but the model takes only finite numbers"),
        ({"age": 0}, "infinite or undefined in row 1"),
        ({"dose": 10}, "outside the levels of cut"),
    ],
)
def test_r_stops_at_what_we_refuse(change, message, tmp_path):
    formula = "flare ~ site + factor(stage) + smoker + log(age) + cut(dose, c(-9, 0, 9))"
    with pytest.raises(RError, match=message):
        exported(rh.fit(formula, OLD), NEW.assign(**change), tmp_path)


def test_columns_are_read_by_name_and_label_whatever_their_type(tmp_path):
    model = rh.fit("flare ~ site + factor(stage) + smoker + age", OLD)
    new = NEW.assign(
        site=pd.Categorical(NEW.site, list("cba")),
        stage=pd.Categorical(NEW.stage, [4, 3, 2, 1]),
        smoker=NEW.smoker.astype(int),
        age=pd.Categorical(NEW.age.round()),
    ).iloc[:, ::-1]
    assert_same(exported(model, new, tmp_path), model.predict_proba(NEW.round({"age": 0})))
    with pytest.raises(RError, match="needs one column named 'age'"):
        exported(model, new.drop(columns="age"), tmp_path)


READ = "predict_pyrheum(read.csv(file.path(dirname(path), 'new.csv')))"


def test_a_table_is_taken_as_read_csv_gives_it(tmp_path):
    names = {"crp": "CRP (mg/l)", "change": "change, %"}
    old, new = (
        table.assign(
            sex=np.where(table.smoker, "F", "M"), ward=table.stage.map("{:02}".format)
        ).rename(columns=names)
        for table in (with_gaps(OLD), with_gaps(NEW))
    )
    options = {"missing": "mice", "imputations": 2, "auxiliary": "change, %"}
    model = rh.fit("flare ~ `CRP (mg/l)` + sex + ward", old, **options)
    for rows in new, new[:1]:
        rows.to_csv(tmp_path / "new.csv")
        found = exported(model, rows, tmp_path, READ, confidential=True)
        assert_same(found, model.predict_proba(rows))
    new.assign(**{"CRP [mg/l]": 0}).iloc[:, ::-1].to_csv(tmp_path / "new.csv")
    with pytest.raises(RError, match="needs one column named 'CRP"):
        exported(model, new, tmp_path, READ, confidential=True)


@pytest.mark.parametrize("model", ["logistic", SMALL])
def test_one_patient_who_lacks_the_value_of_a_spline_gets_na(model, tmp_path):
    fitted = rh.fit("flare ~ ns(age, 3)", OLD, model)
    assert np.isnan(exported(fitted, NEW[:1].assign(age=np.nan), tmp_path, confidential=True))


def test_a_patient_at_a_threshold_stays_on_its_side(tmp_path):
    model = rh.fit(f"flare ~ cut(crp, c(-9, {1 / 3}, 9)) + I(dose > {1 / 3})", OLD)
    new = NEW.assign(crp=1 / 3, dose=1 / 3)
    assert_same(exported(model, new, tmp_path), model.predict_proba(new))


@pytest.mark.parametrize("model", ["logistic", SMALL])
def test_names_and_labels_stay_text(model, tmp_path):
    names = ['a"b', "x`y", "two\nlines", "größe\xa0cm", "back\\slash", "if", "newdata", "\x1b関節"]
    labels = {"a": '");stop("ran', "b": "line\nstop('ran')", "c": "é\u202e\\"}
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(240, len(names))), columns=names)
    table = table.assign(**{"site\rstop()": OLD.site.map(labels), "flare": OLD.flare})
    fitted = rh.fit("flare ~ .", table, model)
    assert_same(exported(fitted, table, tmp_path, confidential=True), fitted.predict_proba(table))


@pytest.mark.parametrize(
    ("make", "name", "message"),
    [
        (lambda: rh.fit("flare ~ crp", OLD, "svm"), "m.R", "cannot be written in R"),
        (lambda: rh.fit("flare ~ crp", OLD, "naive_bayes"), "m.R", "cannot be written in R"),
        (lambda: rh.fit("flare ~ crp + age", with_gaps(OLD), missing="knn"), "m.R", '"knn"'),
        (lambda: rh.fit("Surv(weeks, stopped) ~ crp", OLD), "m.R", "needs a horizon"),
        (lambda: rh.fit("flare ~ crp", OLD, SMALL), "m.R", "confidential=True"),
        (lambda: rh.fit("flare ~ crp", OLD), "m.rds", "End the name in .R"),
        (lambda: rh.fit("flare ~ crp", OLD), "m.csv", "cannot be written as .csv"),
        (lambda: rh.roc(OLD.flare, OLD.crp), "m.R", "A RocCurve cannot be written in R"),
        (rh.Logistic, "m.R", "not fitted"),
    ],
)
def test_a_refusal_writes_nothing(make, name, message, tmp_path):
    with pytest.raises(rh.PyrheumError, match=message):
        rh.to_r(make(), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_script_runs_in_base_r_alone_whatever_the_locale(tmp_path):
    table = OLD.rename(columns={"age": "größe"}).replace({"site": {"a": "Zürich"}})
    model = rh.fit("flare ~ ns(größe, 2) + site", table)
    rh.to_r(model, tmp_path / "model.R")
    table.to_csv(tmp_path / "new.csv")
    code = (
        'source("model.R"); new <- utils::read.csv("new.csv", check.names = FALSE);'
        'cat(sprintf("%.15g", predict_pyrheum(new)))'
    )
    for locale in "C", "C.UTF-8":
        done = subprocess.run(
            ["Rscript", "--vanilla", "-e", code],
            cwd=tmp_path,
            env=os.environ | {"LC_ALL": locale},
            capture_output=True,
            check=True,
        )
        assert_same(np.array(done.stdout.split(), float), model.predict_proba(table))
