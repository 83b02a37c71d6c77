import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import pyrheum as rh
from benchmarks import verdict_designs as designs
from pyrheum.mixture.models.independent.local_independence import IndependentMixture
from pyrheum.mixture.models.severity.candidates import Candidates
from pyrheum.mixture.verdict import gaps
from pyrheum.mixture.verdict.rivals import judged, separations

pytestmark = pytest.mark.filterwarnings("ignore:With . classes, only one:pyrheum.PyrheumWarning")


def cohort(design, n, size, seed=1):
    return getattr(designs, design)(np.random.default_rng(seed), n, size)


@pytest.mark.parametrize(
    ("design", "n", "size", "verdict"),
    [
        ("noise", 300, 12, "none"),
        ("skewed_labs", 500, 6, "none"),
        ("floors_and_counts", 500, 6, "none"),
        ("one_severity", 800, 28, "continuum"),
        ("skewed_severity", 800, 28, "continuum"),
        ("normal_labs", 500, 6, "continuum"),
        ("crossed_labs", 500, 6, "continuum"),
        ("clinic_panel", 500, 6, "continuum"),
        ("three_factors", 800, 28, "continuum"),
        ("two_blocks", 800, 28, "continuum"),
        ("both_sides", 800, 28, "continuum"),
        ("tender_with_swollen", 800, 28, "continuum"),
        ("hands_and_feet", 800, 28, "continuum"),
        ("independent_classes", 300, 12, "subgroups"),
        ("two_levels", 800, 28, "subgroups"),
        ("three_patterns", 800, 28, "subgroups"),
        ("two_lab_classes", 500, 6, "subgroups"),
    ],
)
def test_the_verdict_is_the_truth(design, n, size, verdict):
    items, options, truth, best = cohort(design, n, size)
    found = rh.subgroups(items, range(1, 5), **options)
    assert found.verdict == found.classes.verdict == verdict
    assert found.classes.k == (1 if truth is None else len(set(truth)))
    assert found.glance()["bic"][0] == found.classes.glance()["bic"][0]
    if truth is not None:
        ours = adjusted_rand_score(truth, found.classes.labels)
        assert ours > adjusted_rand_score(truth, best) - 0.05


@pytest.mark.parametrize("given", [False, True])
def test_domains_that_are_one_severity_make_no_classes(given):
    items = cohort("one_severity", 1500, 80).items
    items.columns = [f"{'abcd'[j % 4]}_{j}" for j in range(80)]
    domains = {name: list(items.filter(like=name)) for name in "abcd"} if given else None
    found = rh.subgroups(items, [2], domains=domains)
    assert found.verdict == "continuum"
    assert list(found.classes.severity) == ["all items"]


def test_a_continuum_gives_each_patient_a_severity():
    items = cohort("one_severity", 400, 20).items.rename_axis("patient").reset_index()
    found = rh.subgroups(items, [2, 3], id="patient")
    assert found.selection[["model", "k"]].to_numpy().tolist() == [
        [model, k] for model in ("independent", "severity") for k in (1, 2, 3)
    ]
    assert found.classes.severity.index.name == "patient"
    assert repr(found).startswith("There is no sign of subgroups: patients differ along")
    assert found.plot().has_data()


@pytest.mark.parametrize(
    ("design", "k", "verdict", "words"),
    [
        ("noise", 2, "none", "not subgroups: one class fits as well"),
        ("one_severity", 4, "continuum", "slices of a continuum"),
        ("one_severity", 1, "continuum", "This is one class"),
        ("independent_classes", 3, "subgroups", "These 3 classes are subgroups"),
        ("two_levels", 4, "subgroups", "leaves 2 of these 4"),
    ],
)
def test_classes_open_with_whether_they_survive(design, k, verdict, words):
    classes = rh.lca(cohort(design, 800, 28).items, k, starts=5)
    assert classes.known_evidence is None
    assert words in repr(classes).splitlines()[0]
    assert classes.verdict == verdict


