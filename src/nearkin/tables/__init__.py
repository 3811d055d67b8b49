"""What a table's columns mean, and how their cells become numbers.

A column of any library is read as a `Column`, and summarised in a profile. Inference gives it a kind, and
the kind learns a `FittedColumn` from the profile. Nothing outside `kinds/` knows how a kind compares.
"""
