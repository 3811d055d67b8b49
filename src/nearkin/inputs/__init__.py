"""Accepts arrays, packed bits and sparse matrices, and names what is wrong with them."""
