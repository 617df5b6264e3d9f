"""Runs an appliance without root or systemd: one supervisor, and each service in its own sandbox."""

from bundwall.launcher.control import is_running, start, stop

__all__ = ["is_running", "start", "stop"]
