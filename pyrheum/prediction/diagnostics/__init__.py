"""Functions of a model's ``Resamples``, each in a file with the result that it returns.

performance.py makes a validation's own tables. partial_dependence.py needs only one pipeline.
explainers.py computes SHAP values, for a forest with the kernels tree_shapley.py and tree_mixes.py.
"""
