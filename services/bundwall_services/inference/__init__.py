"""Runs the pinned models."""
