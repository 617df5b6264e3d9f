"""Decides who may do what, and records approvals."""
