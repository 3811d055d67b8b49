"""What is computed for a pair of records, as a tree of operations.

A formula is written with NumPy's operators, and `trace.py` records it by running it on symbols.
Nothing here imports LLVM, so another back end can render the same formulas.
"""
