"""proof.json: one task's ledger entries, each with its path to the root of one signed checkpoint."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bundwall.records import canonical_json

Entry = Mapping[str, Any]


class Inclusion(NamedTuple):
    entry: Entry
    path: Sequence[bytes]


def write_proof(checkpoint: bytes, inclusions: Sequence[Inclusion]) -> bytes:
    entries = [{"entry": entry, "path": [node.hex() for node in path]} for entry, path in inclusions]
    return canonical_json({"checkpoint": json.loads(checkpoint), "entries": entries})


def read_proof(record: bytes) -> tuple[bytes, list[Inclusion]]:
    """Nothing signs the file as a whole, so only the one spelling that `write_proof` gives is accepted."""
    proof = json.loads(record)
    checkpoint = canonical_json(proof["checkpoint"])
    inclusions = [
        Inclusion(item["entry"], [bytes.fromhex(node) for node in item["path"]]) for item in proof["entries"]
    ]
    if write_proof(checkpoint, inclusions) != record:
        raise ValueError("not in canonical form")
    return checkpoint, inclusions
