# %% [markdown]
# # Response and sustained response in rheumatoid arthritis
#
# About a third of patients do not respond to a biologic, and many who do lose the response. Can
# routine measurements, taken before the first dose, tell who? Salehi et al. (J Clin Med
# 2024;13:3890) compared five classifiers in 154 clinic patients, and explained the best with SHAP.
#
# **The data are simulated**, to resemble the published results. Those are shown as context, and
# agreement reproduces nothing. The authors have published their real data at
# [doi:10.5281/zenodo.12507169](https://doi.org/10.5281/zenodo.12507169).
#
# XGBoost needs pyrheum's `boost` extra.
#
# ## Two outcomes from irregular visits
#
# A response is a DAS28 of 3.2 or less at six months. Clinic visits do not fall on the day, so we
# take the nearest within a month. It is sustained if it holds at every visit, and at least two,
# until month 12.

# %%
import pandas as pd

import pyrheum as rh

patients, visits = rh.datasets.ra_response()
monthly = {"id": "patient", "time": "month"}
visits["das28"] = rh.scores.das28_esr(
    tjc28=visits.tjc28, sjc28=visits.sjc28, esr=visits.esr, global_mm=visits.global_mm
)

timing = {**monthly, "score": "das28", "at": 6, "window": 1}
response = rh.outcomes.response(visits, **timing)
sustained = rh.outcomes.sustained_response(visits, **timing, until=12)

# %% [markdown]
# ## Fill gaps from the patient's own record
#
# Routine data have gaps, and there are two ways to close them. The first borrows from the same
# patient's nearest visit. `landmark=0` forbids borrowing from after the first dose: such a value
# already shows whether the drug works, and would give away the answer. `max_gap` keeps out stale
# ones.

# %%
measures = list(visits.loc[:, "tjc28":])
filled = rh.visits.fill(visits, measures, **monthly, method="nearest", landmark=0, max_gap=3)
baseline = filled.query("month == 0").set_index("patient")[measures]

gaps = {"recorded": visits.query("month == 0")[measures], "filled": baseline}
print(pd.DataFrame({name: table.isna().sum() for name, table in gaps.items()}).T.to_string())

# %% [markdown]
# Those are counts of missing values. The second way, imputation, borrows from *other* patients, so
# it must wait until the test patients have been set aside.
#
# The paper also offers its models three composite scores. We add them and describe the cohort.

# %%
joints = {"tjc28": baseline.tjc28, "sjc28": baseline.sjc28}
ratings = {"global_cm": baseline.global_mm / 10, "evaluator_cm": baseline.evaluator_mm / 10}
crp = {"crp_mg_dl": baseline.crp_mg_dl}
baseline["das28_crp"] = rh.scores.das28_crp(**joints, **crp, global_mm=baseline.global_mm)
baseline["cdai"] = rh.scores.cdai(**joints, **ratings)
baseline["sdai"] = rh.scores.sdai(**joints, **ratings, **crp)

predictors = patients.join(baseline)
labels = {
    "response": "Response",
    "sustained": "Sustained response",
    "age": "Age (years)",
    "female": "Female",
    "prednisolone": "Prednisolone",
    "tjc28": "Tender joints",
    "sjc28": "Swollen joints",
    "crp_mg_dl": "CRP (mg/dL)",
    "global_mm": "Patient global (mm)",
    "evaluator_mm": "Evaluator global (mm)",
    "pain_mm": "Pain (mm)",
    "das28_crp": "DAS28-CRP",
}
labels |= {
    name: name.upper() for name in ("bmi", "rf", "ccp", "esr", "haq", "das28", "cdai", "sdai")
}
everyone = rh.declare(predictors.assign(response=response, sustained=sustained), labels=labels)
flow = rh.exclusions(everyone, {"Too little follow-up": response.isna() | sustained.isna()})
cohort = flow.data
flow.plot(first="Screened", last="Analysed").figure.savefig("response_flow.png")

print(pd.crosstab(cohort.response, cohort.sustained))  # Published: 98 respond and 66 sustain it.
shown = ["age", "female", "das28", "haq", "prednisolone"]
tables = [rh.table_one(cohort, shown, by=outcome) for outcome in ("response", "sustained")]
print(*tables, sep="\n\n")

# %% [markdown]
# Look at DAS28: the published means are 2.39 in responders and 4.38 in the rest. Most responders
# met the target before treatment began, so expect a high AUC, and do not read it as predicting who
# *benefits* from the drug.
#
# ## Five classifiers, 5 x 5 nested
#
# Each of five outer folds is tested once. Within each training set, everything that learns from
# data is done afresh: chained equations (MICE) impute the gaps, a forest keeps the 17 most
# important predictors, as many as the paper shows, and five inner folds pick the most accurate
# setting. The grids are the paper's Table A4; pyrheum's defaults for AdaBoost and XGBoost already
# equal it.

