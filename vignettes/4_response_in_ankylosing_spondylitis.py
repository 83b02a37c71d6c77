# %% [markdown]
# # Response to a TNF inhibitor in ankylosing spondylitis
#
# About half of patients improve little on a TNF inhibitor. Wang et al. (JAMA Netw Open 2022) built
# models of response in six trials, cut them down to a few predictors, tested them in four other
# trials and made a calculator. That is the whole life of a clinical prediction model.
#
# **The data are simulated.** The trials' data are not public. The simulation was built to resemble
# the published results, so those are shown as context, and agreement reproduces nothing.
#
# ## Outcomes and cohorts
#
# A major response is a fall in ASDAS of 2.0 or more by week 12, and no response is a fall of less
# than 1.1. A patient who missed week 12 keeps their latest score. The external trials are set aside
# now, and not touched until the models are final.

# %%
from itertools import product

import pandas as pd

import pyrheum as rh

patients, visits = rh.datasets.as_response()
baseline = visits.query("week == 0").set_index("patient").drop(columns="week")

visits["asdas"] = rh.scores.asdas_crp(
    back_pain_cm=visits.basdai2,
    peripheral_cm=visits.basdai3,
    stiffness_cm=visits.basdai6,
    global_cm=visits.global_cm,
    crp_mg_dl=visits.crp_mg_dl,
)
timing = {"id": "patient", "time": "week", "score": "asdas", "at": 12, "window": 0}
everyone = patients.join(baseline).assign(
    major=rh.outcomes.asdas_major_response(visits, **timing),
    none=rh.outcomes.asdas_no_response(visits, **timing),
)
labels = {
    "major": "Major response",
    "none": "No response",
    "trial": "Trial",
    "age": "Age (years)",
    "male": "Male",
    "bmi": "BMI (kg/m²)",
    "crp_mg_dl": "CRP (mg/dL)",
    "basdai2": "Spinal pain (0 to 10)",
    "basfi": "BASFI (0 to 10)",
    "global_cm": "Patient global (0 to 10)",
    "basdai1": "Fatigue (0 to 10)",
    "basdai3": "Joint pain (0 to 10)",
    "basdai4": "Tenderness (0 to 10)",
    "basdai5": "Stiffness, level (0 to 10)",
    "basdai6": "Stiffness, duration (0 to 10)",
    "night_pain": "Night pain (0 to 10)",
    "back_pain": "Back pain (0 to 10)",
    "hla_b27": "HLA-B27",
    "disease_years": "Disease (years)",
}
everyone = rh.declare(everyone, labels=labels)  # For readers of the tables and calculators.
development = everyone.query("cohort == 'development'")
external = everyone.query("cohort == 'external'")

shown = ["age", "male", "bmi", "crp_mg_dl", "basdai2", "basfi", "global_cm"]
described = {"skewed": ["crp_mg_dl"], "tests": False}
print(rh.table_one(everyone, [*shown, "major", "none"], by="cohort", **described), end="\n\n")
print(rh.table_one(development, shown, by="major", **described), end="\n\n")
print(rh.table_one(development, shown, by="none", **described))

# %% [markdown]
# An external test means most where the cohorts differ, which a standardised difference (SMD) above
# 0.1 suggests. The paper had 407 major responses among 1,207 patients, and 284 among 692.
#
# ## Five models for each outcome
#
# As in the paper, predictors present in under 5% of patients are dropped, a missing HLA-B27 gets
# an indicator of its own, other gaps are filled from the most similar patients, and settings are
# tuned for accuracy. All of that is repeated inside each training fold. Nobody in these
# trials had had a TNF inhibitor before, so that column is of no use.

# %%
predictors = patients.drop(columns=["cohort", "trial", "prior_tnfi"]).join(baseline)
formulas = {outcome: rh.visits.formula(outcome, predictors) for outcome in ("major", "none")}
preparing = {"missing": "knn", "indicate": "hla_b27", "drop_rare": 0.05}
grids = {  # Smaller than the defaults, to save time.
    "svm": {"C": [1, 10], "gamma": [0.001, 0.01]},
    "gradient_boosting": {"n_estimators": [25, 50, 100], "max_depth": [1]},
    "forest": {"ntree": [100], "max_depth": [4, None]},
}
nested = {"splits": rh.kfold(5), "tune": rh.kfold(5), "grids": grids, "metric": "accuracy"}
models = ["logistic", "lda", "svm", "gradient_boosting", "forest"]

results = {}
for outcome, formula in formulas.items():
    results[outcome] = rh.validate(formula, development, models, **nested, **preparing)
    print(results[outcome].answer(), end="\n\n")
    results[outcome].plot("performance").figure.savefig(f"as_models_{outcome}.png")

# %% [markdown]
# The AUC is the chance that a patient with the outcome gets a higher probability than one without;
# grey dots are the five folds. The published AUCs are 0.79 to 0.81 for major response, and 0.76 to
# 0.79 for no response. When flexible models do no better than a straight line, the simple one is
# the one to keep. What is tuned in ours is a ridge penalty, which shrinks the coefficients. Like
# the paper, we go on with logistic regression and the forest.
#
# ## Fewer predictors
#
# Nobody types twenty numbers into a calculator. Permutation importance shuffles one predictor among
# the test patients and measures the accuracy lost. These were the paper's leaders, of which spinal
# pain is BASDAI question 2.
#
# | Published | Logistic regression | Forest |
# |---|---|---|
# | Major response | CRP, patient global, BMI, BASFI, spinal pain | CRP, spinal pain, BMI |
# | No response | CRP, age, spinal pain, BASFI, patient global | CRP, age, spinal pain |

