"""What the sovereignty service is to watch. Whoever builds the wall writes it; BUNDWALL_WATCH names it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Baseline:
    """One ruleset, as it stood just after it was loaded."""

    name: str
    namespace: str
    generation: int
    sha256: str
    namespace_file: str = ""  # The way in, for any namespace but the monitor's own.
    peers: dict[str, str] = field(default_factory=dict)  # Name to address; the counter is peer_<name>.


@dataclass(frozen=True)
class WatchPlan:
    not_watched: list[str]  # In words, for the receipt.
    rulesets: list[Baseline] = field(default_factory=list)  # With none, the appliance is unconfined.
    network: str = ""  # The inner namespace, by kernel.describe_network.
    pid_files: dict[str, str] = field(default_factory=dict)  # Of the services that belong in it.
    proc: str = "/proc"  # Where those pids can be looked up.
    uids: dict[str, int] = field(default_factory=dict)  # Where each service has a user of its own.
    resolvers: dict[str, str] = field(default_factory=dict)  # Where each has a name server address instead.

    @property
    def unconfined(self) -> bool:
        return not self.rulesets

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> "WatchPlan":
        values = json.loads(text)
        return cls(**{**values, "rulesets": [Baseline(**ruleset) for ruleset in values["rulesets"]]})

    @classmethod
    def load(cls, path: Path) -> "WatchPlan":
        return cls.from_json(path.read_bytes())
