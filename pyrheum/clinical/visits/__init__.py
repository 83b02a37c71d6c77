"""Predictors from a table with a row per visit. Nothing after the landmark is used."""

# summaries reads a patient's course, and filling its gaps, as far as landmarks allows.
# summary_labels names the results, and reformulate writes the formula.

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
