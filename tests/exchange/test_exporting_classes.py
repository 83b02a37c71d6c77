from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pyrheum as rh
from pyrheum.mixture.models.growth.random_effects import STRUCTURES
from r_bridge import RError, RWarning
from tests.exchange.in_r import assert_same, exported
from tests.mixture.cohorts import simulated

pytestmark = [pytest.mark.r, pytest.mark.filterwarnings("ignore:With . classes, only one")]
MEASURED = {"continuous": ["crp", "esr"], "counts": ["joints"], "starts": 2}


def answers(seed, n=300):
    """Items of every kind with gaps, of which the two sides of each joint nearly agree."""
    random = np.random.default_rng(seed)
    severity, group = random.normal(size=n), random.random(n) < 0.4
    table = {}
    for j in range(8):
        own = severity + (2 * group if j < 4 else -1 * group) + random.logistic(size=n)
        for side in "lr":
            table[f"{'hand' if j < 4 else 'foot'}_{j}{side}"] = own + random.normal(0, 0.4, n) > 0
    table = pd.DataFrame(table).astype(float)
    table["pain"] = np.array(["mild", "moderate", "severe"])[np.digitize(severity, [-0.5, 0.5])]
    table["pain"] = table.pain.where(random.random(n) < 0.5, "mild")
    table["drug"] = random.choice(list("xyz"), n)
    table["crp"], table["esr"] = random.lognormal(severity / 2, 1, (2, n))
    table["joints"] = random.poisson(np.exp(1 + severity / 2))
    return table.mask(random.random(table.shape) < 0.1)


OLD, NEW = answers(1), answers(2, 60)
NEW.iloc[0] = np.nan


def check(classes, new, folder):
    for rows in new, new[-1:]:
        assert_same(exported(classes, rows, folder, confidential=True), classes.predict_proba(rows))


@pytest.mark.parametrize(
    "options",
    [
        {"k": 1},
        {"k": 3},
        {"k": 2, "equal_variances": True},
        {"k": 2, "dependent": [("hand_0l", "pain", "hand_0r"), ("drug", "foot_5l")]},
    ],
)
def test_latent_classes(options, tmp_path):
    check(rh.lca(OLD, **MEASURED, **options), NEW, tmp_path)


def test_severity_classes_with_their_severities(tmp_path):
    classes = rh.lca(OLD, 2, model="severity", **MEASURED)
    fit = classes.parameters
    assert fit.skeleton.recoding.bundles
    skeleton = replace(fit.skeleton, links=((1, 0),))
    linked = replace(fit, skeleton=skeleton, point=fit.point._replace(links=np.array([0.4])))
    for each in classes, replace(classes, parameters=linked):
        check(each, NEW, tmp_path)
        theirs = exported(each, NEW, tmp_path, "predict_pyrheum(new, severity = TRUE)")
        assert_same(theirs, each.predict_severity(NEW))


def test_results_that_hold_classes_and_named_classes(tmp_path):
    items = simulated(200, 2, gaps=0.05)[0].set_axis(range(10), axis=1)
    for result in rh.subgroups(items, k=[1, 2]), rh.consensus(items, k=2, times=3):
        assert_same(exported(result, items, tmp_path), result.classes.predict_proba(items))
    named = result.classes.named({2: 'Feet "first"\nstop()', 1: "Légère"})
    check(named, items, tmp_path)
    names = exported(named, items, tmp_path, "colnames(predict_pyrheum(new))")
    assert list(names) == list(named.classes)


@pytest.mark.parametrize(
    ("change", "message"), [({"drug": "w"}, "'drug' has 'w'"), ({"joints": 1.5}, "must be 0, 1, 2")]
)
def test_r_stops_at_an_answer_that_we_refuse(change, message, tmp_path):
    with pytest.raises(RError, match=message):
        exported(rh.lca(OLD, 2, **MEASURED), NEW.assign(**change), tmp_path)


def visits(seed, n=80):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"id": np.arange(n).repeat(6), "month": np.tile([0, 1, 3, 6, 9, 12], n)})
    level, falling = random.normal(size=n)[table.id], (table.id % 3 == 0) * table.month / 6
    table["das"] = 4 + level / 2 - falling + random.normal(0, 0.6, len(table))
    table["haq"] = (1 + level / 2 - falling / 2 + random.normal(0, 0.6, len(table))).clip(0, 2)
    table["haq"] = table.haq.mask(random.random(len(table)) < 0.1)
    table["arm"], table["age"] = np.where(table.id % 2, "a", "b"), random.normal(50, 9, n)[table.id]
    table["crp"] = np.exp(table.das)
    return table.sample(frac=0.9, random_state=seed)


def courses(table, scores, **options):
    options = {"time": "month", "k": 2, "starts": 2, "transform": None} | options
    return rh.trajectory_classes(
        table, scores, id="id", **{"floor": None, "ceiling": None} | options
    )


LIMITS = {"floor": {"haq": 0}, "ceiling": {"haq": 2}}


@pytest.mark.parametrize(
    ("scores", "options"),
    [
        ("das", {"random": "none"}),
        ("das", {"random": "slope", "spline": 3}),
        ("crp", {"random": "intercept", "transform": "log", "covariates": "arm * month + age"}),
        ("haq", {"random": "none", **LIMITS}),
        ("haq", {"random": "intercept", "transform": "sqrt", **LIMITS}),
        (["das", "haq"], {"random": "slope", **LIMITS}),
    ],
)
def test_trajectory_classes(scores, options, tmp_path):
    new = visits(2, 30)
    new.loc[new.id == 3, ["das", "haq", "crp"]] = np.nan
    new.loc[new.id == 4, "age"] = np.nan
    check(courses(visits(1), scores, **options), new, tmp_path)


@pytest.mark.parametrize("random", ["skewed intercept", "skewed curve"])
def test_skewed_random_effects(random, tmp_path):
    classes, effects = courses(visits(1), "haq", random="none", **LIMITS), STRUCTURES[random]
    free = effects.free(1, 3)
    loadings = free * np.random.default_rng(1).normal(0, 0.4, free.shape)
    fit = replace(classes.parameters, random=effects, loadings=loadings)
    selection = classes.selection.assign(random=random)
    check(replace(classes, parameters=fit, selection=selection), visits(2, 30), tmp_path)


@pytest.mark.parametrize(("stagger", "baseline"), [(0, None), (7, None), (7, "start")])
def test_visits_by_date(stagger, baseline, tmp_path):
    table = visits(1)
    table["start"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(stagger * table.id, "D")
    table["date"] = table.start + pd.to_timedelta(30 * table.month, "D")
    classes = courses(table, "das", time="date", baseline=baseline, random="intercept")
    call = "predict_pyrheum(transform(new, date = as.Date(date), start = as.POSIXct(start)))"
    assert_same(exported(classes, table, tmp_path, call), classes.predict_proba(table))
    with pytest.raises(RError, match="'date' must hold dates"):
        exported(classes, table, tmp_path)


def test_r_warns_of_late_visits_and_stops_at_repeated_ones(tmp_path):
    classes, new = courses(visits(1), "das", random="intercept"), visits(2, 9)
    late = new.assign(month=new.month.replace(12, 40))
    with pytest.warns(RWarning, match="beyond the curves"):
        theirs = exported(classes, late, tmp_path)
    assert_same(theirs, classes.predict_proba(new[new.month < 12]))
    with pytest.raises(RError, match="two rows at one time"):
        exported(classes, pd.concat([new, new]), tmp_path)
