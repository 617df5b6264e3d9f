"""manifest.json: what a packet holds. Its salted hash in the ledger is the seal."""

from collections.abc import Mapping

from bundwall.records import canonical_json, salted, sha256

FORMAT = 1
MANIFEST = "manifest.json"
PROOF = "proof.json"
SEALED = "packet.sealed"


def write_manifest(kind: str, task: str, salt: str, members: Mapping[str, bytes]) -> bytes:
    listed = {name: {"sha256": sha256(content), "size": len(content)} for name, content in members.items()}
    return canonical_json({"format": FORMAT, "kind": kind, "task": task, "salt": salt, "members": listed})


def seal_facts(salt: str, manifest: bytes) -> dict[str, str]:
    return {"manifest": salted(salt, sha256(manifest))}
