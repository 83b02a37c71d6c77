"""Growth mixtures: each class has a curve in time, round which its patients vary.

``growth_mixture`` is the model, and ``class_curves`` its parameters. ``courses`` reads the visits,
with ``time_axis``, ``score_scales`` and ``adjustment`` for the covariates. ``random_effects`` lists
the ways in which patients may vary, and ``scale_choice`` picks each score's scale.
``growth_optimiser`` fits it all with the ``kernels``, also from ``near_starts``. ``class_mimics``
refits a fit's classes as something else. ``course_words`` describes a fit, and ``r_growth`` writes
it in R.
"""
