"""The approval note and the calculation workbook, as specs for the artifact service to render."""

from bundwall_services.workflow.inspection.deliverables.agreement import check_deliverables
from bundwall_services.workflow.inspection.deliverables.case import Case
from bundwall_services.workflow.inspection.deliverables.note import note_spec
from bundwall_services.workflow.inspection.deliverables.workbook import workbook_spec

__all__ = ["Case", "check_deliverables", "note_spec", "workbook_spec"]
