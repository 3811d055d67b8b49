"""Gower's coefficient through the public calls, for tests about kinds and cells."""

import nearkin as nk


def gower(x, y=None, schema=None):
    """Learned from both tables, as for a matrix."""
    return nk.pairwise_distances(x, y, "gower", schema=schema, dtype="float64")


def gower_to(reference, queries, schema=None):
    """Learned from the reference alone, as for a search."""
    return nk.Index(reference, "gower", schema=schema, missing="skip").distances(queries, dtype="float64")
