"""Drawing, from plain tables. ``class_axes`` has what the others share.

For any model: ``selection_figures``, ``profile_figures``, ``shaded_table``, ``estimate_figures``
and ``replication_figures``. For items: ``item_figures``, and the ``body_map`` of ``body_sites``.
``severity_figures`` and ``course_figures`` are those of one model each.
"""
