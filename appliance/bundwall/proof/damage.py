"""What a check of the ledger, or of its export, may find."""

from bundwall.errors import InvalidInput
from bundwall.proof.checkpoint import Checkpoint, open_checkpoint
from bundwall.proof.key_line import KeyLine
from bundwall.proof.merkle import Frontier


class Damage(Exception):
    """`sound` entries come before it. If it is `located`, the next is the first affected."""

    def __init__(self, reason: str, message: str, sound: int, *, located: bool = True) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.sound = sound
        self.located = located


def check_root(frontier: Frontier, checkpoint: Checkpoint) -> None:
    name = f"the checkpoint of {checkpoint.time}"
    if frontier.size < checkpoint.size:
        raise Damage(
            "TRUNCATED",
            f"Entry {frontier.size} and all after it were removed: {name} has {checkpoint.size} entries.",
            frontier.size,
        )
    if frontier.root().hex() != checkpoint.root:
        raise Damage(
            "REWRITTEN",
            f"The history was rewritten: its first {checkpoint.size} entries are not those of {name}.",
            0,
            located=False,
        )


def open_earlier(line: KeyLine, record: bytes) -> Checkpoint:
    """A ledger that was wiped has a new key, so to the ledger a strange key is a finding."""
    try:
        return open_checkpoint(line, record)
    except InvalidInput as error:
        if error.reason != "WRONG_KEY":
            raise
        message = (
            "This ledger never had the key that signed the checkpoint. Unless that came from another "
            "appliance, the ledger was emptied or replaced."
        )
        raise Damage("REPLACED", message, 0, located=False) from error
