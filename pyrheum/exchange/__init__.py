"""Models that travel to and from R, and pyrheum called from R. The R code is in ``R``.

exporting.py         ``rh.to_r``: the script round the program that each model writes for itself
importing.py         ``rh.from_r``: R describes a saved fit, and checks what we make of it
saved_design.py      its formula, and the way from R's contrasts to ours
saved_estimators.py  the numbers of each kind of fit, as a model file lays them out
saved_predictors.py  those as a ``FittedModel``
saved_classes.py     a fit of poLCA as a ``ClassModel``
bridge.py            calling R
reticulate.py        being called by R: its values as ours, and back
"""
