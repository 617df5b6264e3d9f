"""The site's own glossary entries, and the Glossary RPCs."""

import json

from bundwall.errors import InvalidInput, NotFound, OverLimit
from bundwall.runtime import outbox
from bundwall.runtime.access import Access
from bundwall.runtime.paging import page_of
from bundwall.runtime.store import Store
from bundwall.v1 import glossary_pb2_grpc
from bundwall.v1.glossary_pb2 import GlossaryEntry, ListGlossaryRequest, ListGlossaryResponse
from bundwall_services.retrieval.search.jargon.phrases import GAP, Entry, Glossary, key, shipped

TABLES = "CREATE TABLE glossary (key TEXT PRIMARY KEY, phrase TEXT NOT NULL, terms TEXT NOT NULL)"
SITE = "site"
_LONGEST = 80
_MOST_TERMS = 20
_MOST_GAPS = 2
_MOST_ENTRIES = 20_000


class SiteGlossary(glossary_pb2_grpc.GlossaryServicer):
    def __init__(self, store: Store, access: Access) -> None:
        self._store = store
        self._access = access
        self._loaded: tuple[int, Glossary] = (-1, Glossary([]))
        self._changes = 0

    @property
    def glossary(self) -> Glossary:
        if (changes := self._changes) != self._loaded[0]:
            rows = self._store.rows("SELECT * FROM glossary ORDER BY key")
            entries = (Entry(row["phrase"], tuple(json.loads(row["terms"])), SITE) for row in rows)
            self._loaded = (changes, Glossary(entries))
        return self._loaded[1]

    def ListGlossary(self, request: ListGlossaryRequest, context: object) -> ListGlossaryResponse:
        own = self.glossary.entries
        others = (entry for phrase, entry in sorted(shipped().entries.items()) if phrase not in own)
        wanted = request.containing.casefold()
        found = [
            entry
            for entry in [*own.values(), *([] if request.site_only else others)]
            if any(wanted in each.casefold() for each in (entry.phrase, *entry.terms))
        ]
        shown, more = page_of(found, request)
        return ListGlossaryResponse(entries=map(_message, shown), next_page_token=more)

    def SetGlossaryEntry(self, request: GlossaryEntry, context: object) -> GlossaryEntry:
        self._access.require("document.add")
        entry = _checked(request)
        if len(self.glossary.entries) >= _MOST_ENTRIES and key(entry.phrase) not in self.glossary.entries:
            raise OverLimit("GLOSSARY_FULL", f"A site may have {_MOST_ENTRIES} entries.", "Remove some.")
        row = (" ".join(key(entry.phrase)), entry.phrase, json.dumps(entry.terms))
        self._change("glossary.set", "INSERT OR REPLACE INTO glossary VALUES (?, ?, ?)", *row)
        return _message(entry)

    def RemoveGlossaryEntry(self, request: GlossaryEntry, context: object) -> GlossaryEntry:
        self._access.require("document.add")
        phrase = key(request.phrase[: 2 * _LONGEST])
        if (entry := self.glossary.entries.get(phrase)) is None:
            raise NotFound(
                "NO_SUCH_ENTRY",
                "The site has no entry for that phrase.",
                "To switch a shipped entry off, set its phrase with no terms.",
            )
        self._change("glossary.removed", "DELETE FROM glossary WHERE key = ?", " ".join(phrase))
        return _message(entry)

    def _change(self, kind: str, sql: str, *parameters: str) -> None:
        with self._store.transaction() as db:
            db.execute(sql, parameters)
            outbox.record(db, kind)
        self._changes += 1


def _checked(request: GlossaryEntry) -> Entry:
    phrase, *terms = (" ".join(each.split()) for each in (request.phrase, *request.terms))
    terms = list(dict.fromkeys(filter(None, terms)))
    if len(terms) > _MOST_TERMS or max(map(len, [phrase, *terms])) > _LONGEST:
        raise InvalidInput(
            "ENTRY_TOO_LONG", f"An entry has at most {_MOST_TERMS} terms, of {_LONGEST} characters each."
        )
    if not all(map(key, [*phrase.split(GAP), *terms])) or phrase.count(GAP) > _MOST_GAPS:
        raise InvalidInput(
            "BAD_ENTRY",
            f"The phrase and each term need a word. A phrase may have {_MOST_GAPS} gaps, each between words.",
            f'For example: "put {GAP} off".',
        )
    return Entry(phrase, tuple(terms), SITE)


def _message(entry: Entry) -> GlossaryEntry:
    return GlossaryEntry(phrase=entry.phrase, terms=entry.terms, subject=entry.subject)
