"""What all classes have, on classes of trajectories."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import pyrheum as rh
from benchmarks.false_trajectories import cohort
from pyrheum.cli import main
from pyrheum.core.codebook import Codebook
from tests.mixture.growth.cohorts import fit, ra, three_shapes


def test_any_row_of_the_selection_table_can_be_presented():
    paths = three_shapes()[1]
    assert list(paths.selection.columns[:2]) == ["random", "k"]
    other = paths.at(2, "slope")
    row = paths.selection.query("random == 'slope' and k == 2")
    assert (other.k, other.random, other.statistics["bic"]) == (2, "slope", row["bic"].item())
    assert other.at(3).labels.equals(paths.labels)
    assert paths.at(2, "none").verdict == "continuum"


def test_the_bootstrap_test_rejects_only_too_few_classes():
    test = three_shapes()[1].likelihood_ratio_test([3, 4], times=19, starts=3).tidy()
    assert test["p_value"].iloc[0] == 0.05 < test["p_value"].iloc[1]


def test_simulated_patients_follow_the_fit():
    paths = fit(cohort("CRP, gamma level", 2000, 1), k=1, random="skewed slope", transform="log")
    drawn = paths.mixture.simulated(paths.parameters, 1)[0]
    optimiser = drawn.optimiser(1)
    refit = optimiser.parameters(optimiser.climb(optimiser.resume(paths.parameters), 1e-3))
    np.testing.assert_allclose(refit.estimates(), paths.parameters.estimates(), rtol=0.08)
    np.testing.assert_allclose(
        refit.variation(Codebook())["sd"][::2], paths.variation["sd"][::2], rtol=0.08
    )


def test_bootstrap_errors_agree_with_the_curves_limits():
    paths = three_shapes()[1]
    errors = paths.bootstrap(times=100, starts=1).tidy().query("level == 'month 0'")["std_error"]
    limits = paths.curves_at(0)
    np.testing.assert_allclose(errors, (limits["conf_high"] - limits["conf_low"]) / 3.92, rtol=0.25)


def test_the_consensus_resamples_patients():
    paths = three_shapes()[1]
    stable = paths.consensus([2, 3, 4], times=8)
    assert stable.classes is paths
    assert stable.assignments().notna().sum().tolist() == [240] * 8
    assert stable.class_stability()["stability"].min() > 0.9


def test_classes_relate_to_covariates_outcomes_and_other_tables():
    patients, visits = rh.datasets.ra_courses(1000)
    paths = fit(visits, "das28", id="patient", k=3, spline=3, random="intercept")
    course = pd.crosstab(paths.labels, patients["course"]).idxmax(axis=1)
    assert course.tolist() == ["fast", "slow", "none"]
    assert (paths.covariates(patients, ["smoker"]).tidy()["estimate"].iloc[1::2] > 0).all()
    risks = paths.outcomes(patients.astype({"erosions": float}), ["erosions"]).tidy()
    assert (abs(risks["estimate"] - [0.1, 0.25, 0.5]) < 3 * risks["std_error"]).all()
    assert len(rh.table_one(patients[["age"]], by=paths.labels).tidy())


@pytest.mark.parametrize("random", ["none", "slope", "skewed curve"])
def test_a_saved_model_gives_the_same_answers(random, tmp_path):
    visits = ra().assign(arm=lambda x: np.array(["a", "b"])[x["id"].factorize()[0] % 2])
    visits["month"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(visits["month"] * 30, "D")
    options = {"floor": {"haq": 0}, "transform": {"crp": "log"}, "covariates": "arm * month"}
    paths = fit(
        visits, ["haq", "crp"], k=1 if "skewed" in random else 2, spline=2, random=random, **options
    )
    rh.save(paths, tmp_path / "model.json")
    loaded = rh.load(tmp_path / "model.json")
    np.testing.assert_allclose(loaded.predict_proba(visits), paths.posterior, atol=1e-12)
    for caption, table in list(loaded.tables().items())[3:]:
        pd.testing.assert_frame_equal(table, paths.tables()[caption])


@pytest.mark.parametrize(
    ("key", "value"),
    [("loadings", [[[1, 2]]]), ("sds", [0]), ("random", "slope"), ("shares", [1]), ("scores", [])],
)
def test_a_damaged_file_is_refused(key, value, tmp_path):
    path = tmp_path / "model.json"
    rh.save(three_shapes()[1], path)
    stored = json.loads(path.read_text())
    stored["model"]["parameters"][key] = value
    path.write_text(json.dumps(stored))
    with pytest.raises(rh.ModelFileError, match="damaged"):
        rh.load(path)


def test_figures_draw_the_curves_in_own_units():
    paths = fit(ra(), "crp", k=2, random="intercept", transform="log")
    ax = paths.plot(ax=Figure().add_subplot())
    assert (ax.get_ylabel(), ax.get_yscale()) == ("crp", "log")
    assert ax.lines[0].get_ydata()[0] == pytest.approx(paths.curves["estimate"].iloc[0])
    np.testing.assert_allclose(
        ax.lines[1].get_ydata(), paths.observed.query("`class` == 1")["mean"]
    )
    assert len(paths.plot("paths", Figure().add_subplot()).figure.axes) == 3


def test_the_command_writes_what_the_call_gives_and_its_model_predicts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    visits = ra()
    visits.to_csv("visits.csv", index=False)
    command = "trajectories visits.csv --id id --time month --scores das28,crp --k 3 --out out "
    command += "--random intercept --transform crp=log --times 4"
    done = CliRunner().invoke(main, command.split())
    assert done.exit_code == 0, done.output
    paths = fit(visits, ["das28", "crp"], k=3, random="intercept", transform={"crp": "log"})
    assert pd.read_csv("out/classes.csv")["class"].tolist() == paths.labels.tolist()
    np.testing.assert_allclose(pd.read_csv("out/curves.csv")["estimate"], paths.curves["estimate"])
    assert "classes of trajectories: they fit better" in (tmp_path / "out/report.html").read_text(
        "utf-8"
    )
    done = CliRunner().invoke(main, ["predict", "out/model.json", "visits.csv", "--out", "new.csv"])
    assert done.exit_code == 0, done.output
    pd.testing.assert_frame_equal(pd.read_csv("new.csv"), pd.read_csv("out/classes.csv"))
