"""A model in a reader's words.

names.py            its own name, its outcome, its predictors and their values
subject.py          the model that a diagnostic is about, and whether it beat chance
estimator_steps.py  for a methods paragraph: how each estimator was fitted
training_steps.py   likewise, the patients, the steps round the estimator, and the splits
"""
