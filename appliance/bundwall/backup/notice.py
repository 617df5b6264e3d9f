"""What `restore` leaves for the services that must put it on record when they next start."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from bundwall.files import write_private

TOLD = ("ledger", "sovereignty")
_NAME = "restored.json"


@dataclass(frozen=True)
class Restored:
    id: str
    backup: str
    taken: str
    time: str
    by: str  # The machine's own account, since no appliance was running to vouch for one of its own.

    def leave_in(self, state: Path) -> None:
        write_private(state / _NAME, json.dumps(asdict(self)).encode())


@contextmanager
def notice_in(state: Path) -> Iterator[Restored | None]:
    """It is given at each start until the block ends well, so the block must be safe to repeat."""
    path = state / _NAME
    yield Restored(**json.loads(path.read_bytes())) if path.exists() else None
    path.unlink(missing_ok=True)
