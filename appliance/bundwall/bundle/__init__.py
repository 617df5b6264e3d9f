"""The offline bundle: one signed file with everything that a bare Debian 12 server needs."""

from bundwall.bundle.archive import Bundle, open_bundle

__all__ = ["Bundle", "open_bundle"]
