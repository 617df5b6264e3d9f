"""The spellings that signatures and hashes depend on. Changing one changes the stored formats."""

import hashlib
import json
from datetime import UTC, datetime
from pathlib import Path


def canonical_json(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def salted(salt: str, digest: str) -> str:
    """Stands for a file in the ledger, where a bare hash would let a reader confirm a guessed document."""
    return sha256(f"{salt}:{digest}".encode())


def timestamp(moment: datetime | None = None) -> str:
    """By default, now. In UTC and a fixed width, so that timestamps sort as text."""
    in_utc = moment.astimezone(UTC) if moment else datetime.now(UTC)
    return in_utc.isoformat(timespec="microseconds").replace("+00:00", "Z")
