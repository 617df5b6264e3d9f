"""P&IDs: kept as graphs, corrected by people, and questioned across sheets."""

from bundwall_services.workflow.drawings.library import Library
from bundwall_services.workflow.drawings.records import TABLES
from bundwall_services.workflow.drawings.servicer import offer

__all__ = ["TABLES", "Library", "offer"]
