"""The spellings that signatures and hashes depend on. Changing one changes the stored formats."""

import hashlib
import json
from datetime import UTC, datetime


def canonical_json(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def salted(salt: str, digest: str) -> str:
    """Stands for a file in the ledger, where a bare hash would let a reader confirm a guessed document."""
    return sha256(f"{salt}:{digest}".encode())


def timestamp() -> str:
    """Now, in a fixed width, so that timestamps sort as text."""
    return datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
