"""What results about classes say to a reader."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import pyrheum as rh
from benchmarks import verdict_designs as designs
from pyrheum.core.account import Topic
from pyrheum.mixture.inference.class_findings import conclusion
from pyrheum.mixture.wording import trust
from pyrheum.mixture.wording.side_by_side import side_by_side

pytestmark = pytest.mark.filterwarnings("ignore:With . classes, only one:pyrheum.PyrheumWarning")

RNG = np.random.default_rng(3)
N, FEET = 400, np.arange(400) < 120
SITES = {"hand": ("mcp", np.where(FEET, 0.03, 0.8)), "foot": ("mtp", np.where(FEET, 0.9, 0.03))}
NAMES = {
    f"{domain}_{joint}{j}_{side}": (f"Swelling of {side} {joint.upper()} {j}", chance)
    for domain, (joint, chance) in SITES.items()
    for j in (1, 2, 3)
    for side in ("left", "right")
}
ITEMS = rh.declare(
    pd.DataFrame({name: 1 * (RNG.random(N) < chance) for name, (_, chance) in NAMES.items()}),
    labels={name: label for name, (label, _) in NAMES.items()},
)
OTHERS = rh.declare(
    pd.DataFrame(
        {
            "age_y": RNG.normal(50 + 8 * FEET, 10),
            "sex_c": RNG.choice(["m_", "v_"], N),
            "arm_c": RNG.choice(["a_", "b_"], N),
            "t_weeks": RNG.exponential(np.where(FEET, 5, 15)),
            "has_stopped": 1 * (RNG.random(N) < 0.7),
        }
    ),
    labels={
        "age_y": "Age",
        "sex_c": "Sex",
        "arm_c": "Drug",
        "t_weeks": "Weeks",
        "has_stopped": "Withdrawal",
    },
    value_labels={
        "sex_c": {"m_": "Male", "v_": "Female"},
        "arm_c": {"a_": "Placebo", "b_": "TNFi"},
    },
)


def visits(last_of_second=12):
    table = pd.DataFrame({"id": np.arange(N).repeat(5), "t_month": np.tile([0, 3, 6, 9, 12], N)})
    second, noise = FEET[table["id"]], np.random.default_rng(1).normal(0, 0.4, len(table))
    table["das_28"] = 6 - np.where(second, 0, 0.25) * table["t_month"] + noise
    table["sex_c"] = OTHERS["sex_c"].to_numpy()[table["id"]]
    return rh.declare(
        table[~second | (table["t_month"] <= last_of_second)],
        labels={"das_28": "DAS28", "t_month": "Months", "sex_c": "Sex"},
        value_labels={"sex_c": {"m_": "Male", "v_": "Female"}},
    )


def courses(table, **options):
    return rh.trajectory_classes(
        table, "das_28", id="id", time="t_month", k=[1, 2], starts=4, **options
    )


@pytest.fixture(scope="module")
def classes():
    return rh.lca(ITEMS, [1, 2, 3], starts=5)


@pytest.fixture(scope="module")
def results(classes, tmp_path_factory):
    rh.save(classes, path := tmp_path_factory.mktemp("classes") / "model.json")
    found, by_arm = rh.subgroups(ITEMS, [2, 3]), {"treatment": "arm_c", "adjust": ["age_y"]}
    return {
        "classes": classes,
        "saved": rh.load(path),
        "subgroups": found,
        "severity": rh.lca(ITEMS, 2, model="severity", starts=2),
        "consensus": rh.consensus(ITEMS, [2, 3], times=4),
        "courses": courses(visits(), covariates=["sex_c"]),
        "quality": classes.quality(),
        "halves": classes.replicate(times=1, starts=3),
        "cohort": classes.replicate(ITEMS.iloc[::2], starts=3),
        "covariates": classes.covariates(OTHERS, ["age_y", "sex_c"]),
        "outcomes": classes.outcomes(OTHERS, ["age_y", "sex_c", "has_stopped"]),
        "effects": classes.outcomes(OTHERS, ["t_weeks", "sex_c"], **by_arm),
        "survival": classes.survival(OTHERS, time="t_weeks", status="has_stopped", **by_arm),
        "bootstrap": classes.bootstrap(times=5, starts=1),
        "test": classes.likelihood_ratio_test(times=19, starts=1),
    }


def drawn(result, kind):
    result.plots()[kind].on(figure := Figure(), result)
    return [text.get_text() for text in figure.findobj(Text)]


def test_no_name_from_the_code_or_the_data_reaches_a_reader(results):
    for name, result in results.items():
        texts = [result.headline(), *result.answer().sentences(), *result.notes()]
        texts += [step.sentence for step in result.methods()]
        for table in result.displayed(500):
            texts += [table.caption, *table.header, *table.key, *np.ravel(table.rows)]
        for kind, plot in result.plots().items():
            texts += drawn(result, kind) if plot.reported or name == "classes" else []
        assert not [text for text in texts if re.search(r"\w_|\w\[|\bnan\b", text)], name
        assert len(result.answer().conclusion) < 140, name
        assert "\n" not in result.headline(), name
        assert result.methods(), name


def test_reported_figures_fit_a_page_and_the_first_shows_the_classes(results):
    for name, result in results.items():
        sizes = [plot.size for x, plot in result.plots().items() if plot.reported and x != "body"]
        assert all(width <= 6.3 and height <= 8 for width, height in sizes), name
    for name in ("classes", "saved", "subgroups", "consensus"):
        plots = results[name].parts()[0].plots()
        assert [kind for kind, plot in plots.items() if plot.reported][:2] == ["table", "body"]
    assert next(iter(results["classes"].plots())) == "profiles"


def test_the_answer_gives_each_class_its_size_and_what_it_has(classes):
    hands, feet, clarity = classes.answer().details
    total = ITEMS.filter(like="foot")[FEET].sum(axis=1).mean()
    assert hands.startswith("Class 1 (280 patients, 70%): ")
    assert feet.startswith("Class 2 (120 patients, 30%): ")
    assert f": higher in foot (mean {total:.1f} of 6)" in feet
    assert "lower in hand" in feet
    assert clarity.startswith("Patients are clearly assigned")
    assert not classes.answer().cautions


def test_the_chosen_fit_is_marked_and_the_classes_stand_side_by_side(classes):
    fits, sizes, answers = classes.displayed(99)
    assert fits.marked == [False, True, False]
    assert (sizes.header[1:], sizes.rows[0]) == (["Class 1", "Class 2"], ["Patients", "280", "120"])
    shares = ITEMS["hand_mcp1_left"].groupby(FEET).mean()
    assert answers.rows[0] == ["Swelling of left MCP 1", *(f"{share:.1%}" for share in shares)]


def test_where_there_is_one_class_a_table_is_of_all_patients():
    table = pd.DataFrame({"item": ["a", "b"], "class": 1, "m": [3, 4]})
    shown = side_by_side("The answers of each class", table, {}, level=0.95, most_rows=3)
    assert (shown.caption, shown.header[-1]) == ("The answers of all patients", "All patients")


def test_a_long_table_is_cut_after_it_is_turned():
    table = pd.DataFrame({"item": list("aabbcc"), "class": ["x", "y"] * 3, "m": range(6), "s": 0})
    shown = side_by_side("T", table, {}, level=0.95, most_rows=3)
    assert shown.rows == [["a", "m", "0", "1"], ["", "s", "0", "0"], ["b", "m", "2", "3"]]
    assert (shown.caption, shown.n_rows) == ("T (the first 3 of 6 rows)", 6)


def test_slices_are_not_described_as_kinds_of_patient():
    items = designs.one_severity(np.random.default_rng(1), 500, 20).items
    items.iloc[:, :5] = 1 - items.iloc[:, :5]
    slices = rh.consensus(items, 2, times=4)
    assert not re.search(r"Class \d|are stable", " ".join(slices.answer().sentences()))
    assert next(x for x, plot in slices.classes.plots().items() if plot.reported) == "slices"
    assert [kind for kind, plot in slices.plots().items() if plot.reported] == ["matrix"]
    first, both = (bars.get_data() for bars in slices.classes.plot("slices").patches)
    assert both.values.sum() == pytest.approx(1)
    # With the reversed items turned back, hardly a bar has both classes.
    assert np.minimum(first.values, both.values - first.values).sum() < 0.05


def test_stability_joins_the_first_screen_and_the_verdict_stands_once(results, tmp_path):
    found = results["subgroups"]
    rh.report(found, found.consensus(times=3), path=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8").partition("<body")[2]
    assert page.count("There are 2 subgroups.") == 1
    assert page.index("in 3 subsamples, classmates stayed together") < page.index("<img")


def test_doubts_of_size_clarity_and_stability_name_their_classes():
    assigned, names = pd.Series([500.0, 24, 25], [1, 2, 3]), [1, 2, 3]
    assert trust.small_classes(assigned) == ["Class 2 has under 25 patients, too few to rely on."]
    (caution,) = trust.clarity(pd.Series([0.99, 0.9, 0.69], names), assigned).cautions
    assert "not clearly assigned to Class 3: the model is as little as 69% sure" in caution
    (detail,) = trust.clarity(pd.Series([0.85, 0.9, 0.9], names), assigned).details
    assert "only fairly clearly" in detail
    (caution,) = trust.stability(pd.Series([0.99, 0.5, 0.8], names), 20, real=True).cautions
    assert caution.startswith("Class 2 is not stable")


def test_no_legend_stands_among_the_points(results):
    assert results["consensus"].plot("pac").get_legend() is None
    for name in ("classes", "subgroups", "consensus", "courses"):
        ax = results[name].plot("bic")
        ax.figure.draw_without_rendering()
        assert ax.get_legend().get_window_extent().y0 >= ax.get_window_extent().y1


def test_a_saved_model_has_the_labels_of_only_its_own_items(results, tmp_path):
    labelled = rh.declare(ITEMS.assign(other=1), labels={"other": "Not an item"})
    rh.save(rh.lca(labelled.iloc[:, :-1], 2, starts=2), tmp_path / "model.json")
    assert "Not an item" not in (tmp_path / "model.json").read_text("utf-8")
    assert results["saved"].sentences() == results["classes"].sentences()
    assert results["saved"].distinguishing()["label"].isin(NAMES).all()


def test_methods_have_what_played_a_part(classes):
    def text(result):
        return " ".join(step.sentence for step in result.methods())

    assert "with 1 to 3 classes, from 5 starts for each number over 1 (seed 1)" in text(classes)
    assert "lowest Bayesian" in text(classes)
    assert "that with 3 classes is reported" in text(classes.at(3))
    assert not re.search("seed|merging", text(rh.lca(ITEMS, 1)))
    gapped = ITEMS.mask((np.arange(N) < 7)[:, None] & (np.arange(12) == 0))
    assert "Patients with gaps (7 of 400)" in text(rh.lca(gapped, 1))


def test_trajectories_report_what_they_claim(results):
    paths, scores = results["courses"], visits()["das_28"]
    tables = paths.tables()
    assert tables["The times of the visits"]["mean_time"].tolist() == [0, 3, 6, 9, 12]
    recorded = tables["The scores as they were recorded"].iloc[0]
    assert [recorded["mean"], recorded["sd"]] == pytest.approx([scores.mean(), scores.std()])
    fits = tables["The models that were fitted"]
    assert fits["class_sizes"][fits["chosen"]].tolist() == ["280, 120"]
    assert tables["The effects of covariates"]["term"].tolist() == ["Sex: Female (vs Male)"]
    assert paths.plots()["paths"].reported
    assert (
        Topic.WITHIN_CLASS_VARIANCES in paths.topics() - courses(visits(), random="none").topics()
    )


def test_an_answer_quotes_no_curve_past_a_class_s_last_visits():
    falling, _, times, _ = courses(visits(last_of_second=6), random="none").answer().details
    assert times == "Those are the fitted means at times 0, 3 and 6 (Months)."
    heights = re.findall(r"\d\.\d\d", falling)
    np.testing.assert_allclose(np.array(heights, float), [6, 5.25, 4.5], atol=0.1)


def test_comparisons_conclude_what_was_planted(results):
    means = OTHERS["age_y"].groupby(FEET).mean()
    answer = results["outcomes"].answer()
    assert answer.conclusion == "The classes differ in Age, of 3 outcomes tested."
    assert answer.details == [
        f"Age: from {means[False]:.1f} in Class 1 to {means[True]:.1f} in Class 2 (p < 0.001)."
    ]
    assert results["covariates"].answer().conclusion.startswith("A patient's class goes with Age,")
    assert (
        results["effects"]
        .answer()
        .conclusion.startswith("There is no clear sign that the effect of Drug")
    )
    assert (
        results["survival"].answer().conclusion
        == "The classes differ in time to Withdrawal (p < 0.001)."
    )
    assert results["test"].answer().conclusion == "2 classes fit better than 1 (p = 0.050)."
    assert (
        results["cohort"].answer().conclusion == "Both classes are found again in 200 new patients."
    )


def test_many_outcomes_of_noise_rarely_give_a_finding():
    p_values = np.random.default_rng(0).random((1000, 10))
    found = [conclusion("{} differ", list("abcdefghij"), each, "outcome") for each in p_values]
    assert np.mean(["no clear sign" not in each for each in found]) == pytest.approx(0.05, abs=0.02)
