"""A person's correction of what was read from a title block."""

import json
import re
import sqlite3
from datetime import date

from bundwall.errors import InvalidInput
from bundwall.records import timestamp
from bundwall.revisions import number_key, revision_key
from bundwall.v1.documents_pb2 import CorrectDocumentRequest

FIELDS = ("number", "revision", "effective")
_LONGEST_NUMBER = 60
# A caution about a field is settled by correcting it.
_ABOUT = {"number": "title block", "revision": "revision", "effective": "effective date"}


def corrected(row: sqlite3.Row, request: CorrectDocumentRequest) -> dict[str, str]:
    """All three fields as they are to be."""
    given = {name: " ".join(getattr(request, name).split()) for name in FIELDS if request.HasField(name)}  # type: ignore[arg-type]
    if not given:
        raise InvalidInput("NOTHING_TO_CORRECT", "Nothing was given.", "Give a number, revision or date.")
    values = {name: given.get(name, row[name] or "") for name in FIELDS}
    if not values["number"]:
        if any(given.values()):
            raise InvalidInput(
                "NO_NUMBER", f"{row['name']} has no number, so it has no revisions.", "Give its number too."
            )
        return dict.fromkeys(FIELDS, "")
    if (
        not number_key(values["number"])
        or len(values["number"]) > _LONGEST_NUMBER
        or not values["number"].isprintable()
    ):
        raise InvalidInput(
            "BAD_NUMBER",
            f"A number is up to {_LONGEST_NUMBER} letters, figures and signs.",
            "For example, TBR-INS-101.",
        )
    return values | {"revision": _revision(values["revision"]), "effective": _date(values["effective"])}


def _revision(typed: str) -> str:
    revision = re.sub(r"(?i)^(?:rev(?:ision)?|issue|version|[rv](?=\d))[\s.:]*", "", typed)
    if typed and not (re.fullmatch(r"[A-Za-z0-9.-]{1,10}", revision) and revision_key(revision)):
        raise InvalidInput("BAD_REVISION", "That is not a revision.", "Give one such as 4, 2.1 or B.")
    return revision


def _date(typed: str) -> str:
    try:
        return typed and date.fromisoformat(typed).isoformat()
    except ValueError:
        raise InvalidInput(
            "BAD_DATE", "The effective date is not a date with the year first.", "Give it as YYYY-MM-DD."
        ) from None


def store_correction(
    db: sqlite3.Connection, row: sqlite3.Row, values: dict[str, str], user: str
) -> list[str]:
    """Gives the fields that changed."""
    if not (changed := [name for name in FIELDS if values[name] != (row[name] or "")]):
        return []
    settled = [_ABOUT[name] for name in changed]
    cautions = [
        c
        for c in json.loads(row["cautions"])
        if c.startswith("Page") or not any(map(c.__contains__, settled))
    ]
    db.execute(
        "UPDATE documents SET (number, cautions, corrected_by, corrected_at) = (?, ?, ?, ?)"
        " WHERE position = ?",
        (values["number"], json.dumps(cautions), user, timestamp(), row["position"]),
    )
    if not values["number"]:
        db.execute("DELETE FROM editions WHERE document = ?", [row["position"]])
        return changed
    db.execute(
        "INSERT INTO editions VALUES (?1, ?2, ?3, ?4, 0)"
        " ON CONFLICT DO UPDATE SET number_key = ?2, revision = ?3, effective = ?4",
        (row["position"], number_key(values["number"]), values["revision"], values["effective"]),
    )
    # It cannot replace itself.
    db.execute(
        "DELETE FROM replacements WHERE successor = ? AND number_key = ?",
        (row["position"], number_key(values["number"])),
    )
    return changed
