"""Words and tables for a reader, from plain tables and numbers.

``class_lines`` says what each class is like, and ``trust`` how far to rely on the classes.
``search_words`` and ``subsample_words`` say how their number was chosen. ``side_by_side`` lays out
the tables of every result about classes, under ``class_headings``.
"""
