"""Models that travel to and from R.

exporting.py    ``rh.to_r``: the script round the program that each model writes for itself
"""
