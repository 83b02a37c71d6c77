# %% [markdown]
# # Flare on tapering in rheumatoid arthritis
#
# A patient in lasting remission wants to cut their biologic. How likely is a flare in the next 14
# weeks? Vodencarevic et al. (Arthritis Res Ther 2021;23:67) modelled this at 135 visits of 41
# patients. It is a good study to learn validation from, because with few patients, each seen
# several times, it is very easy to fool yourself.
#
# **The data are simulated.** The trial's data are not public. The simulation was built to resemble
# the published results, so those are shown as context, and agreement reproduces nothing.
#
# ## From visits to an outcome
#
# A prediction is made at every visit in remission, which is a DAS28 below 2.6. The outcome is
# whether DAS28 reaches 2.6 within 14 weeks. If the patient was not seen in that time, it is
# unknown, and must not be counted as "no flare".

# %%
import pyrheum as rh

patients, visits = rh.datasets.ra_flare()
weekly = {"id": "patient", "time": "week"}

visits["das28"] = rh.scores.das28_esr(
    tjc28=visits.tjc28, sjc28=visits.sjc28, esr=visits.esr, global_mm=visits.global_mm
)
visits["flare"] = rh.outcomes.flare(visits, **weekly, score="das28", horizon=14)

# %% [markdown]
# Two predictors come from the patient's past: the change in dose since the last visit, and whether
# they have flared before. Both functions look only backwards. Derive them before dropping any
# visit, or the flares themselves would vanish from the history. A first visit has no change in
# dose, so keep a row for the dose before tapering, as these data do at week -26.

# %%
visits["dose_change"] = rh.visits.dose_change(visits, **weekly, dose="dose_percent")
worst = rh.visits.history(visits, "das28", **weekly, statistics="max")
visits["flared_before"] = worst.das28_max >= 2.6

labels = {
    "flare": "Flare",
    "week": "Week",
    "das28": "DAS28",
    "dose_percent": "Dose (% of full)",
    "dose_change": "Change in dose (%)",
    "flared_before": "Earlier flare",
    "tjc28": "Tender joints",
    "sjc28": "Swollen joints",
    "esr": "ESR (mm/h)",
    "crp_mg_l": "CRP (mg/L)",
    "global_mm": "Patient global (mm)",
    "evaluator_mm": "Evaluator global (mm)",
}
visits = rh.declare(visits, labels=labels)
labels = {
    "age": "Age (years)",
    "female": "Female",
    "arm": "Arm",
    "drug": "Drug",
    "bmi": "BMI",
    "disease_years": "Disease (years)",
    "remission_months": "Remission (months)",
    "rf_positive": "RF positive",
    "acpa_positive": "ACPA positive",
    "other_dmard": "Other DMARD",
}
patients = rh.declare(patients, labels=labels)

rules = {"Not in remission": visits.das28 >= 2.6, "Not seen within 14 weeks": visits.flare.isna()}
flow = rh.exclusions(visits, rules, id="patient")
cohort = rh.join(flow.data, patients.drop(columns="arm"))  # Unlike pandas' join, it keeps labels.

flow.plot(first="All visits", last="Analysed").figure.savefig("flare_flow.png")
shown = ["age", "female", "bmi", "disease_years", "acpa_positive", "arm"]
table = rh.table_one(patients, shown, id="patient")
print(table, end="\n\n")
varying = ["das28", "dose_change", "flared_before"]
print(cohort.groupby("flare")[varying].agg(["count", "mean", "std"]).round(2).to_string())

# %% [markdown]
# The first table is of patients and the second of visits, of which 31 led to a flare in the paper.
# We test nothing there: the usual tests would wrongly treat one patient's visits as independent,
# which is why `rh.table_one` refuses a table of visits.
# With more predictors, 25, than patients who flare, expect wide intervals throughout.
#
# ## Nested validation, by patient
#
# Three things keep the estimate honest.
#
# - `splits`: five outer folds, each tested by models that never saw it.
# - `tune`: three inner folds of each training set, which choose every setting. Choosing on the test
#   fold would report the luckiest setting, not a typical one.
# - `groups`: all of a patient's visits stay on one side of every split. Otherwise a model can
#   recognise the patient from age and BMI, and recall their outcome.
#
# The stack is a logistic model of the other four models' predictions. It learns from predictions
# that they made for unseen patients, or it would simply trust whichever overfits most.

# %%
models = ["logistic", "knn", "naive_bayes", "forest", "stack"]
design = {"splits": rh.kfold(5), "tune": rh.kfold(3), "groups": "patient", "missing": "median"}
result = rh.validate("flare ~ .", cohort, models, **design, cutoff="youden")
print(result.summary())

