"""Where an installed appliance keeps things. The units in systemd/ name the same paths."""

from contextlib import suppress
from pathlib import Path

from bundwall.home import Home

PACKAGE = Path(__file__).parent.parent

CODE = Path("/opt/bundwall")
RELEASES = CODE / "releases"
LIBRARIES = CODE / "libraries"
CURRENT = CODE / "current"
MODELS = CODE / "models"
COMMAND = Path("/usr/local/bin/bundwall")
UNITS = Path("/usr/local/lib/systemd/system")

CONFIGURATION = Path("/etc/bundwall")
SITE = CONFIGURATION / "site.toml"
SETTINGS = CONFIGURATION / "settings.toml"
TRUSTED_KEY = CONFIGURATION / "bundle.pub"
RECORD = CONFIGURATION / "installation.json"
HOST_RULESET = CONFIGURATION / "host.nft"
PEERS = CONFIGURATION / "peers.json"  # Those of HOST_RULESET, as receipts list them.

HOME = Home(Path("/var/lib/bundwall"))
SNAPSHOTS = HOME.root / "snapshots"
SET_ASIDE = HOME.root / "set-aside"

RUN = Path("/run/bundwall")
SOCKETS = RUN / "sockets"
PIDS = RUN / "pids"
HOST_BASELINE = RUN / "firewall/baseline.json"
WALL = RUN / "wall"

TARGET = "bundwall.target"
FIREWALL = "bundwall-firewall.service"
OPERATORS = "bundwall-operators"


def is_installed(home: Home) -> bool:
    return home.root == HOME.root.resolve() and RECORD.exists()


def user_of(service: str) -> str:
    return f"bundwall-{service}"


def unit_of(service: str) -> str:
    return f"bundwall-{service}.service"


def service_pid(service: str) -> int | None:
    """From a file that anyone may read: `systemctl` needs D-Bus for all but root."""
    with suppress(FileNotFoundError, ValueError):
        return int((PIDS / service).read_text())
    return None
