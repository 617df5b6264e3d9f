"""An exported ledger, checked against its checkpoints with no appliance."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

from bundwall.proof.checkpoint import Checkpoint
from bundwall.proof.damage import Damage, check_root
from bundwall.proof.merkle import Frontier, leaf_hash
from bundwall.records import canonical_json
from bundwall.saved_text import encoding_of

LONGEST_LINE = 10_000_000
_RESTORED = (
    " Entry {} says that it was restored from a backup."
    " `bundwall audit verify --checkpoint` on the appliance tells whether that accounts for it."
)
_WITHHELD = re.compile(rb'\{"withheld":"([0-9a-f]{64})"\}')


@dataclass(frozen=True)
class CheckedExport:
    entries: int  # Those under the latest checkpoint.
    root: str
    withheld: int  # How many of them are there only as a hash.
    unchecked: int  # Lines after them, for which nothing given vouches.


def withheld_line(leaf: bytes) -> bytes:
    """Each leaf has a random id in it, so its hash cannot confirm a guess."""
    return canonical_json({"withheld": leaf_hash(leaf).hex()})


def check_export(file: IO[bytes], checkpoints: Sequence[Checkpoint]) -> CheckedExport:
    """Raises Damage unless the export extends each of the checkpoints."""
    lines, frontier, withheld, restored = _lines(file), Frontier(), 0, ""
    for checkpoint in sorted(checkpoints, key=lambda checkpoint: checkpoint.size):
        while frontier.size < checkpoint.size and (line := next(lines, None)):
            index = frontier.size
            if hidden := _WITHHELD.fullmatch(line):
                frontier.add_hash(bytes.fromhex(hidden[1].decode()))
                withheld += 1
            elif b'"index":%d,' % index in line:
                frontier.add(line)
                if b'"kind":"backup.restored"' in line:
                    restored = _RESTORED.format(index)
            else:
                raise Damage("ALTERED", f"Entry {index} is missing from its place, or was altered.", index)
        try:
            check_root(frontier, checkpoint)
        except Damage as damage:
            damage.message += restored
            raise
    return CheckedExport(frontier.size, frontier.root().hex(), withheld, unchecked=sum(1 for _ in lines))


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    """A leaf is printable ASCII, so what an editor adds around it is no part of it."""
    buffered = io.BufferedReader(file)  # type: ignore[type-var]
    text = io.TextIOWrapper(buffered, encoding_of(buffered.peek(4)), "replace")
    while line := text.readline(LONGEST_LINE):
        if leaf := line.removeprefix("\ufeff").encode().strip():
            yield leaf
