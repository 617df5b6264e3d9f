"""Turns a file into typed Parquet parts, in a process of its own. batch.py has the steps."""
