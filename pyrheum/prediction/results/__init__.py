"""What ``rh.fit`` and ``rh.validate`` return, and the results that their methods build on them.

fitted.py            a ``FittedModel``, on top of regression_methods.py and trained_model.py
fit_*.py             its answer and tables, its methods paragraph, its notes and its figures
training_summary.py  what its file keeps of the rows; disclosure.py says what that gives away
assumptions.py       its test of proportional hazards or odds
external.py          its test on other patients, which gives evaluation.py or binary_evaluation.py
validation.py        a ``Validation``, with validation_*.py for its parts, and reduced.py
"""
