"""Watches the firewall and attests what it saw."""
