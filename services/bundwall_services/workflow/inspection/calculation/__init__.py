"""From a report and a rulebook to a decision, by plain arithmetic. No limit lives here."""

from bundwall_services.workflow.inspection.calculation.decision import assess

__all__ = ["assess"]
