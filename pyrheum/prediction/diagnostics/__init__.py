"""Functions of a model's ``Resamples``, each in a file with the result that it returns.

performance.py makes a validation's own tables, with pooled_measures.py, and chance.py its verdict.
partial_dependence.py and optimism.py need one fit; judging.py and by_group.py, any predictions.
explainers.py computes SHAP values, for a forest with the kernels tree_shapley.py and tree_mixes.py.
"""
