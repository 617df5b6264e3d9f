"""Writes a release's users, folders, units, ruleset and environment. Each release does this for itself, as
`python -m bundwall.installer.system_files`, since the command that upgrades or rolls back is another's."""

import json
import pwd
import shutil
import sys
from pathlib import Path

from bundwall.errors import BundwallError
from bundwall.files import write_private
from bundwall.gpu.places import MODEL_LINK, MODEL_VARIABLE, VLLM, vllm_socket
from bundwall.home import ADMIN
from bundwall.installer import places
from bundwall.installer.places import HOME, OPERATORS, PACKAGE, user_of
from bundwall.installer.relayed import relay_routes
from bundwall.installer.ruleset import host_ruleset
from bundwall.installer.site import Site, load_site
from bundwall.installer.tools import run
from bundwall.keys import ensure_keys
from bundwall.launcher.environment import Places, service_environment
from bundwall.peers import CALLER_OF, RELAY, relay_socket
from bundwall.relay import CREDENTIAL, routes_json
from bundwall.sandbox_image import ensure_image
from bundwall.topology import LOCAL, SERVICES, callers_of, socket_path

USERS = [user_of(name) for name in (*SERVICES, "wall", RELAY, VLLM)]
_SYSUSERS = Path("/etc/sysusers.d/bundwall.conf")
_TMPFILES = Path("/etc/tmpfiles.d/bundwall.conf")
_TIME_SOURCES = Path("/etc/systemd/timesyncd.conf.d/bundwall.conf")
_NTP = ("udp", 123)
_COMMAND = f"""#!/bin/sh
export BUNDWALL_STATE="${{BUNDWALL_STATE:-{HOME.root}}}"
export BUNDWALL_MODELS="${{BUNDWALL_MODELS:-{places.MODELS}}}"
exec {places.CURRENT}/bin/bundwall "$@"
"""


def folders(site: Site) -> list[str]:
    """As tmpfiles.d(5) lines. A socket's folder is the callee's to write, and the caller's to enter."""
    lines = [
        *(f"d {folder} 0755 root root" for folder in (places.PIDS, HOME.root, HOME.services)),
        f"d {HOME.credentials} 2770 root {OPERATORS}",
        # So that the state folder looks to every command as it does under `bundwall up`.
        f"L {HOME.sockets} - - - - {places.SOCKETS}",
        f"L {HOME.settings} - - - - {places.SETTINGS}",
        f"d {vllm_socket(places.SOCKETS).parent} 2750 {user_of(VLLM)} {user_of('inference')}",
    ]
    for callee in SERVICES:
        for caller in callers_of(callee):
            group = OPERATORS if caller == LOCAL else user_of(caller)
            folder = socket_path(places.SOCKETS, caller, callee).parent
            lines.append(f"d {folder} 2750 {user_of(callee)} {group}")
    for kind in (peer.relay for peer in site.peers.values() if peer.relay):
        folder = relay_socket(places.SOCKETS, kind).parent
        lines.append(f"d {folder} 2750 {user_of(RELAY)} {user_of(CALLER_OF[kind])}")
    return lines


def environment(service: str) -> list[str]:
    home = places.RUN / "home"
    values = service_environment(
        service,
        Places(
            home=home,
            state=HOME.service_state(service),
            credentials=Path("/run/credentials", places.unit_of(service)),
            sockets=places.SOCKETS,
            settings=places.SETTINGS,
            models=places.MODELS,
            watch=places.WALL,
        ),
    )
    del values["PYTHONPATH"]  # The release's own environment has everything.
    if service == "inference" and (gpu_model := places.CURRENT / MODEL_LINK).is_symlink():
        values[MODEL_VARIABLE] = str(gpu_model.readlink())
    return [f"{name}={value}" for name, value in (values | {"TMPDIR": str(home)}).items()]


def time_sources(site: Site) -> list[str]:
    """For systemd-timesyncd, which otherwise keeps trying Debian's public pool."""
    named = [str(peer.address) for peer in site.peers.values() if (peer.protocol, peer.port) == _NTP]
    return ["[Time]", "NTP=", f"NTP={' '.join(named)}", "FallbackNTP="]


def write_system_files() -> None:
    site = load_site(places.SITE)
    _write(_SYSUSERS, f"g {OPERATORS}", *(f"u {user} - Bundwall" for user in USERS))
    run("make the users", "systemd-sysusers", _SYSUSERS)
    _write(_TMPFILES, *folders(site))
    shutil.rmtree(places.SOCKETS / RELAY, ignore_errors=True)  # A folder there says that a peer is named.
    run("make the folders", "systemd-tmpfiles", "--create", _TMPFILES)
    _provide_keys()
    _provide_routes(site)
    _write(places.HOST_RULESET, host_ruleset(site, lambda user: pwd.getpwnam(user).pw_uid))
    _write(places.PEERS, json.dumps(site.named_peers()))
    _write(_TIME_SOURCES, *time_sources(site))
    if not places.SETTINGS.exists():
        _write(places.SETTINGS, "# After a change, run `systemctl restart bundwall.target`.")
    ensure_image(places.MODELS)
    for service in SERVICES:
        _write(places.CONFIGURATION / "environment" / service, *environment(service))
    _write(places.COMMAND, _COMMAND, mode=0o755)
    _renew_monitoring()
    _replace_units()


def _write(path: Path, *lines: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_private(path, "".join(f"{line}\n" for line in lines).encode())
    path.chmod(mode)


def _renew_monitoring() -> None:
    """The site adds its Alertmanager to prometheus.yml, so that file is written only once."""
    folder = places.CONFIGURATION / "monitoring"
    kept = shutil.ignore_patterns("prometheus.yml") if (folder / "prometheus.yml").exists() else None
    shutil.copytree(PACKAGE / "monitoring", folder, ignore=kept, dirs_exist_ok=True)


def _provide_keys() -> None:
    ensure_keys(HOME.keys)
    if not (credential := HOME.credential(ADMIN)).exists():
        # Made elsewhere and then moved, since operators can put links in the credentials' folder.
        write_private(shared := HOME.keys / ".shared", (HOME.keys / "admin.token").read_bytes())
        shutil.chown(shared, group=OPERATORS)
        shared.chmod(0o640)
        shared.replace(credential)


def _provide_routes(site: Site) -> None:
    if routes := relay_routes(site.peers):
        write_private(HOME.keys / CREDENTIAL, routes_json(routes))
    else:
        (HOME.keys / CREDENTIAL).unlink(missing_ok=True)


def _replace_units() -> None:
    """The new ones first, so that a power cut never leaves the server without its firewall."""
    source = PACKAGE / "systemd"
    for unit in source.rglob("*"):
        if unit.is_file():
            _write(places.UNITS / unit.relative_to(source), *unit.read_text().splitlines())
    for unit in (*places.UNITS.glob("bundwall*"), *places.UNITS.glob("bundwall*/*")):
        if unit.is_file() and not (source / unit.relative_to(places.UNITS)).exists():
            unit.unlink()


if __name__ == "__main__":
    try:
        write_system_files()
    except BundwallError as error:
        sys.exit(str(error))
