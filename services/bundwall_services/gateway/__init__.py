"""Authenticates callers and forwards the public API to the services behind the wall."""
