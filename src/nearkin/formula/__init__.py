"""What is computed for a pair of records, as a tree of operations.

Nothing here imports LLVM, so another back end can render the same formulas.
"""