# %%
models = ["adaboost", "svm", "knn", "xgboost", "forest"]
grids = {
    "svm": {"C": [0.1, 1, 10, 100, 1000], "gamma": [1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1]},
    "knn": {"n_neighbors": [1, 3, 5, 7, 8, 10, 12]},
    "forest": {"ntree": [1, 10, 100], "max_depth": [1, 2, 3, 4]},
}
design = {"splits": rh.kfold(5), "tune": rh.kfold(5), "grids": grids, "metric": "accuracy"}
design |= {"missing": "mice", "select": 17}

initial = rh.validate(rh.visits.formula("response", predictors), cohort, models, **design)
print(initial.summary())
initial.plot("performance").figure.savefig("response_auc.png")
initial.plot("roc", model="xgboost").figure.savefig("response_roc.png")
chosen = initial.chosen().query("model == 'xgboost' and option != 'predictors'")
print(chosen.pivot(index="option", columns="split", values="value"))

# %% [markdown]
# | Published AUC | AdaBoost | SVM | Neighbours | XGBoost | Forest |
# |---|--:|--:|--:|--:|--:|
# | Response | 0.849 | 0.848 | 0.827 | 0.910 | 0.908 |
# | Sustained response | 0.842 | 0.828 | 0.813 | 0.817 | 0.810 |
#
# Accuracy, F1 and MCC judge the yes-or-no call at a probability of 0.5. MCC is the one that a model
# cannot raise by always naming the commoner outcome. The AUC needs no cutoff. In the figure, grey
# dots are folds. Where intervals overlap this much, the winner could change with the shuffle, and
# its score is a little flattered by having been picked. The ROC curves are those of the paper's
# winner, fold by fold; nearer the top left is better. The last table has the setting that each fold
# chose for it. Heed the caution too: tuning for accuracy does nothing to make the risks right.
#
# Sustained response takes the same call. The first figure averages each model's ROC curves over the
# folds, and the second has those of the paper's winner.

# %%
lasting = rh.validate(rh.visits.formula("sustained", predictors), cohort, models, **design)
print(lasting)
lasting.plot("roc_models").figure.savefig("sustained_roc.png")
lasting.plot("roc", model="adaboost").figure.savefig("sustained_roc_folds.png")

# %% [markdown]
# ## Why did a model say that?
#
# A SHAP value is one predictor's share of the gap between a patient's predicted probability and the
# average one. Each patient is explained by the model that did not train on them. We explain the
# paper's winners: XGBoost for response, and AdaBoost for sustained response.

# %%
explained = initial.shap("xgboost")
print(explained.answer())
explained.plot("bar", top=10).figure.savefig("response_shap_bar.png")
explained.plot("beeswarm", top=10).figure.savefig("response_shap.png")

# %% [markdown]
# The bars rank predictors by the mean size of their share. In the swarm each dot is a patient: to
# the right it raised the chance of response, and its colour is the predictor's value. So high
# values on the left mean that more of it predicts failure. In the paper DAS28 led for both
# outcomes, with low values favouring response. SHAP explains the model and not the disease: of
# several scores that measure the same thing, a model may lean on any one.

# %%
why_lasting = lasting.shap("adaboost")
why_lasting.plot("bar", top=10).figure.savefig("sustained_shap_bar.png")
why_lasting.plot("beeswarm", top=10).figure.savefig("sustained_shap.png")

# %% [markdown]
# ## The report

# %%
results = [initial, lasting, flow, *tables, explained, why_lasting]
rh.report(*results, path="response.html", title="Simulated response to a biologic")

# %% [markdown]
# ## Departures from the paper
#
# - The paper's notebooks impute before splitting, so test patients shape the training data. Here
#   imputation is learnt in each training fold, and filling never looks past baseline.
# - The paper fills slowly changing variables from a patient's other visits, also by extrapolation,
#   and leaves the scores to MICE. Here every measurement may come from the three months before
#   treatment, and nothing is extrapolated.
# - The paper gives no window round month 6. It also excludes non-responders with under two later
#   visits, whom we keep, since those visits could not change their outcome.
# - The paper chooses its predictors in the inner folds, and does not say how many. We fix 17; a
#   list, such as `select=[10, 17, None]`, tunes the number.
# - Tables A2 and A3 are cut to five variables, the SHAP figures to ten, and ROC curves by fold and
#   chosen settings to the paper's winners. The paper's SDs over folds are in `tidy()`.
# - Its Table A2 prints p = 1 for every yes-or-no row. For prednisolone, its own counts, 28 of 98
#   against 31 of 56, give p = 0.002.
# - The grids leave out `leaf_size`, which changes only the speed of a search for neighbours, and
#   `max_features`, for which the paper always chose the square root, as our forest does.
# - SHAP values are on the probability scale for every model, so that they can be compared.
#
# ## With your own data
#
# With dates, write `at="6 months"` and `window="1 month"`, and name the column of first doses with
# `start=`. Where a patient may have no visit on that very day, take the baseline with
# `rh.visits.at_landmark(visits, measures, **monthly, landmark=0, statistics="value", window=...)`,
# where the window says how old a value may be. If you have a row per patient already, as in the
# authors' deposit, read it with `rh.read_table` and begin at `rh.validate`.
