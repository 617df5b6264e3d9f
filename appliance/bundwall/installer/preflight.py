"""All that is checked before anything on the server changes."""

import fcntl
import os
import pwd
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bundwall.bundle import Bundle, open_bundle
from bundwall.doctor.encryption import is_encrypted, nearest_existing
from bundwall.errors import Denied, InvalidInput, NotReady, OverLimit
from bundwall.installer import lockout, places
from bundwall.installer.relayed import relay_routes
from bundwall.installer.site import parse_site
from bundwall.installer.system_files import USERS
from bundwall.installer.tools import run
from bundwall.settings import MEGABYTE, load_settings

_LOCK = Path("/run/bundwall-installer.lock")
_UNPACKED_SIZE = 4  # Times the bundle's own, for the libraries and their bytecode.


@contextmanager
def in_charge() -> Iterator[None]:
    """Root, under systemd, one at a time, and not to be stopped half-way by a lost terminal."""
    if os.geteuid():
        raise Denied("NOT_ROOT", "This changes the system, so only root may do it.", "Run it with sudo.")
    if not Path("/run/systemd/system").is_dir():
        raise NotReady(
            "NO_SYSTEMD", "This machine was not started by systemd.", "`bundwall up` runs without it."
        )
    os.umask(0o022)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _LOCK.touch(0o600)
    with _LOCK.open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise NotReady("BUSY", "Another installation, upgrade or rollback is running.") from None
        yield


def checked_site(path: Path) -> bytes:
    content = path.read_bytes()
    site = parse_site(content, path)
    known = {*USERS, *(user.pw_name for user in pwd.getpwall())}
    for name, peer in site.peers.items():
        if peer.user and peer.user not in known:
            raise InvalidInput(
                "BAD_SITE",
                f"{path} is refused: peers.{name}.user: this server has no account {peer.user}.",
                "Nothing was changed.",
            )
    relay_routes(site.peers)
    lockout.check_sessions(site, lockout.ssh_connection(), lockout.open_ssh_connections())
    lockout.check_leases(site)
    load_settings(places.SETTINGS)
    return content


def state_is_unencrypted(*, allowed: bool) -> bool:
    if is_encrypted(places.HOME.root):
        return False
    if not allowed:
        raise NotReady(
            "UNENCRYPTED",
            f"{places.HOME.root} is not on an encrypted volume, and it will hold documents and signing keys.",
            "Mount a LUKS volume there, or pass --unencrypted, which every receipt then shows."
            " Nothing was changed.",
        )
    return True


@contextmanager
def verified_bundle(path: Path, key: bytes) -> Iterator[Bundle]:
    needed = _UNPACKED_SIZE * path.stat().st_size
    if (free := shutil.disk_usage(nearest_existing(places.CODE)).free) < needed:
        raise OverLimit(
            "NO_ROOM",
            f"{places.CODE} needs {needed // MEGABYTE:,} MB, and {free // MEGABYTE:,} MB are free.",
            "Free some space. Nothing was changed.",
        )
    with tempfile.TemporaryDirectory(dir=places.CODE.parent, prefix=".bundwall-") as scratch:
        bundle = open_bundle(path, key, Path(scratch, "bundle"))
        if bundle.architecture != (own := run("ask dpkg", "dpkg", "--print-architecture").strip()):
            raise InvalidInput(
                "WRONG_ARCHITECTURE", f"The bundle is for {bundle.architecture}, and this server is {own}."
            )
        yield bundle
