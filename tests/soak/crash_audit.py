"""Holds what an appliance has stored against what it acknowledged, and its stores against each other."""

import json
from collections import Counter, defaultdict

import tantivy

from bundwall.client import Client
from bundwall.doctor.stores import ask, complaint_about
from bundwall.proof import verify_packet
from bundwall.records import sha256
from bundwall.v1.ledger_pb2 import GetKeyRequest, VerifyLedgerRequest
from bundwall.v1.search_pb2 import SearchRequest
from tests.driver import eventually
from tests.soak.crash_kills import SECONDS

STORES = ("gateway", "workflow", "retrieval", "inference", "artifact", "policy", "sovereignty", "ledger")
# The reasons for which four crashes in one step fail a task.
GAVE_UP = {"INTERRUPTED", "SERVICE_UNAVAILABLE", "TIMED_OUT", "CANCELLED"}


class Audit:
    """Of what happens after it is made, so that it can share an appliance with other tests."""

    def __init__(self, appliance):
        self._home = appliance.home
        self._earlier_entries = self._column("ledger", "SELECT count(*) FROM entries").pop()
        self._earlier = self._records().keys() | self._column("artifact", "SELECT name FROM holders")
        self._earlier_files = self._column("artifact", "SELECT sha256 FROM holdings")
        self._earlier_errors = self._unforeseen()

    def check(self, acknowledged):
        """Returns how the tasks ended."""
        eventually(self._is_quiet, SECONDS)
        for service in STORES:
            assert not complaint_about(self._store(service)), service
        entries = self._entries()
        with Client.local(home=self._home) as admin, Client.local("engineer", self._home) as engineer:
            assert not admin.audit.VerifyLedger(VerifyLedgerRequest(), timeout=SECONDS).HasField("damage")
            key = admin.audit.GetKey(GetKeyRequest()).pem.encode()
            self._check_documents(acknowledged, entries)
            self._check_indexes(acknowledged, engineer)
        self._check_tables(acknowledged, entries)
        tasks = self._check_tasks(acknowledged, entries)
        for task, packet in acknowledged.packets.items():
            assert sha256(packet) == tasks[task]["files"]["packet.zip"]
            verify_packet(packet, key)
        self._check_files()
        assert self._unforeseen() == self._earlier_errors
        return Counter(
            task["failure"]["reason"] if task["state"] == "failed" else task["state"]
            for task in tasks.values()
        )

    def _check_documents(self, acknowledged, entries):
        stored = self._new("documents")
        assert acknowledged.kept.keys() <= stored, "an acknowledged document is lost"
        assert not acknowledged.removed.keys() & stored, "a removed document is back"
        added, removed = (
            Counter(entry["facts"]["document"].partition("/")[2] for entry in entries[kind])
            for kind in ("document.added", "document.removed")
        )
        assert max([1, *added.values(), *removed.values()]) == 1
        assert added.keys() - removed.keys() == stored
        assert acknowledged.removed.keys() <= removed.keys()
        words = [f"{word} pump".encode() for word in acknowledged.removed.values()]
        for service in ("retrieval", "artifact"):
            state = self._home.service_state(service)
            for path in (*state.glob("*.sqlite*"), *state.glob("files/*")):
                content = path.read_bytes()
                assert not [word for word in words if word in content], f"removed text is still in {path}"

    def _check_indexes(self, acknowledged, client):
        def search(word):
            return client.search.SearchPassages(SearchRequest(query=word))

        def indexed():
            (folder,) = (self._home.service_state("retrieval") / "indexes" / "words").iterdir()
            searcher = tantivy.Index.open(str(folder)).searcher()
            found = searcher.search(tantivy.Query.all_query(), searcher.num_docs + 1, order_by_field="id")
            return sorted(passage for passage, _ in found.hits)

        passages = self._column("retrieval", "SELECT id FROM passages")
        eventually(lambda: indexed() == sorted(passages), SECONDS)
        eventually(lambda: self._column("retrieval", "SELECT passage FROM vectors") == passages, SECONDS)
        eventually(lambda: not search("pump").cautions, SECONDS)
        for word in acknowledged.kept.values():
            assert word in search(word).hits[0].evidence.quote
        for word in acknowledged.removed.values():
            assert not any(word in hit.evidence.quote for hit in search(word).hits)

    def _check_tables(self, acknowledged, entries):
        names = self._column("workflow", "SELECT name FROM data_tables")
        assert acknowledged.tables <= names and not acknowledged.removed_tables & names
        added, removed = (
            Counter(entry["facts"]["table"] for entry in entries[kind])
            for kind in ("data.added", "data.removed")
        )
        assert added - removed == Counter(self._new("tables")) and not removed - added

    def _check_tasks(self, acknowledged, entries):
        new = self._new("tasks")
        assert new == acknowledged.started, "a task is lost, or was started twice"
        rows = self._rows("workflow", "SELECT id, header, data FROM tasks JOIN task_data ON task = id")
        granted = Counter(task for (task,) in self._rows("policy", "SELECT task FROM approvals"))
        recorded = Counter((entry["task"], kind) for kind in entries for entry in entries[kind])
        events = "SELECT task, count(*) FROM task_events GROUP BY task HAVING count(*) = max(number)"
        unbroken, tasks = dict(self._rows("workflow", events)), {}
        for task, header, data in (row for row in rows if row[0] in new):
            tasks[task] = header = json.loads(header)
            state, reviews = header["state"], int(task in acknowledged.reviewed)
            signed = int(state == "complete")
            assert state in ("approval", "complete", "rejected") or header["failure"]["reason"] in GAVE_UP
            assert signed or task not in acknowledged.approved, f"the approval of {task} is lost"
            assert (state == "rejected") == (task in acknowledged.rejected)
            assert granted[task] == signed, f"{task} is {state}, with {granted[task]} approvals"
            assert len(json.loads(data)["corrections"]) == reviews
            assert unbroken[task] == header["last_event"]
            expected = {"task.started": 1, "review.answered": reviews, "task.failed": state == "failed"}
            expected |= dict.fromkeys(("approval.granted", "receipt.issued", "packet.sealed"), signed)
            expected |= {"task.complete": signed, "task.rejected": state == "rejected"}
            if state != "failed":
                expected |= {
                    "report.read": 1,
                    "draft.rendered": 1 + reviews,
                    "approval.requested": 1 + reviews,
                }
            assert {kind: recorded[task, kind] for kind in expected} == expected, task
            assert recorded[task, "file.downloaded"] >= (task in acknowledged.packets)
        return tasks

    def _check_files(self):
        held, records = defaultdict(set), self._records()
        for holder, digest in self._rows("artifact", "SELECT holder, sha256 FROM holdings"):
            held[holder].add(digest)
        assert held.keys() - self._earlier == records.keys() - self._earlier, "files without a record"
        for holder in records.keys() - self._earlier:
            assert records[holder] <= held[holder], f"{holder} lacks a file"
        folder = self._home.service_state("artifact") / "files"
        wanted = set().union(*held.values()) - self._earlier_files
        eventually(lambda: {path.name for path in folder.iterdir()} - self._earlier_files == wanted, SECONDS)
        assert all(sha256((folder / digest).read_bytes()) == digest for digest in wanted)

    def _records(self):
        """The files that each task, document and table needs."""
        documents = self._rows("retrieval", "SELECT id, sha256 FROM documents")
        records = {f"documents/{name}": {digest} for name, digest in documents}
        for header in map(json.loads, self._column("workflow", "SELECT header FROM tasks")):
            records[f"tasks/{header['id']}"] = {*header["files"].values(), *header["working_files"].values()}
        for table in map(json.loads, self._column("workflow", "SELECT definition FROM data_tables")):
            records[f"tables/{table['id']}"] = {part for batch in table["batches"] for part in batch["parts"]}
        return records

    def _new(self, kind):
        names = (name.partition("/") for name in self._records().keys() - self._earlier)
        return {own for prefix, _, own in names if prefix == kind}

    def _entries(self):
        by_kind = defaultdict(list)
        query = f"SELECT body FROM entries WHERE position >= {self._earlier_entries}"
        for entry in map(json.loads, self._column("ledger", query)):
            by_kind[entry["kind"]].append(entry)
        return by_kind

    def _is_quiet(self):
        waiting = "SELECT 1 FROM outbox UNION SELECT 1 FROM loose_holders"
        running = self._rows("workflow", "SELECT 1 FROM tasks WHERE state = 'running'")
        return not running and not any(self._rows(service, waiting) for service in STORES)

    def _unforeseen(self):
        logs = (self._home.root / "logs").iterdir()
        return [line for log in sorted(logs) for line in log.read_text().splitlines() if "unforeseen" in line]

    def _store(self, service):
        return self._home.service_state(service) / f"{service}.sqlite"

    def _rows(self, service, query):
        return ask(self._store(service), query)

    def _column(self, service, query):
        return {row[0] for row in self._rows(service, query)}
