import numpy as np
import pandas as pd
import pytest

import pyrheum as rh
from benchmarks.false_trajectories import cohort
from tests.mixture.growth.cohorts import YEARLY, fit, pbc, ra, three_shapes
from tests.r_answers import assert_agrees, r_answers

R = r_answers("growth")


def log_lik(paths):
    return paths.statistics["log_lik"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("intercept", {"random": "intercept"}),
        ("slope", {"random": "slope"}),
        ("spline", {"random": "slope", "spline": 3, "covariates": "~ age + sex + trt * year"}),
    ],
)
def test_one_class_is_lme4s_fit(name, options):
    paths, theirs = fit(pbc(), **YEARLY, k=1, **options), R[name]
    assert_agrees(log_lik(paths), theirs["log_lik"], "mixture_likelihood")
    assert paths.statistics["n_parameters"] == theirs["n_parameters"]
    assert_agrees(paths.coefficients["estimate"], theirs["coefficients"], "mixture_probability")
    assert_agrees(paths.variation["sd"], theirs["sds"], "mixture_probability")
    # lme4 takes the variances as known, and the observed information does not.
    np.testing.assert_allclose(paths.coefficients["std_error"], theirs["std_errors"], rtol=0.12)


def test_without_random_effects_it_is_flexmixs_fit():
    paths, theirs = fit(pbc(), **YEARLY, k=3, random="none"), R["flexmix"]
    assert_agrees(log_lik(paths), theirs["log_lik"], "growth_flexmix")
    assert_agrees(np.sort(paths.sizes["share"])[::-1], theirs["shares"], "growth_flexmix")
    assert paths.statistics["n_parameters"] == theirs["n_parameters"]


def test_a_floor_and_ceiling_give_survregs_tobit_model():
    limits = {"floor": 0.7, "ceiling": 15, "covariates": "age"}
    paths, theirs = fit(pbc(), "bili", **YEARLY, k=1, random="none", **limits), R["tobit"]
    assert_agrees(log_lik(paths), theirs["log_lik"], "mixture_likelihood")
    assert_agrees(paths.coefficients["estimate"], theirs["coefficients"], "mixture_probability")
    assert_agrees(paths.coefficients["std_error"], theirs["std_errors"], "mixture_probability")
    assert_agrees(paths.variation["sd"], theirs["sd"], "mixture_probability")


@pytest.mark.parametrize("seed", range(5))
def test_default_starts_reach_hlmes_optima(seed):
    """From lcmm 2.2.1, by gridsearch with 20 starts."""
    paths = fit(pbc(), "bili", time="day", k=[1, 2, 3], random="slope", transform="log", seed=seed)
    expected = [-1520.7890, -1439.9047, -1387.0438]
    np.testing.assert_allclose(paths.selection["log_lik"], expected, atol=0.001)
    assert paths.selection["n_parameters"].tolist() == [7, 11, 15]
    assert set(paths.selection["random"]) == {"slope"}


@pytest.mark.parametrize("curve", [{}, {"spline": 3}])
def test_the_unit_and_origin_of_time_and_the_order_of_rows_do_not_matter(curve):
    visits, options = ra(), {"k": 3, "random": "slope", **curve}
    expected, days = fit(visits, "das28", **options), pd.to_timedelta(visits["month"] * 30, "D")
    enrolled = pd.Timestamp("2015-03-01") + pd.to_timedelta(visits["id"].factorize()[0] * 11, "D")
    for time in (visits["month"] * 1e6 - 1e11, days, enrolled + days, enrolled[0] + days):
        paths = fit(visits.assign(month=time).sample(frac=1, random_state=1), "das28", **options)
        assert log_lik(paths) == pytest.approx(log_lik(expected), abs=1e-6)
        np.testing.assert_allclose(paths.posterior, expected.posterior, atol=1e-4)
        np.testing.assert_allclose(paths.curves.iloc[:, 3:], expected.curves.iloc[:, 3:], atol=1e-3)


def test_dates_count_from_a_baseline_column_though_first_visits_were_missed():
    visits = ra().iloc[lambda table: np.arange(len(table)) % 4 > 0]
    began = pd.Timestamp("2015-03-01") + pd.to_timedelta(visits["id"].factorize()[0] * 11, "D")
    dated = visits.assign(began=began, month=began + pd.to_timedelta(visits["month"] * 30, "D"))
    options = {"k": 2, "random": "intercept"}
    paths = fit(dated, "das28", baseline="began", **options)
    assert log_lik(paths) == pytest.approx(log_lik(fit(visits, "das28", **options)), abs=1e-6)
    assert "days since began" in paths.headline()


@pytest.mark.parametrize(
    "name",
    [
        "normal level",
        "gamma level",
        "lognormal level",
        "response differs by degree",
        "sharp early fall, dropout",
        "heavy-tailed noise",
        "CRP",
        "HAQ, dropout",
    ],
)
def test_differences_of_degree_are_not_classes(name):
    for seed in range(2):
        paths = fit(cohort(name, 300, seed), k=range(1, 4))
        assert (paths.k, paths.verdict) == (1, "continuum")
        assert repr(paths).startswith("No classes of trajectories")


