"""The ways to search a reference. All give the same answer; `searcher.py` chooses among them."""
