"""From clinic visits to conclusions: scores, outcomes, Table 1, trajectories and survival.

``scores``, ``outcomes`` and ``visits`` turn visits into a row per patient, with ``timeline`` to
find visits, ``scales`` for the possible values and ``thresholds`` to compare them. ``flow`` and
``flow_diagram`` account for exclusions. ``table_one``, ``trajectories`` and ``survival`` compare
the groups that ``grouping`` reads; ``wording`` writes their counts and times.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
