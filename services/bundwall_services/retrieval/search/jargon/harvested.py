"""The abbreviations that documents define. Each goes with its document, and counts only for its readers."""

import json
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from bundwall.runtime.store import Store
from bundwall.stems import Word, stems
from bundwall_services.retrieval.search.jargon.abbreviations import SHORT_FORM, abbreviations
from bundwall_services.retrieval.search.jargon.phrases import Entry, Glossary
from bundwall_services.retrieval.search.passages import Passage
from bundwall_services.retrieval.search.tables import AMONG, shelf
from bundwall_services.retrieval.search.view import View

# `opening` is a short form as it is written, or the first two stems of a long form.
TABLES = """
    CREATE TABLE abbreviations (
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
        opening TEXT NOT NULL, phrase TEXT NOT NULL, meaning TEXT NOT NULL
    );
    CREATE INDEX abbreviations_by_opening ON abbreviations (opening);
    CREATE INDEX abbreviations_by_document ON abbreviations (document)
"""
_MOST_MEANINGS = 2


def harvest(db: sqlite3.Connection, document: int, passages: Iterable[Passage]) -> None:
    found = {pair for passage in passages if not passage.suspicion for pair in abbreviations(passage.text)}
    for short, long in sorted({(short, long.lower()) for short, long in found}):
        both_ways = [(document, short, short, long), (document, " ".join(stems(long)[:2]), long, short)]
        db.executemany("INSERT INTO abbreviations VALUES (?, ?, ?, ?)", both_ways)


def defined(store: Store, query: str, said: Sequence[Word], view: View) -> Glossary:
    """Those that the query may hold. A short form must be typed in capitals: MAT is no mat."""
    openings = re.findall(SHORT_FORM, query)
    openings += [f"{first.stem} {second.stem}" for first, second in pairwise(said)]
    rows = store.rows(
        "SELECT phrase, meaning, document, collection, added_by FROM abbreviations"
        f" JOIN documents ON position = document WHERE opening {AMONG}",
        json.dumps(openings),
    )
    meanings: dict[str, Counter[str]] = defaultdict(Counter)
    for phrase, meaning, document, collection, owner in rows:
        if view.admits(document, shelf(collection, owner)):
            meanings[phrase][meaning] += 1
    return Glossary(
        Entry(phrase, tuple(meaning for meaning, _ in counts.most_common(_MOST_MEANINGS)), "documents")
        for phrase, counts in meanings.items()
    )
