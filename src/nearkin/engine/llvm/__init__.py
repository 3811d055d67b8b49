"""Turns traced formulas into machine code. Functions here write instructions; they do not run them.

`values.py` and `routine.py` let Python's operators and `with` blocks write LLVM, and `folding.py` writes a
formula with them. A driver (`dense`, `sparse`, `descent`) brings it pairs, and a collector keeps the values.
A function that returns a `Blueprint` describes a whole kernel, which `kernel.py` compiles and caches.
"""
