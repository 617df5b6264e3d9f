"""Understands a parsed thickness report. `steps.py` shows the order of work."""

from bundwall_services.workflow.inspection.understanding.answers import current_value
from bundwall_services.workflow.inspection.understanding.memory import Memory
from bundwall_services.workflow.inspection.understanding.steps import understand

__all__ = ["Memory", "current_value", "understand"]
