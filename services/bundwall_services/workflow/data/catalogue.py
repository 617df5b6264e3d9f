"""The tables that exist, as far as policy lets the current user see them."""

from functools import cached_property
from itertools import compress

from bundwall.errors import InvalidInput, NotFound
from bundwall.runtime import holders, outbox
from bundwall.runtime.access import Access
from bundwall.runtime.store import Store
from bundwall.v1.policy_pb2 import Resource
from bundwall_services.workflow.data.asking.vocabulary import Vocabulary
from bundwall_services.workflow.data.schema import Table

TABLES = """
CREATE TABLE data_tables (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, collection TEXT NOT NULL, version INTEGER NOT NULL,
    definition TEXT NOT NULL, UNIQUE (name, collection)
);
CREATE TABLE data_answers (
    id TEXT PRIMARY KEY, owner TEXT NOT NULL, tables TEXT NOT NULL, answer BLOB NOT NULL
)
"""


class Entry:
    """One version of a table. Do not change it."""

    def __init__(self, table: Table) -> None:
        self.table = table

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.table)


def resource_of(table: Table) -> Resource:
    return Resource(name=f"tables/{table.id}", collection=table.collection)


def named(entries: list[Entry], name: str) -> Entry:
    wanted = name.strip().lower()
    found = [e for e in entries if wanted in (e.table.name, f"{e.table.collection}/{e.table.name}".lower())]
    if not found:
        raise NotFound(
            "NO_SUCH_TABLE", f"There is no table {name[:80]} that you may see.", "See `bundwall data list`."
        )
    if len(found) > 1:
        names = " or ".join(f"{each.table.collection}/{each.table.name}" for each in found)
        raise InvalidInput("SEVERAL_TABLES", f"Several tables are called {wanted}.", f"Write {names}.")
    return found[0]


class Catalogue:
    def __init__(self, store: Store, access: Access) -> None:
        self._store, self._access = store, access
        self._parsed: dict[str, tuple[int, Entry]] = {}

    def readable(self) -> list[Entry]:
        rows = self._store.rows("SELECT id, collection, version FROM data_tables ORDER BY name, collection")
        resources = [Resource(name=f"tables/{row['id']}", collection=row["collection"]) for row in rows]
        found = (
            self._entry(row["id"], row["version"])
            for row in compress(rows, self._access.allowed("read", resources))
        )
        return list(filter(None, found))

    def to_change(self, name: str) -> Table:
        table = named(self.readable(), name).table
        self._access.require("change", resource_of(table))
        return table.model_copy(deep=True)

    def save(self, table: Table, event: str, **facts: str) -> None:
        with self._store.transaction() as db:
            db.execute(
                "INSERT INTO data_tables VALUES (?, ?, ?, 1, ?) "
                "ON CONFLICT (id) DO UPDATE SET version = version + 1, definition = excluded.definition",
                (table.id, table.name, table.collection, table.model_dump_json()),
            )
            holders.keep(db, resource_of(table).name)
            outbox.record(db, event, table=table.id, **facts)

    def remove(self, table: Table) -> None:
        with self._store.transaction() as db:
            db.execute("DELETE FROM data_tables WHERE id = ?", [table.id])
            db.execute("DELETE FROM data_answers WHERE instr(tables, ?)", [table.id])
            holders.let_go(db, resource_of(table).name)
            outbox.record(db, "data.removed", table=table.id)
        self._parsed.pop(table.id, None)
        self._store.erase_deleted()

    def _entry(self, table_id: str, version: int) -> Entry | None:
        known = self._parsed.get(table_id)
        if known is None or known[0] != version:
            stored = self._store.value("SELECT definition FROM data_tables WHERE id = ?", table_id)
            if stored is None:
                return None
            known = self._parsed[table_id] = (version, Entry(Table.model_validate_json(stored)))
        return known[1]
