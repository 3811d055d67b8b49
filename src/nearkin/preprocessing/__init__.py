"""Prepare columns for comparison: cut them into bins, write them as bits, bring them to one scale."""
