"""What is installed, and the way back."""

import json
from dataclasses import asdict, dataclass, fields

from bundwall.errors import NotReady
from bundwall.files import write_private
from bundwall.installer import places


@dataclass(frozen=True)
class Installation:
    release: str  # A folder in places.RELEASES: the version, then the start of the bundle's digest.
    version: str
    unencrypted: bool
    previous_release: str = ""
    previous_version: str = ""
    snapshot: str = ""  # A folder in places.SNAPSHOTS: the stores as the previous release left them.
    restored: str = ""  # The stores that were put back when this release was returned to.
    restored_at: str = ""

    def save(self) -> None:
        write_private(places.RECORD, json.dumps(asdict(self), indent=1).encode())
        places.RECORD.chmod(0o644)

    @classmethod
    def load(cls) -> "Installation":
        if not places.RECORD.exists():
            raise NotReady("NOT_INSTALLED", "Bundwall is not installed here.", "Use `bundwall install`.")
        values = json.loads(places.RECORD.read_bytes())  # A later release may have added to it.
        return cls(**{field.name: values[field.name] for field in fields(cls) if field.name in values})
