"""Turns a question into a typed query, by code. Every word must be accounted for, or it asks back."""
