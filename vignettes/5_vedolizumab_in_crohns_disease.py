# %% [markdown]
# # Remission on vedolizumab in Crohn's disease
#
# Vedolizumab is costly and slow to work. Can routine blood tests tell, before treatment or six
# weeks into it, who will be in remission without steroids at a year? Waljee et al. (Inflammatory
# Bowel Diseases) compared a random forest at each of those times, and then a simple ratio.
#
# **The data are simulated.** The trial's data are not public. The simulation was built to resemble
# the published results, so those are shown as context, and agreement reproduces nothing.
#
# ## The outcome
#
# Remission is a CRP of 5 mg/L or less at week 52, with no steroids. A patient who did not come to
# that visit counts as a failure: people mostly leave a trial because the drug is not working.
# The labels are for readers, and pass from each column to all that is derived from it.

# %%
import pyrheum as rh

patients, visits = rh.datasets.crohns_remission()
labels = {name: name.replace("_", " ").capitalize() for name in [*patients, *visits]}
labels |= {name: name.upper() for name in ("alp", "alt", "ast", "bun", "co2", "rbc", "wbc")}
labels |= {"crp_mg_l": "CRP (mg/L)", "weight_kg": "Weight (kg)", "height_cm": "Height (cm)"}
labels |= {"disease_years": "Disease (years)", "prior_tnfi": "Earlier TNF inhibitor"}
patients = rh.declare(patients, labels={name: labels[name] for name in patients})
visits = rh.declare(visits, labels={name: labels[name] for name in visits.loc[:, "drug_level":]})
weekly = {"id": "patient", "time": "week"}
steroids = ["prednisone_mg", "budesonide_mg"]
remission = rh.outcomes.steroid_free_remission(
    visits, **weekly, crp_mg_l="crp_mg_l", steroids=steroids, at=52, window=0
)

# %% [markdown]
# ## What is known at each time
#
# A predictor must be known when the prediction is made, so each set is read at its own landmark.
# At week 6 the latest laboratory values replace the baseline ones. As in the paper, a test that was
# missed then takes its nearest earlier value, which `window=6` allows, but CRP and the drug's level
# must be from week 6 itself. Each of those two also has a slope. The drug's runs from week 2: from
# week 0, when the level is 0, it would only repeat the level at week 6.

# %%
labs = list(visits.loc[:, "albumin":])
baseline = rh.visits.at_landmark(
    visits, ["crp_mg_l", *labs], **weekly, landmark=0, statistics="first"
)

at_six, trend = {**weekly, "landmark": 6}, ["value", "slope"]
latest = rh.visits.at_landmark(visits, labs, **at_six, statistics="value", window=6)
crp = rh.visits.at_landmark(visits, "crp_mg_l", **at_six, statistics=trend)
drug = rh.visits.at_landmark(visits, "drug_level", **at_six, statistics=trend, since=2)
week6 = rh.join(latest, crp, drug)  # Unlike pandas' join, it keeps the labels.

fixed = patients.drop(columns=["smoker", "disease_years", "site"])  # Not in the paper's models.
predictors = rh.join(fixed, baseline, week6)
flow = rh.exclusions(
    rh.join(predictors, remission.rename("remission")),
    {
        "Normal CRP at baseline": baseline.crp_mg_l_first <= 5,
        "A missing predictor": predictors.isna().any(axis=1),
        "No CRP at the week 52 visit": remission.isna(),
    },
    id="patient",
)
cohort = flow.data
flow.plot(first="Given vedolizumab", last="Analysed").figure.savefig("crohns_flow.png")

# %% [markdown]
# The paper excluded 219, 120 and 2 patients, leaving 472. Dropping incomplete patients is its
# choice; `missing="mice"` would keep them. Its Table 1 asks whether those analysed still resemble
# the whole trial. CRP must differ, since a normal one was excluded.

# %%
everyone = rh.join(patients, baseline[["crp_mg_l_first"]])
everyone["analysed"] = everyone.index.isin(cohort.index)
table = rh.table_one(everyone, by="analysed", id="patient", skewed=["calprotectin"], tests=False)
print(table)

# %% [markdown]
# ## Two forests on 50 splits
#
# One split into 70% for training and 30% for testing leaves only a couple of dozen remissions to
# test on, so its AUC is largely luck. The paper averages over 50 splits. Both forests get the same
# ones and, as in the authors' published code, each tree grows on a subsample of the training
# patients. The cutoff is the point of the ROC curve nearest the top left corner, also found in the
# training patients.

# %%
formulas = {
    "baseline": rh.visits.formula("remission", fixed, baseline),
    "week 6": rh.visits.formula("remission", fixed, week6),
}
forest = {"forest": rh.RandomForest(ntree=1000, replace=False)}
result = rh.validate(formulas, cohort, forest, splits=rh.holdout(0.7, times=50), cutoff="topleft")
print(result)
result.plot("performance").figure.savefig("crohns_splits.png")

