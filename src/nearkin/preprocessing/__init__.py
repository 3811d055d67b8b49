"""Prepare columns for comparison: cut them into bins, write them as bits, or bring them to one scale.

`Discretizer`, `BinaryEncoder` and `Scaler` are scikit-learn transformers. They find each column's kind as
`tables` does, replace the columns that suit, and return the same type of array or dataframe that they got.
Their arithmetic is in modules of its own, which see only NumPy arrays with NaN for a gap.
"""
