"""A bare Debian 12 system as a folder: no Python, no nftables. Made from this machine's own apt sources."""

import os
import subprocess
from pathlib import Path

from bundwall.records import sha256

PACKAGES = "systemd,systemd-sysv,dbus,iproute2,openssl,openssh-server,sudo"


def _sources():
    query = ("--format", "deb $(REPO_URI) $(RELEASE) main", "Origin: Debian", "Codename: bookworm")
    return sorted(set(subprocess.check_output(["apt-get", "indextargets", *query], text=True).splitlines()))


def _archive():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "bundwall/test-systems"
    archive = cache / f"bookworm-{sha256(PACKAGES.encode())[:12]}.tar"
    if not archive.exists():
        cache.mkdir(parents=True, exist_ok=True)
        if not _sources():
            subprocess.run(["apt-get", "update", "-qq"], check=True)
        partial = cache / f"partial-{os.getpid()}.tar"
        options = ("--quiet", "--variant=apt", f"--include={PACKAGES}", "--dpkgopt=force-unsafe-io")
        subprocess.run(["mmdebstrap", *options, "bookworm", partial, *_sources()], check=True)
        partial.rename(archive)
    return archive


def unpack_debian(root):
    root.mkdir()
    subprocess.run(
        ["tar", "--extract", "--file", _archive(), "--directory", root, "--exclude=./dev/*"], check=True
    )
