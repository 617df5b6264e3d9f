"""Finds passages by their words, tags and meaning. SQLite is the truth; the indexes are made from it."""
