"""Understands a parsed thickness report. `steps.py` shows the order of work."""

from .answers import current_value, one_of
from .questions import spelled
from .steps import understand

__all__ = ["current_value", "one_of", "spelled", "understand"]
