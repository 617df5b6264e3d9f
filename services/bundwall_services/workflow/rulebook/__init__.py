"""The plant's limits, each tied to the clause that states it."""

from bundwall_services.workflow.rulebook.rulebooks import MIGRATION, Rulebooks, RulesInForce, outdated_draft
from bundwall_services.workflow.rulebook.servicer import offer

__all__ = ["MIGRATION", "Rulebooks", "RulesInForce", "offer", "outdated_draft"]
