"""What a regression's coefficients say, for every kind of outcome.

combinations.py  the coefficients, and the tests and limits of any combination of them
anova.py         tests of whole terms, and of their curvature
term_kinds.py    which terms are curved, or share a column
effects.py       ratios for a chosen step, as a curve, and alone beside adjusted
equation.py      the model as lines of R
points.py        a bedside score, and the scales of a nomogram
marks.py         the round numbers at which those cut or mark a predictor
findings.py      the result that a table of these is
"""
