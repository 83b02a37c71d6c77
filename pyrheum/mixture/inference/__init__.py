"""What can be asked of fitted classes, whatever their model.

bootstraps.py         the test of k, and standard errors of the profiles
membership.py         the patients of a fit, joined to their other variables
misclassification.py  their posteriors corrected for overfit, and the error that remains
adjusting.py          the covariates and treatment that a comparison allows for
class_outcomes.py     ``outcomes``, from class_means.py, contrasts.py and permutation_test.py
class_covariates.py   ``covariates``, from class_odds.py
one_step.py           both by refitting instead, for the independent model alone
estimates.py          the base of their results: outcome_result.py, covariate_result.py and
                      bootstrap_results.py, which draw conclusions through class_findings.py
class_survival.py     ``survival``, from class_hazards.py and corrected_curves.py; its result
                      is in hazard_result.py
newton_climb.py       the Newton steps of class_odds.py and class_hazards.py
class_quality.py      ``quality``
matched_fits.py       the agreement of two fits, for ``replicate``
"""
