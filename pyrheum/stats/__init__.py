"""Statistics of predictions against outcomes, of time to an event, and of sample size.

sample_size.py               rh.sample_size; its criteria are in patients_needed.py and
                             validation_size.py
roc.py, roc_comparison.py, confusion.py, calibration.py, decision_curve.py   a call and its result
scored_rows.py               what users pass, as matched arrays

The rest takes plain arrays.

metrics.py, ranks.py, areas.py   quick measures of a binary outcome, and ROC curves' arithmetic
measured.py                  an estimate with its error, as the next six files give
risk_measures.py, number_measures.py, grade_measures.py   the measures of each kind of outcome
concordance.py, horizon.py   those of time to an event; the first counts with rank_tree.py
calibration_fits.py          calibration's logistic lines
smooth_curve.py, net_benefit.py   the curves of calibration and of decisions
meta_analysis.py             a measure pooled over trials
kaplan_meier.py, gray.py     curves of time to an event and their tests, on risk_sets.py
intervals.py                 intervals for proportions and from replicates
resampling.py, bootstrap.py  R's bootstrap draws, and a fixed model's intervals from them
measure_words.py, calibration_verdict.py   measures and calibration, in a reader's words
score_figures.py, risk_figures.py, survival_figures.py, figure_labels.py   the drawing
"""