result.plot("performance").figure.savefig("flare_auc.png")
result.plot("roc_models").figure.savefig("flare_roc_models.png")
result.plot("roc", model="stack").figure.savefig("flare_roc.png")

# %% [markdown]
# The AUC is the chance that a visit before a flare gets a higher risk than one before none. Grey
# dots are the five folds, and each holds only a handful of flares, hence their spread, and hence
# the answer's caution about the order of the models.
# The ROC curves show the trade between flares caught and false alarms: each model's mean, and then
# the stack's fold by fold.
#
# The published AUCs run from 0.72 to 0.81, with 0.76 for logistic regression. The published stack
# has an accuracy of 0.81, a sensitivity of 0.78 and a specificity of 0.86, at the cutoff that makes
# the last two's sum largest. Here are our stack's counts in each fold: true and false positives,
# then false and true negatives.

# %%
print(result.confusion().query("model == 'stack'").round(2).to_string(index=False))

# %% [markdown]
# ## Four diagnostics
#
# ### Would more patients help?
#
# The learning curve refits on part of each training set. If the test curve still rises at the
# right, more patients would help, as the paper concluded. A wide gap under the training curve is
# overfitting.

# %%
learning = result.learning_curve("stack")
print(learning.answer())
learning.plot().figure.savefig("flare_learning.png")

# %% [markdown]
# ### What if values are missing in the clinic?
#
# We blank values at random in the test folds, fill them from the training patients, and test again.
# The published model fell from an AUC of 0.8 to below 0.7 with only 5% missing.

# %%
gaps = result.missing_sensitivity("stack")
print(gaps.answer())
gaps.plot().figure.savefig("flare_missing.png")

# %% [markdown]
# ### Which predictors matter?
#
# Shuffle one predictor among the test visits, and see how far the AUC falls. Predictors that carry
# the same information, such as ESR and DAS28, cover for each other, so each looks less important
# than it is. The paper ranked dose change first, then DAS28, ESR, disease duration and CRP.

# %%
importance = result.importance("stack")
print(importance.answer())
importance.plot(top=10).figure.savefig("flare_importance.png")

# %% [markdown]
# ### Can the risks be taken at face value?
#
# The AUC is only about order. Calibration asks whether, of visits given a risk of 30%, about 30%
# end in a flare. Points below the diagonal are overestimates; the published model's reached 0.30.
# An ideal model has intercept 0 and slope 1, and a slope below 1 means that risks are too extreme.

# %%
result.calibration("stack").plot().figure.savefig("flare_calibration.png")

# %% [markdown]
# The paper suggests recalibration as a remedy. Naive Bayes shows it best, because it counts
# correlated predictors twice and so is overconfident. Platt's method learns the correction inside
# each training fold. Compare the slopes before and after: from 31 flares, the correction is
# itself rough.

# %%
platt = rh.validate("flare ~ .", cohort, "naive_bayes", **design, recalibrate="platt")
for each in (result, platt):
    print(each.calibration("naive_bayes").answer(), end="\n\n")

# %% [markdown]
# ## The report

# %%
diagnostics = [learning, gaps, importance]
rh.report(result, flow, table, supplement=diagnostics, path="flare.html", title="Simulated flares")

# %% [markdown]
# ## Departures from the paper
#
# - The paper does not say which visits set its cutoff. Here it is learnt within each training fold.
#   `cutoff_from="test"` uses the test fold, and labels the result optimistic.
# - The paper's interval for the stack is 0.73 to 0.89. Ours allows for the folds sharing training
#   patients (Nadeau and Bengio), which makes it wider than one that takes them as independent.
# - The paper takes every visit whose outcome is known. We also require remission at that visit,
#   since a patient who is already flaring cannot be said to be at risk.
# - The paper goes on with the model that had the highest mean AUC, which was its stack. We go on
#   with the stack whatever its rank.
# - The paper also lists whether the drug is injected under the skin, which follows from `drug`.
# - Tables 1 and 2 are cut to a few variables.
# - The paper's main text names neither its grids nor the measure that it tuned for. Ours are
#   pyrheum's defaults, so the logistic model and the stack have a ridge penalty.
# - The few gaps get the training median.
# - A DAS28 of exactly 2.6 is a flare. The paper's wording leaves it in neither state.
#
# ## With your own data
#
# You need a row per visit, with the patient, the time and the parts of a score. With dates, write
# `horizon="14 weeks"`; for another score, set `threshold=`. Since `flare ~ .` uses every column,
# drop any that is recorded after the visit. In a cohort this small, use
# `splits=rh.kfold(5, repeats=10)`, so that the result does not hang on one shuffle.
