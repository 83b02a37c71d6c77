"""Names, and all else that is built once, on each kind of classes."""

import numpy as np
import pandas as pd
import pytest

import pyrheum as rh
from tests.mixture.cohorts import simulated

ITEMS, TRUTH = simulated(300, 3, [2] * 8 + [3] * 12, gaps=0.02)
NAMES, ORDER = {3: "Feet", 1: "Mild"}, ["Feet", "Mild", "Class 2"]


@pytest.fixture(scope="module", params=["independent", "paired", "severity", "growth"])
def fitted(request):
    if request.param == "growth":
        visits = rh.datasets.ra_courses().visits
        options = {"id": "patient", "time": "month", "k": 3, "random": "intercept", "starts": 4}
        return rh.trajectory_classes(visits, "das28", **options), visits
    options = {"paired": {"dependent": [("q0", "q9")]}, "severity": {"model": "severity"}}
    starts = 1 if request.param == "severity" else 4
    return rh.lca(ITEMS, 3, starts=starts, **options.get(request.param, {})), ITEMS


def other_variables(classes):
    rng, n = np.random.default_rng(0), len(classes.labels)
    columns = {"x": rng.normal(size=n), "weeks": rng.exponential(size=n), "stopped": 1}
    return pd.DataFrame(columns, classes.labels.index)


def test_names_carry_through_labels_tables_figures_and_files(fitted, tmp_path):
    classes, table = fitted
    named = classes.named(NAMES)
    assert named.labels.cat.categories.tolist() == ORDER
    assert named.labels.tolist() == classes.labels.map(NAMES | {2: "Class 2"}).tolist()
    np.testing.assert_allclose(named.posterior, classes.posterior[[3, 1, 2]], atol=1e-9)
    for each in (named.sizes, named.tidy(), named.quality().tidy(), named.distinguishing()):
        assert each["class"].unique().tolist() == ORDER
    assert named.sentences()[0].startswith("Feet (")
    assert named.at(3).classes.tolist() == ORDER
    for kind in named.plots().keys() - {"bic", "residuals"}:
        texts = named.plot(kind).figure.findobj(lambda artist: hasattr(artist, "get_text"))
        assert any("Feet" in text.get_text() for text in texts), kind
    rh.save(named, tmp_path / "named.json")
    loaded = rh.load(tmp_path / "named.json")
    pd.testing.assert_series_equal(loaded.predict(table), named.labels)
    assert loaded.sentences() == named.sentences()


def test_naming_only_changes_the_reference(fitted):
    classes, data = fitted[0], other_variables(fitted[0])
    odds = classes.covariates(data, "x", reference=3)
    ratios = classes.survival(data, time="weeks", status="stopped", reference=3).hazard_ratios
    named = classes.named(NAMES)
    for before, after in [
        (odds.tidy(), named.covariates(data, "x").tidy()),
        (ratios, named.survival(data, time="weeks", status="stopped").hazard_ratios),
    ]:
        columns = ["estimate", "std_error"]
        np.testing.assert_allclose(before[columns], after[columns], atol=1e-4)
    forest = odds.plot()
    assert forest.get_yticklabels()[0].get_text() == "x, Class 1"
    assert forest.get_xlabel().startswith("Odds ratio against Class 3")
    contrasts = named.outcomes(data, "x", reference="Mild").contrasts
    assert contrasts[["class", "against"]].values.tolist() == [
        ["Feet", "Mild"],
        ["Class 2", "Mild"],
    ]


def test_the_same_cohort_replicates_itself_and_real_classes_survive_halving(fitted):
    named = fitted[0].named(NAMES)
    again = named.replicate(fitted[1], starts=named.settings["starts"])
    assert again.adjusted_rand > 0.97
    assert again.refitted.classes.tolist() == ORDER
    pd.testing.assert_series_equal(again.labels, named.labels)
    assert named.replicate(times=1, starts=4).tidy()["kappa"].min() > 0.7


def test_a_consensus_keeps_the_names():
    stable = rh.consensus(ITEMS, 3, times=3)
    before, after = stable.class_stability(), stable.named(NAMES).class_stability()
    assert after["class"].tolist() == ORDER
    np.testing.assert_allclose(after["stability"], before["stability"][[2, 0, 1]])
    assert stable.named(NAMES).plot("matrix").get_xticklabels()[0].get_text() == "Feet"


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({4: "Skin"}, "There is no class 4. The classes are 1, 2, 3"),
        ({1: "Mild", 2: "Mild"}, "Two classes would be called 'Mild'"),
        ({1: 2}, "Two classes would be called 2"),
        (["Mild", "Feet"], "There are 3 classes, and the list has 2 names"),
        ({1: None}, "must be text or a whole number"),
    ],
)
def test_unusable_names_are_refused(names, message):
    with pytest.raises(rh.DataError, match=message):
        rh.lca(ITEMS, 3, starts=1).named(names)
