"""Pixels in, words and ruling lines out, with every figure read twice."""
