"""Keeps the plant's documents, their revisions and their clauses."""
