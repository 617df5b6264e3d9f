"""Understands a parsed thickness report. `steps.py` shows the order of work."""

from .answers import current_value
from .memory import Memory
from .steps import understand

__all__ = ["Memory", "current_value", "understand"]
