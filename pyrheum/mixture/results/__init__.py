"""What the public calls return, for any mixture model.

``class_model`` is a fit without patients, with its ``class_names``. Its base, ``reported_classes``,
has its answer, tables and ``portraits``. ``latent_classes`` adds the patients, and ``classified``
what can be asked of them, such as other variables ``by_class``. ``subgroup_search`` adds the rival
fits, ``class_trajectories`` visits, ``stability`` subsamples, and ``replication`` a second fit.
"""
