"""Seals an approved task's files and ledger entries into a packet."""

import json
import threading
from collections.abc import Mapping

from bundwall.errors import InvalidInput, NotFound
from bundwall.proof import verify_packet
from bundwall.proof.approval import signed_documents
from bundwall.proof.archive import pack
from bundwall.proof.kinds import APPROVAL, check_member_name, signed_name
from bundwall.proof.manifest import MANIFEST, PROOF, SEALED, seal_facts, write_manifest
from bundwall.runtime import outbox
from bundwall.runtime.node import Node
from bundwall.v1 import packets_pb2_grpc
from bundwall.v1.ledger_pb2 import ProveTaskRequest, TaskProof
from bundwall.v1.ledger_pb2_grpc import ProofsStub
from bundwall.v1.packets_pb2 import SealedPacket, SealRequest
from bundwall_services.artifact.files import FileStore


class PacketsServicer(packets_pb2_grpc.PacketsServicer):
    def __init__(self, node: Node, files: FileStore) -> None:
        assert node.store is not None
        self._store = node.store
        self._flush_outbox = node.flush_outbox
        self._proofs = ProofsStub(node.channel("ledger"))
        self._files = files
        self._sealing = threading.Lock()

    def Seal(self, request: SealRequest, context: object) -> SealedPacket:
        _check(request)
        packet, signed, key = self._assemble(request)
        verify_packet(packet, key)  # So that no packet leaves that an outsider would reject.
        holder = request.holder
        stored = {name: self._files.put(holder, content).sha256 for name, content in signed.items()}
        return SealedPacket(signed=stored, packet=self._files.put(holder, packet))

    def _assemble(self, request: SealRequest) -> tuple[bytes, dict[str, bytes], bytes]:
        """The packet, its signed documents and the key that checks it."""
        holder = request.holder.name
        members = {name: self._files.get(holder, digest) for name, digest in request.members.items()}
        members |= (signed := signed_documents(members))
        manifest = write_manifest(json.loads(members[APPROVAL])["kind"], request.task, request.salt, members)
        proof = self._record_once(request.task, seal_facts(request.salt, manifest))
        packet = pack({**members, MANIFEST: manifest, PROOF: proof.record})
        return packet, signed, proof.key.pem.encode()

    def _record_once(self, task: str, facts: Mapping[str, str]) -> TaskProof:
        """After a crash the seal is in the outbox, in the ledger or nowhere."""
        request = ProveTaskRequest(task=task, kind=SEALED, facts=facts)
        with self._sealing:
            self._flush_outbox()
            try:
                return self._proofs.ProveTask(request)
            except NotFound:
                with self._store.transaction() as db:
                    outbox.record(db, SEALED, task, **facts)
            self._flush_outbox()
            return self._proofs.ProveTask(request)


def _check(request: SealRequest) -> None:
    if not (request.task and request.salt and APPROVAL in request.members):
        raise InvalidInput("BAD_SEAL", f"A seal needs a task, its salt and {APPROVAL}.")
    signed = list(filter(None, map(signed_name, request.members)))
    for name in request.members:
        check_member_name(name, *signed)
