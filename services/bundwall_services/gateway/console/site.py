"""What the console knows of the appliance that it stands in front of."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bundwall.settings import Settings


@dataclass(frozen=True)
class Site:
    gateway: Path  # The same local socket that commands use.
    settings: Settings
    hosts: Sequence[str]  # The names that it answers to.
    secure: bool
    cookie: str  # The name of the cookie that holds the session's token.

    @property
    def scheme(self) -> str:
        return "https" if self.secure else "http"
