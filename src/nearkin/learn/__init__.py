"""Classifying and clustering, on any measure."""
