"""Each simulated study's outcome and predictors, through public calls."""

from functools import cache

import numpy as np
import pandas as pd

import pyrheum as rh

SEEDS = range(1, 9)
WEEKLY = {"id": "patient", "time": "week"}
MONTHLY = {"id": "patient", "time": "month"}


def das28(visits):
    return rh.scores.das28_esr(
        tjc28=visits.tjc28, sjc28=visits.sjc28, esr=visits.esr, global_mm=visits.global_mm
    )


@cache
def flare_visits(seed, n=41):
    patients, visits = rh.datasets.ra_flare(n, seed=seed)
    visits["das28"] = das28(visits)
    visits["flare"] = rh.outcomes.flare(visits, **WEEKLY, score="das28", horizon=14)
    visits["dose_change"] = rh.visits.dose_change(visits, **WEEKLY, dose="dose_percent")
    visits = visits.join(rh.visits.history(visits, "das28", **WEEKLY, statistics="max"))
    return visits.join(patients, on="patient")


@cache
def ra_patients(seed, n=183):
    patients, visits = rh.datasets.ra_response(n, seed=seed)
    visits["das28"] = das28(visits)
    timing = {**MONTHLY, "score": "das28", "at": 6, "window": 1}
    response = rh.outcomes.response(visits, **timing)
    sustained = rh.outcomes.sustained_response(visits, **timing, until=12)
    return patients.join([visits.query("month == 0").set_index("patient"), response, sustained])


@cache
def as_patients(seed, n=1899):
    patients, visits = rh.datasets.as_response(n, seed=seed)
    visits["asdas"] = rh.scores.asdas_crp(
        back_pain_cm=visits.basdai2,
        peripheral_cm=visits.basdai3,
        stiffness_cm=visits.basdai6,
        global_cm=visits.global_cm,
        crp_mg_dl=visits.crp_mg_dl,
    )
    timing = {**WEEKLY, "score": "asdas", "at": 12, "window": 0}
    major = rh.outcomes.asdas_major_response(visits, **timing)
    none = rh.outcomes.asdas_no_response(visits, **timing)
    return patients.join([visits.query("week == 0").set_index("patient"), major, none])


@cache
def crohns_flow(seed, n=813):
    patients, visits = rh.datasets.crohns_remission(n, seed=seed)
    labs = list(visits.loc[:, "crp_mg_l":])
    steroids = ["prednisone_mg", "budesonide_mg"]
    remission = rh.outcomes.steroid_free_remission(
        visits, **WEEKLY, crp_mg_l="crp_mg_l", steroids=steroids, at=52, window=0
    )
    early = {**WEEKLY, "landmark": 6}
    predictors = patients.join(
        [
            rh.visits.at_landmark(visits, labs, **early, statistics="first"),
            rh.visits.at_landmark(visits, [*labs, "drug_level"], **early),
            rh.visits.at_landmark(visits, "crp_mg_l", **early, statistics="slope"),
            rh.visits.at_landmark(visits, "drug_level", **early, since=2, statistics="slope"),
        ]
    )
    return rh.exclusions(
        predictors.join(remission),
        {
            "Normal CRP": predictors.crp_mg_l_first <= 5,
            "A missing predictor": predictors.isna().any(axis=1),
            "No outcome": remission.isna(),
        },
    )


def auc(formula, train, test, model="logistic"):
    probability = rh.fit(formula, train, model, missing="drop", groups=False).predict_proba(test)
    return rh.roc(test[formula.split()[0]], probability).auc


def assert_mean(values, mean, sd, size):
    """A mean over all seeds is within 1.5 standard errors, of one study, of the paper's."""
    assert abs(values.mean() - mean) < 1.5 * sd / np.sqrt(size), values.name
    assert abs(values.std() / sd - 1) < 0.15, values.name


def assert_percent(values, percent, size):
    error = np.sqrt(percent * (100 - percent) / size)
    assert abs(100 * values.mean() - percent) <= 1.5 * error, values.name


def pooled(study):
    return pd.concat([study(seed) for seed in SEEDS])
