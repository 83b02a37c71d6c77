"""A random forest classifier that equals R's randomForest, seed for seed.

``estimator`` is the public face, and ``inputs`` and ``hyperparameters`` read its input. ``growing``
drives the compiled grower, once or for each block in ``combining``. On a bag from ``bagging``,
``tree`` grows one tree with ``numeric_splits`` and ``factor_splits``, which rest on ``sorting``,
``counting`` and ``ties``; ``out_of_bag`` and ``accuracy`` score it. ``voting`` and ``perturbation``
send rows down finished trees. All share ``layout``'s arrays and ``compiling``.

The order of every random draw, and of every sum of weights, is part of R's answer.
"""
