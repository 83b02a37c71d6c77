"""R's formulas, from text to a design matrix, without running any of the text as code.

covariates.py          design_matrix: the whole way in one call, from a formula or column names
parsing.py             text to terms
variables.py           one variable of a term, such as log(crp + 1), checked and computed
transforms.py          the functions that a variable may call
restricted_splines.py  the knots and basis of rcs
left_side.py           the outcome, Surv() included, read from a table
columns.py             the table's columns as one matrix, coded by the data layer
design.py              that matrix to a model's inputs, with treatment contrasts
nonlinearity.py        which part of a term is not a straight line
translation.py         the walk over a variable, to write it in another language
r_code.py              a fitted design as expressions in base R
term_words.py          its terms in words, with the user's labels
plain_data.py          a design as a model file holds it
"""
