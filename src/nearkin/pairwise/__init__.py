"""Matrices and paired values, also under SciPy's and scikit-learn's signatures."""
