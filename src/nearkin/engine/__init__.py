"""Runs any formula over many pairs of records. It knows no measure by name.

`blocks.py` cuts a job into blocks of pairs, and runs each through a kernel that `llvm/` compiles.
`matrix.py` keeps every value. A search keeps only what its goal wants, and `strategies/` skips rows for it.
"""
