"""Any job's result as a report, a workbook or a briefing."""

from bundwall_services.workflow.deliverables.model import (
    Chart,
    Claim,
    Column,
    Deliverable,
    Format,
    Formula,
    Section,
    Table,
)
from bundwall_services.workflow.deliverables.publisher import Publisher

__all__ = ["Chart", "Claim", "Column", "Deliverable", "Format", "Formula", "Publisher", "Section", "Table"]