# %% [markdown]
# Each grey dot is one split. The splits share patients, so they are not 50 independent studies, and
# the interval is widened for that (Nadeau and Bengio's correction). The published mean AUCs are
# 0.64 at baseline and 0.75 at week 6.
#
# ## One representative split
#
# To draw a curve and count patients, the paper takes the split whose week 6 AUC is nearest the
# mean. The intervals here are DeLong's, and the dots mark the cutoffs.

# %%
typical = result.representative(formula="week 6")
typical.plot().figure.savefig("crohns_roc.png")
print(typical)

# %% [markdown]
# | Published | AUC | Accuracy | Sensitivity | Specificity | PPV | NPV |
# |---|--:|--:|--:|--:|--:|--:|
# | Baseline | 0.65 | 0.58 | 0.64 | 0.56 | 0.24 | 0.88 |
# | Week 6 | 0.75 | 0.72 | 0.76 | 0.71 | 0.36 | 0.93 |
#
# Few patients remit, so read the predictive values. The positive one (PPV) is the share who remit
# among those predicted to, and the negative one (NPV) the share who fail among those predicted to
# fail. A high NPV is the clinical use: it finds patients who could change drug early.
#
# Is the week 6 forest better than chance, and better than the baseline one? DeLong's test compares
# two curves in the same patients. It sees one test set only; the validation's answer used all 50.

# %%
early, late = typical.curves.values()
print(rh.roc_test(late, alternative="greater").answer())  # Published: p = 4.46e-5.
print(rh.roc_test(late, early).answer())

# %% [markdown]
# ## What do the forests use?
#
# Validation is done, so the final forests can use every patient. Importance adds up how much
# each predictor's splits purify the trees' nodes. That favours measurements over yes-or-no
# predictors, which offer fewer places to split, so a low rank for sex or steroids says little.

# %%
before = result.refit(formula="baseline")
before.plot("importance", top=15).figure.savefig("crohns_baseline_importance.png")

after = result.refit(formula="week 6")
after.plot("importance", top=15).figure.savefig("crohns_importance.png")

# %% [markdown]
# At baseline the paper's first five were CRP, lipase, CO2, weight and haemoglobin. At week 6 they
# were CRP, the slope of the drug level, haemoglobin, albumin and the drug level.
#
# Importance has no direction. Partial dependence does: give every patient the same value of one
# predictor, and average the predictions. It describes the model, and does not say what would happen
# if you changed that value in a patient. Here are the paper's five at baseline, and its Figure 4.

# %%
shown = ["crp_mg_l_first", "lipase_first", "co2_first", "weight_kg", "hemoglobin_first"]
before.partial_dependence(shown).plot().figure.savefig("crohns_baseline_dependence.png")

shown = ["crp_mg_l", "drug_level_slope", "drug_level", "crp_mg_l_slope", "albumin", "hemoglobin"]
after.partial_dependence(shown).plot().figure.savefig("crohns_dependence.png")

# %% [markdown]
# ## A ratio that needs no computer
#
# The paper puts what favours remission over what does not, and calls 185.96 or more a success.

# %%
ratio = cohort.eval("hemoglobin * albumin * drug_level / (crp_mg_l * weight_kg)").rename("ratio")
simple = rh.roc(cohort.remission, ratio)
simple.plot(cutoff=185.96).figure.savefig("crohns_ratio.png")
print(simple.confusion(185.96))

# %% [markdown]
# The published AUC is 0.75 (0.70 to 0.81), with sensitivity 0.73 and specificity 0.69. The authors
# warn that they devised and tested the ratio in the same patients, so it cannot fairly be set
# against the forest's held-out AUC.
#
# ## The report

# %%
results = [result, flow, table, typical, after]
rh.report(*results, supplement=simple, path="crohns.html", title="Simulated Crohn's disease")

# %% [markdown]
# ## Departures from the paper
#
# - The paper chose each cutoff on the test set that it reports, which flatters sensitivity and
#   specificity. Here it comes from training patients. `cutoff_from="test"` does it the paper's way,
#   and labels the result optimistic.
# - The splits and the forests have pyrheum's seeds. The authors' code sets its own, which
#   [can be given](../docs/validation.md#splits).
# - The paper does not name the test behind its p-value. The value fits a one-sided Mann-Whitney
#   test, which is what we ran.
# - The paper also tried disease extent and duration, and each laboratory test's mean, maximum,
#   slopes and acceleration, and dropped them as no help. They are not tried here. To try them, ask
#   `at_landmark` for `"mean"`, `"max"`, `"mean_slope"`, `"max_slope"` and `"mean_acceleration"`.
# - Table 1 has no steroid doses, and counts steroids and immunomodulators apart. The success rates
#   that the paper draws in Figure 3 are printed, as PPV and 1 - NPV.
# - The interval of the mean AUC and the tests between the two forests are additions.
#
# ## With your own data
#
# Replace `patients` with a row per patient, indexed by id, and `visits` with a row per visit. If
# visits stray from their planned week, widen the outcome's `window`, and give it `landmark=6` so
# that it never reaches the visits that the predictors come from. Exclude patients who have not yet
# had time to reach week 52, or they will count as failures. The ratio's cutoff depends on units and
# on the drug assay, so find your own with `simple.cutoff("topleft")` and test it in other patients.