def test_classes_get_the_domains_that_their_rival_has():
    """Three hidden severities explain more than two true classes do, but not the classes."""
    rng, domain = np.random.default_rng(1), np.arange(36) % 3
    pattern = rng.choice([-1, 1], (900, 1)) * np.where(np.arange(36) // 3 % 2, 0.75, -0.75)
    log_odds = pattern + 2 * designs.correlated(rng, 900, designs.exchangeable(3, 0.3))[:, domain]
    classes = rh.lca(designs.answered(rng, log_odds), 6, starts=5)
    assert "has 2, and fits" in classes.evidence().reasons[1]
    assert "better than a range" in classes.evidence().reasons[1]


@pytest.mark.parametrize(
    ("design", "verdict"), [("one_severity", "continuum"), ("three_patterns", "subgroups")]
)
def test_near_copies_of_every_item_change_no_verdict(design, verdict):
    rng, items = np.random.default_rng(2), cohort(design, 500, 60).items
    copies = [
        items.mask(rng.random(items.shape) < 0.03, 1 - items).add_suffix(f"c{c}") for c in range(7)
    ]
    assert rh.lca(pd.concat(copies, axis=1), 3, starts=3).verdict == verdict


def test_the_few_marks_of_a_class_in_a_wide_table_are_no_copies():
    rng, log_odds = np.random.default_rng(0), np.full((600, 320), -1.0)
    log_odds[:, :24] = np.where(np.arange(24) // 6 == rng.integers(4, size=(600, 1)), 3, -3)
    fit = rh.lca(designs.answered(rng, log_odds), 1, model="severity", domains={})
    assert not fit.parameters.skeleton.recoding.bundles


def test_classes_that_cannot_be_checked_still_print():
    items = cohort("one_severity", 200, 62).items
    classes = rh.lca(items, 2, domains={f"d{j}": [f"x{j}", f"x{j + 31}"] for j in range(31)})
    assert "unchecked" in repr(classes).splitlines()[0]
    with pytest.raises(rh.DataError, match=r"cannot be checked.*30 domains"):
        _ = classes.verdict


def test_consensus_does_not_take_weighted_rows_for_patients():
    rows = cohort("independent_classes", 300, 6).items.value_counts().reset_index()
    with pytest.raises(rh.DataError, match="takes no weights"):
        rh.subgroups(rows, [2], weights="count").consensus()


def test_normal_classes_of_skewed_labs_are_not_subgroups():
    labs = pd.DataFrame(np.random.default_rng(1).lognormal(size=(400, 4)))
    classes = rh.lca(labs, range(1, 5), continuous=list(labs))
    assert classes.k > 1
    assert classes.verdict == "none"


def test_stable_slices_are_still_slices():
    stable = rh.consensus(cohort("one_severity", 500, 28).items, 2, times=5)
    assert stable.class_stability()["stability"].min() > 0.8
    assert "slices of a continuum" in repr(stable).splitlines()[0]


def test_large_classes_print_as_unchecked_but_a_report_checks_them(tmp_path):
    classes = rh.lca(cohort("one_severity", 20_000, 12).items, 3, starts=3)
    assert "unchecked" in repr(classes).splitlines()[0]
    rh.save(classes, tmp_path / "model.json")
    with pytest.raises(rh.DataError, match="saved before its classes were checked"):
        _ = rh.load(tmp_path / "model.json").verdict
    rh.report(classes, path=tmp_path / "report.html")
    assert "slices of a continuum" in (tmp_path / "report.html").read_text("utf-8")
    assert "checked on 10,000 random rows" in repr(classes)
    assert any("random sample of 10,000 rows" in step.sentence for step in classes.methods())


@pytest.mark.parametrize("apart", [1, 2, 4])
def test_separation_is_the_distance_between_normal_classes(apart):
    x = np.linspace(-9, 13, 2001)
    joint = np.exp(-((x[:, None] - [0, apart]) ** 2) / 2) * [0.7, 0.3]
    found = separations(joint / joint.sum(axis=1, keepdims=True), joint.sum(axis=1))
    assert found[0, 1] == pytest.approx(apart)


@pytest.mark.parametrize(
    ("bics", "separation", "n", "row", "words"),
    [
        ([100, 95, 92, 99], 3, 500, 0, "evidence is close"),
        ([200, 100, 89, 95], 3, 500, 2, "evidence is close"),
        ([200, 100, 91, 150], 3, 500, 1, "evidence is close"),
        ([200, 100, 50, 45], 3, 500, 2, "3 classes fit about as well"),
        ([9000, 5000, 50, 30], 2.5, 500, 2, "3 classes fit better, but"),
        ([9000, 5000, 50, 30], 3.5, 500, 3, "has 3, and fits 4,970 BIC points better"),
        ([200, 100, 50, 30], 3, 150, 3, "need a second cohort"),
        ([200, 100, 50, 30], 1.5, 500, 1, "only 1.5 SDs apart"),
        ([200, 100, 150, 160], 3, 80, 1, "too few to tell"),
    ],
)
def test_classes_must_win_by_a_margin_and_be_distinct(bics, separation, n, row, words):
    table = pd.DataFrame({"model": ["independent", *["severity"] * 3], "k": [1, 1, 2, 3]})
    table = table.assign(bic=bics, separation=separation, smallest_class=0.2, identified=True)
    chosen, evidence = judged(table.assign(no_gap=0), n)
    assert chosen == row
    assert words in " ".join([*evidence.reasons, *evidence.cautions])


@pytest.mark.parametrize(
    ("bics", "no_gap", "row", "sliced"),
    [
        # In 1,000 patients a flat range gains up to 353 points, and usually under 150.
        ([5200, 4700, 4650], [0, 1, 1], 1, True),
        ([5200, 4600, 4900], [0, 1, 1], 3, False),
        ([5200, 4700, 5000], [0, 0.5, 0], 3, False),
        ([5200, 4000, 3900], [0, 0, 1], 3, True),
        ([5200, 4000, 3900], [0, 0, 0.5], 4, False),
        ([4950, 4900, 5100], [0, 1, 0], 1, True),
        ([4900, 4950, 5100], [0, 1, 0], 2, False),
    ],
)
def test_classes_with_no_gap_must_gain_more_than_a_shape_can(bics, no_gap, row, sliced):
    models = ["independent", "severity", "independent", "severity", "severity"]
    table = pd.DataFrame({"model": models, "k": [1, 1, 2, 2, 3], "bic": [9000, 5000, *bics]})
    table = table.assign(no_gap=[0, 0, *no_gap], separation=3, smallest_class=0.2, identified=True)
    chosen, evidence = judged(table, 1000)
    assert chosen == row
    assert any("no clear gap" in reason for reason in evidence.reasons) == sliced
    assert not evidence.cautions


@pytest.mark.parametrize("design", ["flat_severity", "within_window", "above_threshold"])
def test_the_shape_of_one_severity_makes_no_subgroups(design):
    items = cohort(design, 2000, 28).items
    found = rh.subgroups(items, [2, 3])
    bics = found.selection.set_index(["model", "k"])["bic"]["severity"]
    assert bics.min() < bics[1] - 10  # BIC alone is fooled.
    assert found.verdict == rh.lca(items, 2, starts=3).verdict == "continuum"
    assert "no clear gap" in found.answer().conclusion
    assert any("needed a gap" in step.sentence for step in found.methods())


def test_reversed_items_and_missing_answers_hide_no_slices():
    items = cohort("flat_severity", 2000, 28).items
    items.iloc[:, ::2] = 1 - items.iloc[:, ::2]
    found = rh.subgroups(items.mask(np.random.default_rng(1).random(items.shape) < 0.15), [2])
    assert "no clear gap" in found.answer().conclusion


def test_a_flat_severity_adds_no_class_to_real_patterns():
    rng, pattern = np.random.default_rng(1), np.where(np.arange(60) % 2, 1, -1)
    log_odds = rng.choice([-1, 1], (2000, 1)) * pattern + rng.uniform(-2, 2, (2000, 1))
    items = designs.answered(rng, log_odds)
    found = rh.subgroups(items, range(2, 5))
    assert found.selection.set_index("k")["bic"].idxmin() == 4
    assert (found.verdict, found.classes.k) == ("subgroups", 2)
    assert "leaves 2 of these 4" in rh.lca(items, 4, starts=3).evidence().answer


def test_a_patients_place_between_classes_is_the_log_odds_of_their_total():
    """Ten like items have chances of 0.2 and 0.8, so a total of 5 lies half way."""
    answers = (np.arange(1024)[:, None] >> np.arange(10)) % 2
    totals = answers.sum(axis=1)
    joint = 4 ** np.c_[10 - totals, totals]
    weights = joint.sum(axis=1)
    patients = IndependentMixture.read(
        pd.DataFrame(answers), id=None, weights=weights, continuous=(), counts=()
    )
    mixture = Candidates(patients, profiles="own").plain
    pair = mixture.by_pattern(joint / weights[:, None]) * mixture.responses.weights
    below = gaps.patients_below(mixture, pair)
    expected_totals = 10 / (1 + 4 ** (1 - 2 * np.linspace(-0.75, 1.75, 31)))
    running = np.r_[0, np.bincount(totals, weights).cumsum()]
    assert below == pytest.approx(np.interp(expected_totals, np.arange(12) - 0.5, running), 1e-3)


@pytest.mark.parametrize(("trough", "z"), [(100, -1.487), (90, 0), (50, 6.990)])
def test_a_gap_is_a_tenth_emptier_than_the_smaller_hump(trough, z):
    """With 400 patients in the smaller hump, z is (360 - n) / sqrt(324 + n)."""
    counts = np.r_[np.full(13, 300), np.full(4, trough), np.full(13, 100)]
    assert gaps.gap_score(np.r_[0, counts.cumsum()]) == pytest.approx(z, abs=1e-3)


@pytest.mark.parametrize(
    "items",
    [
        {"a": [0, 1] * 10},
        {"a": [0, 1] * 10, "b": [0, 0, 1, 1] * 5},
        {"a": [0, 1] * 10, "b": [1] * 20, "c": [0, 0, 1, None] * 5, "d": list("xyzx") * 5},
    ],
)
def test_a_tiny_table_has_no_subgroups(items):
    found = rh.subgroups(items, [1, 2, 3])
    assert found.verdict != "subgroups"
    assert "too few to tell" in repr(found)
    assert rh.lca(items, 1).verdict == found.verdict


def test_printing_leaves_a_slow_check_for_later():
    """Links between many measurements, and censored visits, cost far more than their number."""
    labs = cohort("normal_labs", 2000, 22).items
    rng, patient = np.random.default_rng(1), np.arange(10_000) // 5
    haq = np.maximum(rng.normal(size=2000)[patient] + rng.normal(size=10_000), 0)
    visits = pd.DataFrame({"id": patient, "month": np.arange(10_000) % 5, "haq": haq})
    fits = [
        rh.lca(labs, 2, continuous=list(labs), starts=2),
        rh.trajectory_classes(visits, "haq", id="id", time="month", k=2, random="none", starts=2),
    ]
    assert all("unchecked" in fit.answer().conclusion for fit in fits)


def test_a_fit_that_is_clearly_worse_leaves_the_number_certain():
    """Faint classes widen the search for fewer, which is no reason to doubt on account of more."""
    table = pd.DataFrame({"model": ["independent", *["severity"] * 3], "k": [1, 1, 2, 3]})
    table = table.assign(bic=[9000, 5000, 30, 55], separation=2.5, smallest_class=0.2)
    chosen, evidence = judged(table.assign(identified=True, no_gap=0), 500)
    assert (chosen, evidence.cautions) == (2, [])
