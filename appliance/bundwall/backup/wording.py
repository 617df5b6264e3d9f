"""How `audit verify` and the console tell of a restore."""

from collections.abc import Mapping
from typing import Any


def restore_in_words(restore: Mapping[str, Any]) -> str:
    """Takes a LedgerVerdict.Restore as `messages.plain` gives it."""
    entry, lost = restore["entry"], restore["lost"]
    told = (
        f"It was restored from a backup at entry {entry}, by {restore['by']}, on {spelt(restore['time'])}. "
        f"The backup was taken on {spelt(restore['taken'])}."
    )
    if not lost:
        return told
    return (
        f"{told} The checkpoint had {entry + lost} entries, and confirms only the first "
        f"{restore['confirmed']}. Its entries {entry} to {entry + lost - 1} are LOST. "
        "Make sure that this restore was authorised."
    )


def spelt(moment: str) -> str:
    return f"{moment[:10]} at {moment[11:19]} UTC"
