"""The plant's limits, each tied to the clause that states it."""

from bundwall_services.workflow.rulebook.rulebooks import TABLES, Rulebooks, outdated_draft
from bundwall_services.workflow.rulebook.servicer import offer

__all__ = ["TABLES", "Rulebooks", "offer", "outdated_draft"]
