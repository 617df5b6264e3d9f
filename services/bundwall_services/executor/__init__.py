"""Runs code in sandboxes, each once, for a grant from the policy service."""
