"""The one place where anything is learnt from data, and only from the rows that it is given.

recipe.py holds the options, and learning.py follows them to a pipeline (pipeline.py), through the
shared preprocessing of fold.py, tuning.py, inference.py and recalibration.py. resamples.py does
that in each of the splits of splits.py, and corrected.py averages over them.
replicates.py does it in bootstrap samples. revision.py shrinks or updates a fitted regression.
"""
