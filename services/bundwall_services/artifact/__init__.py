"""Stores files by content, and renders documents, workbooks and packets."""
