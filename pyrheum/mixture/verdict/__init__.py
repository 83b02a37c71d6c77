"""Whether classes are real.

``rivals`` judges a table of fits. ``rival_fits`` makes that table for a cohort, and ``class_check``
for classes that were already found. ``gaps`` tells levels of severity from slices of one range.
``trajectory_rivals`` does it all for classes of trajectories. ``verdict_steps`` says what was done.
"""
