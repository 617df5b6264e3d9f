"""From parsed pages to step graphs, by code alone: paragraphs, then sections, steps, ways and procedures."""

from bundwall_services.workflow.guide.reading.procedures import Routine, read_routines

__all__ = ["Routine", "read_routines"]