@pytest.mark.parametrize(
    ("name", "n", "seed"),
    [
        ("uniform level", 300, 2),
        ("uniform level", 1500, 0),
        ("uniform response", 300, 3),
        ("entry above 5.1", 300, 1),
        ("HAQ, uniform level", 400, 2),
    ],
)
def test_a_flat_spread_is_not_classes_though_they_have_the_lowest_bic(name, n, seed):
    paths = fit(cohort(name, n, seed), k=range(1, 4), starts=6)
    bics = paths.selection.groupby("k")["bic"].min()
    assert bics.min() < bics[1] - 10
    assert (paths.k, paths.verdict) == (1, "continuum")
    assert "no gap between them" in " ".join(paths.evidence().reasons)


def test_given_classes_are_tested_for_a_gap_too():
    options = {"k": 2, "random": "intercept"}
    assert fit(cohort("uniform level", 300, 2), **options).verdict == "continuum"
    assert fit(cohort("two levels", 300, 2), **options).verdict == "subgroups"


@pytest.mark.parametrize(
    ("name", "n"),
    [
        ("two levels", 300),
        ("two levels, one rare", 300),
        ("two levels, uniform response", 300),
        ("two responses, uniform level", 1000),
    ],
)
def test_a_true_gap_is_found_and_a_spread_adds_no_classes_to_it(name, n):
    paths = fit(cohort(name, n, 0), k=range(1, 5), starts=9)
    assert (paths.k, paths.verdict) == (2, "subgroups")


def test_a_few_noisy_patients_are_no_class_but_a_few_with_another_course_are():
    options = {"k": [1, 2, 3], "starts": 6}
    noisy = fit(cohort("noise differs by patient", 2500, 1), **options)
    assert noisy.at(3).labels.value_counts().min() >= 10
    assert noisy.k == 1
    visits = cohort("normal level", 1000, 1)
    visits["score"] += (visits["id"] < 20) * visits["month"] / 6
    assert fit(visits, **options).labels.eq(2).sum() == pytest.approx(20, abs=2)


@pytest.mark.filterwarnings("ignore:.*reached the best likelihood")
def test_a_class_of_two_patients_is_found_from_any_seed():
    visits = cohort("normal level", 300, 1)
    visits["score"] += visits["id"].isin([5, 8]) * np.cos(visits["month"] / 4) * 4
    for seed in range(4):
        paths = fit(visits, k=[1, 2], random="intercept", starts=1, seed=seed).at(2)
        assert paths.labels.index[paths.labels == 2].tolist() == [5, 8]


def test_noise_alone_is_no_continuum():
    assert fit(cohort("no differences", 300, 1), k=[1, 2]).verdict == "none"


def test_a_stiff_curve_and_short_follow_up_do_not_make_classes():
    visits = cohort("sharp early fall", 400, 1)
    paths = fit(visits[(visits["id"] % 2 == 0) | (visits["month"] < 8)], k=[1, 2], degree=1)
    assert paths.selection.loc[paths.selection["bic"].idxmin(), "k"] == 2
    assert paths.k == 1
    assert "spline=3" in " ".join(paths.answer().cautions)


def test_three_shapes_are_found_and_their_limits_hold_the_truth():
    paths = three_shapes()[1]
    assert (paths.k, paths.verdict, paths.random) == (3, "subgroups", "intercept")
    assert repr(paths).startswith("There are 3 classes")
    middle = paths.curves_at(12, level=0.999).sort_values("estimate")
    truth = 5.5 + np.array([-1.25 - 7.5 / 4, -1.25, 0])
    assert ((middle["conf_low"] < truth) & (truth < middle["conf_high"])).all()
    assert (middle["conf_high"] - middle["conf_low"]).max() < 1


def test_a_skewed_level_does_not_split_true_classes():
    found = [
        fit(cohort("three shapes, gamma level", 300, seed), k=range(1, 5)) for seed in range(3)
    ]
    assert [paths.k for paths in found] == [3, 3, 3]
    assert "skewed intercept" in [paths.random for paths in found]


def test_a_given_structure_is_fitted_as_asked_but_judged_against_all():
    paths = fit(cohort("gamma level", 300, 1), k=range(1, 4), random="none")
    assert (paths.k, paths.verdict) == (3, "continuum")
    crp = fit(cohort("CRP", 300, 1), k=2, random="intercept")
    assert crp.parameters.reading.scales[0].options == {}
    assert crp.verdict == "continuum"
    assert "transform='log'" in " ".join(crp.answer().cautions)


