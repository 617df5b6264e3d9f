"""Turns bytes into pages, tables and boxes. Stores nothing and calls nobody."""
