"""The ledger as one reader may see it. The ledger calls nobody, so it is here that the entries about tasks
and documents closed to the reader are held back."""

import json
from collections.abc import Iterable, Iterator, Mapping

from bundwall.proof.export import withheld_line
from bundwall.runtime.node import Node
from bundwall.v1.ledger_pb2 import ExportEntriesRequest, ListEntriesRequest, ListEntriesResponse
from bundwall.v1.ledger_pb2_grpc import AuditStub
from bundwall.v1.policy_pb2 import ResourceNames
from bundwall.v1.policy_pb2_grpc import PolicyStub
from bundwall.v1.transfer_pb2 import Chunk


class AuditView:
    def __init__(self, node: Node) -> None:
        self._ledger = AuditStub(node.channel("ledger"))
        self._policy = PolicyStub(node.channel("policy"))

    def list_entries(self, request: ListEntriesRequest) -> ListEntriesResponse:
        page = self._ledger.ListEntries(request)
        subjects = [_subject(entry.event.task, entry.event.facts) for entry in page.entries]
        closed = self._closed(subjects)
        shown = [entry for entry, about in zip(page.entries, subjects, strict=True) if about not in closed]
        # A closed task's list is that of a task that never was: empty, with no next page.
        return ListEntriesResponse(
            entries=shown, next_page_token="" if request.task and closed else page.next_page_token
        )

    def export_entries(self, request: ExportEntriesRequest) -> Iterator[Chunk]:
        """A withheld entry leaves its leaf's hash, so that the root can still be worked out."""
        for chunk in self._ledger.ExportEntries(request):
            leaves = chunk.content.split(b"\n")[:-1]
            subjects = list(map(_subject_of_leaf, leaves))
            closed = self._closed(subjects)
            lines = (
                withheld_line(leaf) if about in closed else leaf
                for leaf, about in zip(leaves, subjects, strict=True)
            )
            yield Chunk(name=chunk.name, content=b"".join(line + b"\n" for line in lines))

    def _closed(self, subjects: Iterable[str]) -> set[str]:
        return set(self._policy.FindClosed(ResourceNames(names=set(subjects) - {""})).names)


def _subject(task: str, facts: Mapping[str, str]) -> str:
    return f"tasks/{task}" if task else str(facts.get("document", ""))


def _subject_of_leaf(leaf: bytes) -> str:
    try:
        entry = json.loads(leaf)
        return _subject(entry["task"], entry["facts"])
    except (ValueError, LookupError, TypeError, AttributeError):  # Damage is what an auditor must see.
        return ""
