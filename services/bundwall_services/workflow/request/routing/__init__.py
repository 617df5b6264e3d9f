"""Telling what kind of request it is."""
