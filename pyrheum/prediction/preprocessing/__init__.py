"""What is learnt from training rows before a model is.

features.py joins the steps: imputation.py fills gaps, and selection.py adds and drops columns.
multiple_imputation.py serves standard errors only. expected_values.py is a kernel.
"""
