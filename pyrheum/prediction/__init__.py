"""Models that predict an outcome. Each line imports only from those below it.

fitting.py, validating.py   ``rh.fit`` and ``rh.validate``; publishing.py has ``rh.published_model``
results/                    what they return
diagnostics/                functions of a model's resamples, or of one pipeline
interpretation/             a regression's tests, effects, equation and points
wording/                    a model's names and methods, in a reader's words
training/                   splits, tuning and recalibration: from rows to a ``Pipeline``
models/, preprocessing/     an adapter for each estimator; imputation and the design
model_frame.py              a formula and a table, checked once
outcomes/, figures/         what is predicted and its metrics; drawing, from plain tables
entries.py                  checked entries of a model file
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
