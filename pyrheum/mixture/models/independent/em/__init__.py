"""The EM kernels. They take arrays of codes and know nothing of pandas.

``patterns`` lays out the answers, ``starting`` makes a start, and ``climbing`` repeats the E and M
``steps``. ``answer_sums`` classifies with a finished fit. ``em_rehearsal`` compiles them ahead.
"""
