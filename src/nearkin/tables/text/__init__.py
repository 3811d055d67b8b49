"""The one parser of text cells, for files, dataframes and queries alike. It needs only NumPy.

It reads a column's distinct cells together. The grammar is applied once to each shape, which is a cell
with its digits blanked, so a million dates cost a few patterns and some array arithmetic.
"""
