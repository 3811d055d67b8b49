"""The `Index`, and what is built on it: neighbour tables, explanations and saved files."""
