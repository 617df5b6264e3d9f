"""Proposes a rulebook from procedures, by wording and value patterns. No value is ever guessed."""

from bundwall_services.workflow.rulebook.drafting.proposal import propose

__all__ = ["propose"]
