"""Classifying and clustering, on any measure. Every distance comes from an `Index`.

`clustering.cluster` sets nearly empty rows aside (`grouping`), runs one method on the rest (`medoids`,
`hierarchy` or `dbscan`), and returns a `result` that computes its scores, text and pictures on demand.
Only the estimators (`estimator`, `neighbors`, `kmedoids`) import scikit-learn, which is slow to load.
So the command line has its own classifier, `classification`, and the two share `voting`.
"""
