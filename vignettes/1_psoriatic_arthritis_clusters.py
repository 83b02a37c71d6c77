# %% [markdown]
# # Clusters of psoriatic arthritis
#
# Psoriatic arthritis affects joints, entheses, digits, nails and skin, in different mixtures in
# different people. Do patients fall into recognisable groups, and does the right dose depend on the
# group? Pournara et al. (RMD Open 2021;7:e001845) asked this of 1,894 patients in four trials of
# secukinumab. Here we follow their analysis from the baseline examination to the dose comparison.
#
# **The data are simulated.** The trials' data are not public. The simulation was built to resemble
# the published results, so those are shown as context: agreement reproduces nothing, and is no
# evidence about the disease or the drug.
#
# ## The examination
#
# Each patient has 206 items: 78 tender joints, 76 swollen joints, 6 entheses and 20 digits, each
# yes or no, and 10 nails and 16 skin scores, each graded 0 to 4. Clustering the items, and not
# their totals, lets it matter *which* joints are affected. The paper first bins each nail's score
# and each area of skin, as `rh.scores.nail_bin` and `skin_area_bin` do; these items come binned.

# %%
import pyrheum as rh

items = rh.datasets.psa()
patients, visits = rh.datasets.psa_visits()
print(items.iloc[:4, ::25].T)

scores = {
    "tjc": "Tender joints",
    "sjc": "Swollen joints",
    "lei": "Enthesitis (LEI)",
    "dactylitis": "Dactylitis",
    "mnapsi": "Nails (mNAPSI)",
    "pasi": "Skin (PASI)",
}
endpoints, doses = list(scores), {"dose": {150: "150 mg", 300: "300 mg"}}
visits = rh.declare(visits, labels=scores | {"dose": "Dose", "week": "Week"}, value_labels=doses)
labels = {"dose": "Dose", "weeks": "Week", "stopped": "stopping treatment"}
patients = rh.declare(patients, labels=labels, value_labels=doses)
baseline = visits.query("week == 0")
print(rh.table_one(baseline, endpoints, by="dose", id="patient", tests=False))

# %% [markdown]
# ## How many classes?
#
# A latent class model says that each patient belongs to one of k unseen classes, and that each
# class has its own probability of every answer. More classes always fit better, so the Bayesian
# information criterion (BIC) charges for each parameter. As in the paper, we fit every k from 2 to
# 10 to each of 200 subsamples of 80% of the patients, and take the k with the lowest mean BIC.

# %%
stable = rh.consensus(items, k=range(2, 11), times=200, fraction=0.8)
print(stable)
stable.plot("bic").figure.savefig("psa_bic.png")

# %% [markdown]
# Each grey line is one subsample. Look for a minimum that nearly all of them share: the table says
# how often each k fits best. A curve that is still falling at the largest k has chosen nothing. The
# paper's minimum was at k = 7.
#
# ## Are the classes stable?
#
# BIC picks a number even when the groups are arbitrary. If they are real, two patients who share a
# class in one subsample should share it in the others.

# %%
stable.plot("matrix").figure.savefig("psa_consensus.png")
print(stable.class_stability().round(2).to_string(index=False))

# %% [markdown]
# Rows and columns are both patients. Dark blocks on the diagonal are classes that hold together,
# and blue elsewhere shows which classes trade patients. A class's stability is the mean of its
# block. The ambiguous pairs of the first table (PAC) are neither usually together nor usually
# apart; fewer is better. The paper judged its matrix "fairly stable" by eye.
#
# ## Are they subgroups?
#
# Stability is not enough. Sicker patients have more of everything, and this model has no place for
# that, so it cuts a range of severity into classes that are perfectly stable. The verdict, with
# which the consensus opened, says whether its classes survive a model in which each patient also
# has a severity in each domain. [`rh.subgroups`](../docs/subgroups.md) searches afresh with both
# models, so it also says how many classes are left.

# %%
found = rh.subgroups(items, k=range(1, 9))
print(found.answer())

# %% [markdown]
# With your own data, start there. Here we go on with the paper's model.
#
# ## What are the classes?
#
# `stable.classes` is the fit to all patients at the chosen k. A sentence for each class suggests
# its name, and names then carry through every table, figure and saved file.

# %%
print(*stable.classes.sentences(), sep="\n")
names = {
    1: "Low",
    4: "Nails",
    2: "Skin",
    5: "Nails and skin",
    3: "Tender",
    7: "Feet",
    6: "Very high",
}
classes = stable.classes.named(names)

# %% [markdown]
# In the heat map each row is a patient and each column an item, so a class is a band with its own
# pattern of red. The body map shades each joint by the share of the class in whom it is affected.

# %%
classes.plot("heatmap").figure.savefig("psa_heatmap.png")
classes.plot("body").figure.savefig("psa_body.png")

# %% [markdown]
# Clinicians think in totals, so the paper's Table 2 gives each class's scores at baseline.

# %%
by_class = rh.table_one(baseline, endpoints, by=classes.labels, id="patient", tests=False)
print(by_class)

