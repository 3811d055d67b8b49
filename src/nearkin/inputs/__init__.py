"""Accepts arrays, packed bits and sparse matrices, and says what is wrong with bad ones.

Input is checked once, and then travels as `Rows`. It keeps its own form and dtype until a plan asks for
records, so a memory map is never loaded whole. Tables are read by `tables/`.
"""
