"""What is learnt from training rows before a model is.

features.py joins the steps: imputation.py fills gaps, and selection.py adds and drops columns.
multiple_imputation.py serves standard errors only. Imputation's kernels are expected_values.py and
nearest_donors.py, which searches a donor_tree.py.
"""
