"""Patient subgroups. Imports point down this list.

``subgroups``, ``lca``, ``consensus`` and ``trajectory_classes`` are the public calls,
``item_mixtures`` reads options, and ``results`` holds what they return. ``verdict`` says whether
classes are real, and ``inference`` asks more of them. ``stepmix_estimator`` presents a fit to
scikit-learn. ``search`` finds the best fit from many starts, for any of the ``models``, which it
knows only through ``interface``. ``wording`` puts plain tables into words, and ``figures`` draws
them. ``traits`` says what classes are like. ``items``, ``domains`` and ``roster`` read the user's
table.
"""