def test_scales_are_chosen_by_score_and_curves_are_in_own_units():
    visits = ra()
    paths = fit(visits, ["das28", "haq", "crp"], k=1, spline=4)
    chosen = [scale.options for scale in paths.parameters.reading.scales]
    assert chosen == [{}, {"floor": 0}, {"transform": "log"}]
    first = visits[visits["month"] == 0]
    expected = [first["das28"].mean(), first["haq"].mean(), np.exp(np.log(first["crp"]).mean())]
    np.testing.assert_allclose(paths.curves_at(0)["estimate"], expected, rtol=0.04)


def test_at_a_floor_the_curve_is_the_mean_of_what_is_recorded():
    visits = cohort("HAQ", 1000, 1)
    paths, last = fit(visits, k=1), visits.loc[visits["month"] > 22, "score"]
    assert (last == 0).mean() > 0.4
    assert paths.curves_at(24)["estimate"].item() == pytest.approx(last.mean(), abs=0.02)


def test_scores_whose_levels_go_together_are_one_class():
    visits = cohort("normal level", 300, 1)
    level = visits.groupby("id")["score"].transform("mean")
    visits["other"] = level + np.random.default_rng(1).normal(0, 0.5, len(visits))
    visits.loc[::3, "other"] = np.nan
    assert fit(visits, ["score", "other"], k=[1, 2]).k == 1


def test_a_new_patients_class_uses_only_their_own_visits():
    visits, paths = three_shapes()
    np.testing.assert_allclose(paths.predict_proba(visits), paths.posterior, atol=1e-12)
    early = visits[visits["month"] < 8]
    together, alone = paths.predict_proba(early), paths.predict_proba(early[early["id"] == 7])
    np.testing.assert_allclose(alone.loc[7], together.loc[7], atol=1e-12)
    blanked = visits.assign(score=visits["score"].where(visits["month"] < 8))
    np.testing.assert_allclose(paths.predict_proba(blanked), together, atol=1e-12)
    assert together.max(axis=1).mean() < paths.posterior.max(axis=1).mean()


def test_a_new_patient_with_nothing_usable_has_the_shares_and_no_class():
    paths = three_shapes()[1]
    new = pd.DataFrame({"id": ["a", "b"], "month": [0, 90], "score": [np.nan, 3]})
    with pytest.warns(rh.PyrheumWarning, match="patient 'b' at month 90"):
        np.testing.assert_allclose(paths.predict_proba(new), [paths.sizes["share"]] * 2)
    assert paths.predict(new[:1]).isna().all()


def test_rows_that_cannot_be_used_are_named():
    visits = ra().assign(dose=lambda table: np.sin(np.arange(len(table))))
    nobody = visits["id"] == visits["id"].iloc[-1]
    visits.loc[nobody, "das28"], visits.loc[3, "dose"] = np.nan, np.nan
    paths = fit(visits, "das28", k=2, random="intercept", covariates=["dose"])
    assert paths.left_out[3] == "a covariate is missing"
    assert set(paths.left_out.index) == {3, *visits.index[nobody]}
    assert (paths.n, paths.labels.isna().sum()) == (199, 1)


def test_results_do_not_depend_on_the_cores():
    one, two = (fit(ra(), "das28", k=3, random="slope", n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one.posterior, two.posterior, check_exact=True)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, {"random": "slopes"}, "random must be one of"),
        (None, {"degree": 0}, "degree must be"),
        (None, {"spline": [6, 99]}, "knots between 0 and"),
        (None, {"floor": "low"}, "floor must be a number"),
        (None, {"floor": 99}, "fewer than 3 different values between"),
        (None, {"floor": {"hak": 0}}, "names 'hak'"),
        (None, {"transform": "exp"}, "transform must be one of"),
        (None, {"covariates": "das28"}, "in the model already"),
        (None, {"covariates": "month"}, "holds these covariates already"),
        (None, {"covariates": "haq + I(2 * haq)"}, "follows from time and the covariates"),
        (None, {"k": 300}, "Cannot fit 300|at most 50"),
        (lambda x: x.assign(das28=x["das28"] - 4), {"transform": "log"}, "has no log"),
        (lambda x: x.assign(das28=np.nan), {}, "empty in every row"),
        (lambda x: x.assign(das28=1.0 * (x["das28"] > 4)), {}, "fewer than 3 different"),
        (lambda x: x.assign(das28=x["das28"].mask(x.index % 20 == 0, -99)), {}, "code for missing"),
        (lambda x: x.assign(id=range(len(x))), {}, "nobody has a trajectory"),
        (lambda x: x.groupby("id").head(2), {"random": "slope"}, "Set random='intercept'"),
        (lambda x: x.assign(month=x.groupby("id").cumcount()).query("month < 2"), {}, "degree=1"),
        (lambda x: x.assign(das28=x.groupby("id")["das28"].transform("first")), {}, "changes"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, options, message):
    visits = change(ra(60)) if change else ra(60)
    with pytest.raises(rh.PyrheumError, match=message):
        fit(visits, "das28", **{"k": [1, 2]} | options)
