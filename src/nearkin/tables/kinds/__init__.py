"""The column kinds. Each file here holds one, as a class named like the file, and is found by that name."""
