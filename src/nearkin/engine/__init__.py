"""Runs any formula over many pairs of rows. It knows no measure by name."""