# %%
sizes = {"logistic": 5, "forest": 3}
cases = list(product(formulas, sizes))
for outcome, model in cases:
    ranked = results[outcome].importance(model, metric="accuracy")
    ranked.plot(top=10).figure.savefig(f"as_importance_{outcome}_{model}.png")

# %% [markdown]
# It is tempting to take the top of those figures and validate again. But the test patients made
# that ranking, so they would no longer be a test. `reduced` lets each training fold choose for
# itself.

# %%
reduced = {(y, model): results[y].reduced(model, sizes=sizes[model]) for y, model in cases}
print(reduced["major", "logistic"])
reduced["major", "logistic"].plot("chosen").figure.savefig("as_chosen.png")

# %% [markdown]
# The difference is the price of the short model, on the same splits. A predictor that every fold
# kept is a firm choice; the others could easily be swapped. That makes eight models, as in the
# paper's Table 3.

# %%
eight = {(*case, size): each for case in cases for size, each in reduced[case].validations.items()}
measures = ["accuracy", "sensitivity", "specificity", "auc"]

internal = pd.DataFrame({name: each.by_split()[measures].mean() for name, each in eight.items()}).T
print(internal.assign(published_auc=[0.81, 0.80, 0.80, 0.78, 0.77, 0.77, 0.76, 0.75]).round(2))

# %% [markdown]
# ## Does one trial drive the result?
#
# Random folds mix the trials. Leaving out a whole trial is closer to using the model somewhere new.
# Look for a trial that stands apart, first for major response and then for none, and for ranks that
# change from column to column. The simulated trials differ only by chance, so any caution about
# them is a false alarm, as about one in twenty will be.

# %%
for outcome, formula in formulas.items():
    trials = rh.validate(formula, development, [*sizes], splits=rh.leave_out("trial"), **preparing)
    print(trials.by_split().pivot(index="model", columns="split", values="auc").round(2))
    print(trials.by_group().answer(), end="\n\n")
    for model in sizes:
        ranked = trials.importance(model, metric="accuracy")
        ranked.plot("ranks", top=8).figure.savefig(f"as_ranks_{outcome}_{model}.png")

# %% [markdown]
# ## External validation
#
# `refit` repeats the training, with the choice of predictors, on all the development patients.
# Each model is then tested once. As in the paper, only complete cases count, and
# intervals come from 1,000 bootstrap samples of 75% of them. Some trials did not record every
# predictor, so a short model can be tested on many more patients: 625 to 692 in the paper, against
# 177.

# %%
final = {name: each.refit() for name, each in eight.items()}
testing = {"missing": "drop", "times": 1000, "fraction": 0.75}
tests = {name: model.evaluate(external, **testing) for name, model in final.items()}

table = pd.concat({name: test.glance()[["n", *measures]] for name, test in tests.items()})
published = [0.67, 0.67, 0.65, 0.66, 0.66, 0.62, 0.65, 0.66]
print(table.droplevel(-1).assign(published_auc=published).round(2).to_string())

# %% [markdown]
# Do not read much into the gap between the last two columns. The simulated external trials have the
# same signal as the others, which real ones seldom do. Also, each published external AUC is within
# 0.01 of the mean of sensitivity and specificity, as if it came from yes-or-no calls and not
# probabilities.
#
# A calculator shows a probability, so that must be right too: points on the diagonal mean that
# predicted and observed shares agree. Predictive values depend on how common the outcome is, so we
# restate them for a clinic where it is 25%. There the paper's PPVs are 0.49 to 0.60 for major
# response and 0.61 to 0.77 for none, and its NPVs 0.81 to 0.84.

# %%
for outcome in formulas:
    test = tests[outcome, "logistic", 5]
    test.plot("calibration").figure.savefig(f"as_calibration_{outcome}.png")
    print(test.answer(), test.roc.confusion(0.5, prevalence=0.25).summary(), "", sep="\n\n")

# %% [markdown]
# ## The calculators and the report
#
# A calculator must hold the very model that was tested. These are the two short logistic models,
# with the predictors that they chose. The caution on their size counts every candidate predictor,
# since the choice among them was made in the same patients.

# %%
for outcome in formulas:
    model = final[outcome, "logistic", 5]
    print(model, end="\n\n")
    rh.calculator(model, f"calculator_{outcome}.html", title=f"{labels[outcome]} (simulated data)")

short = ("major", "logistic", 5)
rh.report(tests[short], eight[short], final[short], path="major.html", title="Simulated trials")

# %% [markdown]
# Open either calculator in a browser. It needs no server, holds no patient rows, is marked as for
# research use, and flags values outside the range that the model saw.
#
# ## Departures from the paper
#
# - The paper tunes by cross-validation but describes no outer loop, and ranks predictors once. Here
#   tuning, imputation and selection are all inside the training folds, with small grids of our
#   own. So the short models need not have the paper's predictors.
# - The paper first tried joint counts and two SF-36 scales in the trials that had them, and dropped
#   them. The simulation has none of the four.
# - The paper compares the models refitted without each trial. We test each on the trial left out
#   and, to save time, do not tune them again. Add `tune=` to do so.
# - Tables 1 and 2 are cut to seven variables, and the external patients are not split by outcome.
#   Calibration and predictive values are shown for two of the eight models; `tests` has them all.
# - Every AUC here comes from probabilities.
# - Samples of 75% give wider intervals than the cohort warrants. By default `evaluate` draws 100%.
#
# ## With your own data
#
# `development` and `external` need a row per patient, with the same names and units. Mind CRP:
# 1 mg/dL is 10 mg/L. `rh.leave_out` takes any column, such as a hospital or a year. To judge the
# model as a clinic would use it, gaps and all, leave `missing="drop"` out of `evaluate`.
