"""Draws P&ID scenes from a seed, and trains the symbol detector on them alone."""
