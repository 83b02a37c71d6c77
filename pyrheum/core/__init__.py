"""What every layer uses.

``errors``, ``arguments`` and ``extras`` refuse what cannot be used. ``result`` is the base of all
results. It gives an ``account`` of itself, in ``prose`` and with ``references``; its tables go on
``display`` under ``headings`` and in the user's ``codebook``; ``summary`` and ``figures`` show it.
``random`` is R's generator, on the kernels of ``twister``. ``compiled`` makes kernels of
``arrays``, sooner for ``numba_internals``, ``rehearsals`` and ``garbage``, and open to
``interrupts``. ``parallel`` runs tasks on ``workers``, under a bar from ``progress``.
``estimators`` is what scikit-learn asks of a model, and ``unfitted`` its error. ``r_syntax`` writes
names, values and programs for R.
"""
