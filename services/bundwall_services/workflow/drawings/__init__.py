"""P&IDs: kept as graphs, corrected by people, and questioned across sheets."""

from bundwall_services.workflow.drawings.records import TABLES
from bundwall_services.workflow.drawings.servicer import DrawingsServicer, offer

__all__ = ["TABLES", "DrawingsServicer", "offer"]
