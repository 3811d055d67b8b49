"""Turns traced formulas into machine code. Functions here write instructions; they do not run them."""
