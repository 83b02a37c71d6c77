"""How every call reads a table, so that one column is coded and checked alike by all.

coding.py         a column as numbers or as a factor, with every guard: start here
levels.py         labels to codes, in R's order; new data to known levels
grades.py         the order from least to most, where it was given or is a usual scale
numbers.py        floats, times, and comparison with a threshold
events.py         which label is the event
follow_up.py      time to an event: times, late entry, censoring and kinds of event
tables.py         tables, their ids, and finding a patient's row
visits.py         a checked, sorted view of a table with a row per visit
missing_codes.py  the guard against -99 and 999
patients.py       the guard against repeated patients
declarations.py   rh.declare: what the user says of the columns, kept with the table
given_labels.py   its labels, from dicts or a data dictionary
joining.py        rh.join: tables side by side, with their declarations
"""
