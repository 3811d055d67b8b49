"""What to compute: each measure's formula and facts, by family."""
