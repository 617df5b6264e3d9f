"""Finds and reads the lettering of a sheet."""