# %% [markdown]
# These are the published means.
#
# | Published cluster | n | TJC | SJC | LEI | Dactylitis | mNAPSI | PASI |
# |---|--:|--:|--:|--:|--:|--:|--:|
# | Low | 495 | 11.6 | 6.9 | 1.3 | 0.4 | 1.1 | 1.8 |
# | Low, nails | 294 | 12.1 | 7.3 | 1.2 | 0.7 | 21.0 | 3.2 |
# | Low, skin | 283 | 13.2 | 7.8 | 1.6 | 0.8 | 3.7 | 12.9 |
# | High, tender | 251 | 34.3 | 12.7 | 2.6 | 0.7 | 2.9 | 2.8 |
# | Low, nails and skin | 209 | 17.8 | 9.6 | 2.0 | 1.8 | 35.9 | 19.3 |
# | Very high, swollen and tender | 187 | 56.9 | 27.6 | 3.8 | 3.5 | 16.7 | 7.6 |
# | High, feet and dactylitis | 175 | 21.1 | 14.9 | 1.5 | 4.3 | 16.4 | 6.7 |
#
# The model assumes that items are independent within a class. They seldom are: one swollen digit
# makes another likely. Extra classes soak up such dependence, so some may be grades of severity and
# not kinds of disease. A residual near 1 means that a pair is independent; dark blocks show where
# the assumption fails.

# %%
classes.plot("residuals").figure.savefig("psa_residuals.png")

# %% [markdown]
# ## What will a reviewer ask?
#
# How sure are the labels, and would another cohort give the same classes? `replicate` classifies a
# second cohort with this model, fits it afresh, and compares the two. With no second cohort, it
# compares disjoint halves of the first.

# %%
quality, again = classes.quality(), classes.replicate(rh.datasets.psa(seed=2))
print(quality, again, sep="\n\n")

# %% [markdown]
# ## Does the dose matter more in some classes?
#
# Each curve is a class's mean score divided by its mean at baseline, so both doses start at 1 and
# lower is better. The bands come from resampling whole patients.

# %%
paths = rh.trajectories(visits, endpoints, id="patient", time="week", arm="dose", by=classes.labels)
paths.plot("curves").figure.savefig("psa_curves.png")

# %% [markdown]
# Do not judge by whether those bands overlap. The next figure shows the difference itself, 300 mg
# minus 150 mg, with bands widened by Bonferroni's method for every class, endpoint and visit. Where
# a band lies wholly below zero, the higher dose did better.

# %%
paths.plot("differences").figure.savefig("psa_differences.png")
print(paths.answer())

# %% [markdown]
# The paper found 300 mg better for enthesitis (LEI) in "high, tender" and "low, nails and skin",
# and for PASI in "low, nails and skin" and "low, nails". The simulation has those four effects,
# made larger, and no others. But a difference in one class and none in another is not itself a test
# that the classes differ. The test of class by dose is, and it allows for labels that are wrong.

# %%
response = classes.outcomes(visits.query("week == 52"), ["lei", "pasi"], treatment="dose")
print(response.answer())
response.plot().figure.savefig("psa_response.png")

# %% [markdown]
# ## Who stops treatment sooner?
#
# This goes beyond the paper. The classes were built from baseline items alone, so a later event is
# a fair test of whether they carry a prognosis.

# %%
stopping = classes.survival(patients, time="weeks", status="stopped", treatment="dose")
print(stopping.answer())
ax = stopping.plot(times=[0, 13, 26, 39, 52])
ax.set(ylabel="Still on treatment", ylim=(0.6, 1.01))
ax.figure.savefig("psa_stopping.png")

# %% [markdown]
# The axis is cut, to spread the curves out. A hazard ratio above 1 means stopping sooner than
# the first class, "Low". Curves and ratios are [corrected](../docs/class-inference.md#survival) for
# misclassification; those between assigned labels would be too close together.
#
# ## The report

# %%
results = [classes, by_class, quality, again, paths, response, stopping]
rh.report(*results, path="clusters.html", title="Simulated psoriatic arthritis")

# %% [markdown]
# ## Departures from the paper
#
# - The paper numbers its clusters by their burden. pyrheum goes by size, which needs no judgement.
# - A subsample has 1,515 patients, which is 80% of 1,894. The paper says about 1,467.
# - The paper's skin bins put area grade 4 in two bins. `rh.scores.skin_area_bin` uses 3-4 and 5-6.
# - The paper fits its model with R's flexmix and fpc. This is the same model, by pyrheum's own EM.
# - The paper does not say which comparisons its Bonferroni adjustment counts. Ours counts every
#   class, endpoint and visit, since all are inspected.
# - The baseline table has only the six scores, since the simulation has no demographics.
# - The paper admits that its items are dependent. pyrheum measures by how much, and allows for it.
# - A difference's band is the widest of three intervals, because the bootstrap's percentiles alone
#   find [false differences in small classes](../docs/comparing-groups.md#bands).
#
# ## With your own data
#
# You need a row per patient and a column per item, with any labels; gaps are allowed. Columns are
# grouped in figures by the part of their name before the first underscore.
#
# ```python
# items = rh.read_table("baseline.csv", id="patient")
# found = rh.subgroups(items, id="patient")
# rh.report(found, path="clusters.html")  # Or "clusters.docx", for Word.
# rh.save(found, "clusters.json")  # rh.load("clusters.json").predict(new) classifies others.
# ```
