"""What confinement needs from the system, and the remedy for each thing that is missing."""

import os
import shutil
import subprocess
from pathlib import Path

from bundwall.errors import NotReady

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
NFTABLES_BINDING = Path("/usr/lib/python3/dist-packages/nftables/nftables.py")
_PACKAGES = {
    "bwrap": "bubblewrap",
    "ip": "iproute2",
    "nft": "nftables",
    "unshare": "util-linux",
    "nsenter": "util-linux",
    "setpriv": "util-linux",
}


def cannot_confine(cause: str, remedy: str) -> NotReady:
    return NotReady(
        "CANNOT_CONFINE",
        f"The services cannot be confined: {cause}.",
        f"{remedy} `bundwall up --unconfined` runs without the wall, and every receipt then says so.",
    )


def _find(name: str) -> str | None:
    """An ordinary user's PATH often lacks the sbin folders."""
    return shutil.which(name, path=f"{os.environ.get('PATH', SYSTEM_PATH)}:/usr/sbin:/sbin")


def tool(name: str) -> str:
    return _find(name) or name


def check_confinement() -> None:
    missing = {name: package for name, package in _PACKAGES.items() if not _find(name)}
    if not NFTABLES_BINDING.exists():
        missing["the nftables Python binding"] = "python3-nftables"
    if missing:
        packages = " ".join(dict.fromkeys(missing.values()))
        raise cannot_confine(f"this system lacks {', '.join(missing)}", f"Run `sudo apt install {packages}`.")
    sandbox = [tool("bwrap"), "--unshare-user", "--unshare-pid", "--ro-bind", "/", "/", "--proc", "/proc"]
    trial = subprocess.run(
        [tool("unshare"), "--map-root-user", "--net", *sandbox, "/bin/true"], capture_output=True, text=True
    )
    if trial.returncode:
        raise cannot_confine(
            f"user namespaces are off or restricted ({trial.stderr.strip()})",
            "As root, set the sysctl user.max_user_namespaces above 0 and, where they exist,"
            " kernel.unprivileged_userns_clone=1 and kernel.apparmor_restrict_unprivileged_userns=0."
            " A container must allow nested namespaces.",
        )
