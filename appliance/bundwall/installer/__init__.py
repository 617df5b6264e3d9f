"""Installs the appliance on a Debian 12 server, under systemd, and upgrades it or rolls it back."""
