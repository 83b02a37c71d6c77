"""Regressions on plain arrays, and the table of their coefficients.

The models, each of which returns the record in regression_fit.py:

binomial.py              logistic regression; irls.py solves it, plain and with a ridge;
                         separation.py finds whether it has a maximum; profile.py gives limits
bias_reduction.py        Firth's logistic regression
least_squares.py         linear regression
proportional_odds.py     ordinal regression; brant.py checks its assumption
cox_fit.py               Cox's regression, over event_times.py; proportional_hazards.py checks its
                         assumption; baseline_hazard.py turns it into risks

For any family in likelihoods.py:

elastic_net.py           penalised paths, by proximal_newton.py and coordinate_descent.py
penalty_choice.py        the penalty that cross-validation chooses
refits.py                bootstrap refits and their calibration lines, by batched_bfgs.py; and
                         those of ordinal models

And besides:

discriminant.py          linear discriminants
basis.py                 aliased columns and cross-products
halving_newton.py        Newton's method with halving
sandwich.py              covariances for clustered rows
wald.py                  tests and limits from estimates and their covariance
"""
