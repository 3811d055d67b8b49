"""`fit` turns a measure and some data into one plain value, a `Fitted`.

That value reads further rows, and gives the engine a plan for comparing them. Matrices, indexes, Dask's
workers and saved files all hold one.
"""
