"""Classes with a continuous severity in each domain: a factor mixture model.

In class c, a patient whose severity in an item's domain is u gives the answer x with probability
proportional to exp(intercept[c, x] + slope * score[x] * u). Classes share their intercepts, except
in domains where BIC pays for a class's own. docs/subgroups.md has the whole model.

The model: ``factor_mixture``, its parameters ``severity_fit``, and their ``severity_storage``.
``severity_words`` describes it, and ``r_severity`` writes it in R.
Its form: ``recoding`` of clinical items, and a ``skeleton`` of domains, of which ``candidates``
chooses some with the help of ``domain_search``.
Its fit: ``severity_optimiser`` climbs from ``class_starts`` by ``quasi_newton``, scaled by
``curvature``, and ``own_profiles`` decides where classes differ in pattern.
Its ``likelihood``: a ``quadrature``, and the kernels ``item_curves``, ``propagation`` and
``matrix_products``, which ``severity_rehearsal`` compiles ahead.
"""
