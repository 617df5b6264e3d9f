"""Understands a parsed thickness report. `steps.py` shows the order of work."""

from .answers import current_value
from .memory import Memory
from .questions import spelled
from .steps import understand

__all__ = ["Memory", "current_value", "spelled", "understand"]
