"""The launcher's own files in a state folder."""

import shutil
import stat
from os import geteuid
from pathlib import Path

from bundwall.errors import InvalidInput
from bundwall.files import make_folder
from bundwall.home import Home
from bundwall.peers import RELAY
from bundwall.topology import SERVICES


def log_path(home: Home, name: str) -> Path:
    return home.root / "logs" / f"{name}.log"


def supervisor_lock(home: Home) -> Path:
    return home.root / "supervisor.lock"


def scratch(home: Home) -> Path:
    """For files that last until the appliance stops."""
    return home.sockets / "launcher"


def watch_folder(home: Home) -> Path:
    """What the sovereignty service is told: the watch plan, and each inner service's pid."""
    return scratch(home) / "watch"


def private_folders(home: Home) -> list[Path]:
    """No service may see these whole."""
    return [home.keys, home.sockets, home.services, home.credentials, log_path(home, "supervisor").parent]


def unpacking(home: Home) -> Path:
    """Where a restore reads its backup to. The rest of the state folder is untouched meanwhile."""
    return home.root / ".unpacking"


def restoring(home: Home) -> Path:
    """There while a restore has put only a part of the state in place."""
    return home.root / ".restoring"


def make_private(home: Home) -> None:
    claim(home)
    for folder in private_folders(home):
        make_folder(folder)


def claim(home: Home) -> None:
    make_folder(home.root)
    found = home.root.stat()
    if found.st_uid != geteuid() or found.st_mode & stat.S_ISVTX or home.root == home.root.parent:
        raise InvalidInput(
            "SHARED_STATE_FOLDER",
            f"{home.root} is shared, or belongs to another user, so it cannot hold the appliance's state.",
            "Set BUNDWALL_STATE to a folder of your own.",
        )
    home.root.chmod(0o700)


def clear_run_files(home: Home) -> None:
    for folder in (scratch(home), *(home.sockets / service for service in (*SERVICES, RELAY))):
        shutil.rmtree(folder, ignore_errors=True)
