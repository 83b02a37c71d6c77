from dataclasses import replace

import numpy as np
import pytest

import pyrheum as rh
from tests.crosscheck.cohorts import disagreements, patients

pytestmark = pytest.mark.r

DATA = patients().drop(columns="weeks")
MODELS = {"logistic": "logistic", "lda": "lda", "forest": rh.RandomForest(ntree=30)}


def test_r_redraws_the_holdouts_and_refits_each_model():
    result = rh.validate("flare ~ .", DATA, MODELS, splits=rh.holdout(times=3), event="no", seed=7)
    check = rh.cross_check(result)
    assert check.agrees
    names = {name.partition(" (")[0] for name in check.tidy()["quantity"]}
    assert {"training rows redrawn", *(f"{m}: refitted probabilities" for m in MODELS)} <= names
    assert {"pROC", "MASS", "randomForest"} <= check.versions.keys()


def test_r_combines_the_blocks_of_each_splits_forest():
    forest = rh.RandomForest(ntree=12, block_size=5)
    check = rh.cross_check(rh.validate("flare ~ .", DATA, forest, splits=rh.kfold(2)))
    assert check.agrees
    assert check.tidy()["quantity"].str.contains("refitted probabilities").any()


def test_grouped_stratified_holdouts_with_learnt_transforms_and_several_formulas():
    visits = DATA.assign(patient=np.arange(len(DATA))[::-1] // 2)
    formulas = {"curved": "flare ~ ns(crp, 2) + smokes", "plain": "flare ~ age * crp - 1"}
    splits = rh.holdout(0.8, times=2, stratify=True)
    assert rh.cross_check(rh.validate(formulas, visits, MODELS, splits=splits, groups="patient"))


def test_what_r_cannot_repeat_is_named():
    gaps = DATA.assign(crp=DATA.crp.mask(DATA.index % 9 == 0))
    options = {"missing": "median", "select": 2, "recalibrate": "platt", "cutoff": "youden"}
    check = rh.cross_check(
        rh.validate("flare ~ .", gaps, MODELS | {"knn": "knn"}, splits=rh.kfold(2), **options)
    )
    notes, names = " ".join(check.notes()), " ".join(check.tidy()["quantity"])
    assert check.agrees
    assert (
        "knn is not refitted: a model of the kind KNeighborsClassifier has no counterpart in R"
        in notes
    )
    assert "imputation, choice of predictors, recalibration, choice of cutoffs" in notes
    assert "knn: mean AUC of pyrheum's predictions" in names
    assert "knn: refitted" not in names


def test_perturbed_predictions_disagree():
    result = rh.validate("flare ~ .", DATA, MODELS, splits=rh.kfold(2))
    changed = [
        replace(run, predictions=[run.predictions[0][::-1], run.predictions[1]])
        for run in result.resamples
    ]
    wrong = ["refitted probabilities", "mean AUC", "AUC by split"]
    assert disagreements(replace(result, resamples=changed)) == {
        f"{model}: {name}" for model in MODELS for name in wrong
    }


def test_holdouts_from_another_seed_disagree():
    result = rh.validate("flare ~ crp", DATA, splits=rh.holdout(times=2))
    (run,) = result.resamples
    reseeded = replace(run, plan=replace(run.plan, seed=2))
    assert disagreements(replace(result, resamples=[reseeded])) == {"training rows redrawn"}
