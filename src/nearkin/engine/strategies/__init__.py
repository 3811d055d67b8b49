"""The ways to search a reference: a full scan, a screen of 8-bit copies, and a tree of boxes.

All give the same answer. Each is a `Strategy` that states its own costs, and `searcher.py` picks the
cheapest. A new one needs a class, and a place in `searcher.STRATEGIES`.
"""
