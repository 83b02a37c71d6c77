import pytest
from sklearn.naive_bayes import GaussianNB

import pyrheum as rh
import r_bridge
from tests.crosscheck.cohorts import SITE, disagreements, patients

DATA = patients().drop(columns="weeks")
FOREST = rh.RandomForest(ntree=25)


@pytest.mark.r
@pytest.mark.parametrize("model", ["logistic", "lda", FOREST], ids=str)
@pytest.mark.parametrize(
    ("formula", "event"),
    [
        ("flare ~ .", "yes"),
        ("flare ~ crp:smokes + smokes + age", "no"),
        ("flare ~ log(age)", "yes"),
    ],
)
def test_models_agree(model, formula, event):
    assert disagreements(rh.fit(formula, DATA, model, event=event)) == set()


@pytest.mark.r
@pytest.mark.parametrize(
    "model",
    [
        rh.LDA(prior=[0.2, 0.8]),
        rh.Logistic(fit_intercept=False),
        rh.RandomForest(ntree=20, replace=False, importance=True, mtry=3, nodesize=4, maxnodes=9),
        rh.RandomForest(
            ntree=20, sampsize={"yes": 20, "no": 30}, classwt=[1, 3], cutoff=[0.7, 0.3]
        ),
        rh.RandomForest(ntree=1, random_state=rh.RRandom(-7)),
        rh.RandomForest(ntree=20, block_size=6, importance=True, cutoff=[0.7, 0.3]),
        rh.RandomForest(ntree=4, block_size=4, random_state=rh.RRandom(3, "rounding")),
    ],
    ids=range(7),
)
def test_options_reach_r(model):
    assert disagreements(rh.fit("flare ~ .", DATA, model)) == set()


@pytest.mark.r
@pytest.mark.parametrize("model", ["logistic", "lda", FOREST], ids=str)
@pytest.mark.parametrize(
    "options",
    [
        {"missing": "median", "indicate": "crp"},
        {"missing": "drop", "select": 2},
        {"missing": "drop", "recalibrate": "platt"},
    ],
    ids=range(3),
)
def test_steps_round_the_fit_are_said_to_be_unchecked(model, options):
    gappy = DATA.assign(crp=DATA["crp"].mask(DATA["age"] % 9 == 0))
    check = rh.cross_check(rh.fit("flare ~ .", gappy, model, **options))
    assert check.agrees
    assert "R repeats the final fit" in check.notes()[-1]


@pytest.mark.r
def test_perturbed_models_disagree():
    logistic, lda, forest = (rh.fit("flare ~ .", DATA, m) for m in ("logistic", "lda", FOREST))
    logistic.estimator.coef_[0, 0] += 1e-4
    assert disagreements(logistic) >= {"coefficient: crp", "predicted probabilities"}
    lda.estimator.scaling_[1] += 1e-8
    assert disagreements(lda) == {"scaling: age"}
    forest.estimator.random_state = 2
    assert disagreements(forest) >= {"mean decrease in Gini", "out-of-bag votes"}


@pytest.mark.r
def test_aliased_and_separated_terms_are_not_counted_as_agreeing():
    data = DATA.assign(months=12 * DATA["age"], rare=(DATA["flare"] == "yes") & (DATA["age"] > 75))
    with pytest.warns(rh.PyrheumWarning, match="Separation"):
        model = rh.fit("flare ~ age + months + rare", data)
    check = rh.cross_check(model)
    assert check.agrees
    assert not check.tidy()["quantity"].str.contains("months|rare").any()
    assert "Separation" in check.notes()[0]


@pytest.mark.r
def test_r_s_warnings_are_issued_and_recorded():
    with pytest.warns(rh.PyrheumWarning):
        model = rh.fit("flare ~ crp + age + months", DATA.assign(months=12 * DATA["age"]), "lda")
    with pytest.warns(rh.PyrheumWarning, match="R warned: variables are collinear") as caught:
        check = rh.cross_check(model)
    assert caught[0].filename == __file__
    assert check.notes() == ["R warned: variables are collinear"]


@pytest.mark.r
def test_an_old_random_forest_is_named_as_the_cause():
    def cause(version):
        return r_bridge.run(["forest"], "forest_cause", {"version": version, "processor": "x86_64"})

    assert "randomForest 4.6.14 breaks ties" in cause("4.6.14")[0]
    assert cause("4.7.1.1") is None


@pytest.mark.r
@pytest.mark.parametrize("model", ["logistic", "lda", FOREST], ids=str)
@pytest.mark.filterwarnings("ignore:.* is confidential")
def test_a_loaded_model_needs_its_rows(model, tmp_path):
    rh.save(rh.fit("flare ~ .", DATA, model, seed=9), tmp_path / "model.json", confidential=True)
    loaded = rh.load(tmp_path / "model.json")
    with pytest.raises(rh.DataError, match=r"holds no patient rows.*data="):
        rh.cross_check(loaded)
    assert disagreements(loaded, data=DATA.astype({SITE: str}).iloc[:, ::-1]) == set()
    assert disagreements(loaded, data=DATA.assign(crp=DATA["crp"].round()))


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (GaussianNB(), "GaussianNB"),
        (rh.Logistic(ridge=1), "Ridge logistic regression"),
        (rh.RandomForest(ntree=3, max_depth=2), "max_depth"),
    ],
)
def test_a_model_without_a_counterpart_says_so(model, name):
    with pytest.raises(rh.DataError, match=f"{name} has no counterpart in R"):
        rh.cross_check(rh.fit("flare ~ crp", DATA, model))
