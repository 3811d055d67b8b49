"""Fits a measure to the input at hand: how rows become records, and which formula compares those."""
