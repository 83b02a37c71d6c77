"""The usual latent class model: items are independent within classes.

``local_independence`` is the model, and ``class_profiles`` its parameters. ``em_optimiser`` fits
it with the kernels in ``em``; ``stepmix_engine`` has stock StepMix do so (``stepmix_layout``).
``residual_checks`` finds items that depend on each other, and ``dependent_pairs`` models declared
ones as ``joint_items``. ``r_classes`` writes either model in R.
"""
