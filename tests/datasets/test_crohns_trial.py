"""Figures are from Waljee et al."""

import numpy as np
import pytest

import pyrheum as rh
from tests.datasets.studies import SEEDS, assert_mean, assert_percent, auc, crohns_flow, pooled

OUTCOME = "steroid_free_remission"
# Table 1, for the modelling cohort.
MEANS = {
    "age": (34.2, 11.4),
    "weight_kg": (69.6, 19.9),
    "disease_years": (9.0, 7.1),
    "crp_mg_l_first": (26.8, 27.2),
}
PERCENTS = {
    "male": 48.9,
    "white": 87.7,
    "smoker": 26.5,
    "prior_tnfi": 65.9,
    "immunomodulator": 14.8 + 17.2,
    "steroids_at_start": 34.5 + 17.2,
}


def cohort(seed, n=813):
    return crohns_flow(seed, n).data


@pytest.mark.parametrize("seed", SEEDS)
def test_exclusions_and_remissions_are_the_papers(seed):
    assert crohns_flow(seed, 813).tidy().excluded.tolist() == [0, 219, 120, 2]
    assert len(cohort(seed)) == 472
    assert cohort(seed)[OUTCOME].sum() == round(182 * 0.324 + 290 * 0.076)  # Table 3.


def test_baseline_is_table_1():
    patients = pooled(cohort)
    for name, figures in MEANS.items():
        assert_mean(patients[name], *figures, 472)
    for name, percent in PERCENTS.items():
        assert_percent(patients[name], percent, 472)
    assert_percent(patients.site == "ileum, colon", 44.3, 472)
    quartiles = patients.calprotectin.quantile([0.25, 0.5, 0.75]).tolist()
    assert quartiles == pytest.approx([343, 799, 1450], rel=0.1)


def test_the_drug_level_starts_at_zero_and_its_slope_is_from_week_2_to_week_6():
    _, visits = rh.datasets.crohns_remission(seed=1)
    levels = visits.pivot(index="patient", columns="week", values="drug_level")
    assert (levels[0] == 0).all()
    slopes = cohort(1).drug_level_slope
    np.testing.assert_allclose(slopes, ((levels[6] - levels[2]) / 4)[slopes.index], atol=1e-12)


def test_all_32_laboratory_tests_are_there():
    assert cohort(1).filter(regex="_first|calprotectin").shape[1] == 32


@pytest.mark.parametrize(("labs", "published"), [("_first", 0.64), ("_last|_slope", 0.75)])
def test_a_forest_finds_an_auc_near_the_papers(labs, published):
    new, forest = cohort(99, 5000), rh.RandomForest(ntree=150)
    columns = [*new.loc[:, :"calprotectin"], *new.filter(regex=labs)]
    formula = f"{OUTCOME} ~ {' + '.join(columns)}"
    areas = [auc(formula, cohort(seed)[:330], new, forest) for seed in SEEDS]
    # One standard error of an AUC from 81 remissions in 472 patients.
    assert np.mean(areas) == pytest.approx(published, abs=0.03)


def test_the_simple_ratio_is_on_the_papers_scale():
    patients = pooled(cohort).reset_index()
    ratio = patients.eval(
        "hemoglobin_last * albumin_last * drug_level_last / (crp_mg_l_last * weight_kg)"
    )
    assert rh.roc(patients[OUTCOME], ratio).auc == pytest.approx(0.75, abs=0.03)
    assert_percent(ratio >= 185.96, 100 * 182 / 472, 472)
