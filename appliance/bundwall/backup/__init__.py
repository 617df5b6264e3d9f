"""Backing up a running appliance, and restoring it. docs/backup.md is the manual."""
