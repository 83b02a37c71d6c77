"""Reports, and the calculator.

``report`` has ``manuscript`` arrange results, with their ``pictures``, a ``methods_paragraph`` and
``checklists``. ``word`` and ``word_tables`` write that for Word, and ``pages`` fills in the HTML
``templates``. ``calculator`` is a page that runs a model, with its formula's ``expressions`` and
its ``calculator_fields``.
"""
