"""What approved work teaches: the answers given about a form, and a circuit's last report."""

import hashlib
from datetime import date
from typing import Protocol

from bundwall_services.workflow.inspection.report import Report

from .dates import dates_in, without_dates
from .tables import Table
from .vocabulary import words


class Memory(Protocol):
    def layout(self, fingerprint: str) -> dict[str, str] | None:
        """The `Report.layout.answers` of the last approved report with this `Report.layout.fingerprint`."""

    def history(self, tag: str, before: date) -> Report | None:
        """The last approved report on this equipment whose inspection date is before the given day."""


def fingerprint(tables: list[Table]) -> str:
    """The same for every report on one form. Empty where a table has no headings to know it by."""
    if not all(any(heading.text for heading in table.headings) for table in tables):
        return ""
    wording = [
        [
            ("".join(words(without_dates(heading.text))), bool(dates_in(heading.text)))
            for heading in table.headings
        ]
        for table in tables
    ]
    return hashlib.sha256(repr(wording).encode()).hexdigest()
