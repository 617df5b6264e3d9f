"""Install, configure, upgrade and roll back: each is its checks, then its steps, then the way back."""

import shutil
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from packaging.version import Version

from bundwall.bundle import Bundle
from bundwall.errors import BundwallError, NotReady
from bundwall.files import write_private
from bundwall.installer import places, preflight, software, units
from bundwall.installer.record import Installation
from bundwall.installer.snapshots import HISTORY, Snapshot, check_room, new_aside
from bundwall.installer.tools import systemctl

Progress = Callable[[str], None]
ACCESS_STORES = {"gateway", "policy"}
REVIVES_ACCESS = " Accounts, credentials and certificates revoked since the upgrade work again: revoke them."
_SERVICES = places.HOME.services


def install(path: Path, key: Path, site: Path, unencrypted: bool, progress: Progress) -> Installation:
    with preflight.in_charge():
        if places.RECORD.exists():
            raise NotReady(
                "ALREADY_INSTALLED",
                f"Bundwall {Installation.load().version} is already installed.",
                "Use `bundwall upgrade` or `bundwall configure`.",
            )
        configuration, trusted = preflight.checked_site(site), key.read_bytes()
        unencrypted = preflight.state_is_unencrypted(allowed=unencrypted)
        progress("Verifying the bundle")
        with preflight.verified_bundle(path, trusted) as bundle:
            _install_software(bundle, progress)
        installed = Installation(software.release_name(bundle), bundle.version, unencrypted)
        _keep(places.SITE, configuration)
        _keep(places.TRUSTED_KEY, trusted)
        try:
            progress("Starting the firewall and the services")
            units.switch_to(installed.release)
            units.retire_rivals()  # As late as can be, so that a failure above leaves the old firewall.
            installed.save()  # Only now would it all start by itself after a power cut.
            units.start()
        except BaseException as error:
            places.RECORD.unlink(missing_ok=True)
            with suppress(NotReady):
                units.stop()
                systemctl("disable", places.TARGET)
            raise NotReady(
                "INSTALL_FAILED",
                f"The installation failed: {_cause(error)}",
                "A firewall that was loaded stays in force. Mend the cause and install again.",
            ) from error
        return installed


def configure(site: Path, progress: Progress) -> Installation:
    with preflight.in_charge():
        installed, before = Installation.load(), places.SITE.read_bytes()
        configuration = preflight.checked_site(site)
        installed = replace(
            installed, unencrypted=preflight.state_is_unencrypted(allowed=installed.unencrypted)
        )
        try:
            progress("Restarting with the new configuration")
            units.stop()
            _keep(places.SITE, configuration)
            _run(installed)
        except BaseException as error:
            _keep(places.SITE, before)
            raise _undo("The new configuration", error, installed, progress) from error
        return installed


def upgrade(path: Path, key: Path | None, progress: Progress) -> Installation:
    with preflight.in_charge():
        old, trusted = Installation.load(), (key or places.TRUSTED_KEY).read_bytes()
        preflight.checked_site(places.SITE)
        unencrypted = preflight.state_is_unencrypted(allowed=old.unencrypted)
        check_room(_SERVICES)
        with ExitStack() as afterwards:
            progress("Verifying the bundle")
            with preflight.verified_bundle(path, trusted) as bundle:
                _check_is_upgrade(bundle, old)
                afterwards.callback(lambda: _tidy(Installation.load()))
                _install_software(bundle, progress)
            release = software.release_name(bundle)
            new = Installation(release, bundle.version, unencrypted, old.release, old.version, _now())
            _change_over(old, new, progress)
            _keep(places.TRUSTED_KEY, trusted)
        return new


def rollback(set_aside_work: bool, progress: Progress) -> tuple[Installation, Path | None]:
    """Also returns where the later state of any stores that had to go back now lies."""
    with preflight.in_charge():
        new = Installation.load()
        if not new.previous_release:
            raise NotReady("NO_EARLIER_RELEASE", "There is no earlier release to go back to.")
        snapshot = _snapshot(new)
        _stores_to_restore(snapshot, new, set_aside_work)
        progress("Stopping the services")
        units.stop()
        aside = None
        try:
            stores = _stores_to_restore(snapshot, new, set_aside_work)  # Again: work may have just arrived.
            aside = _restore(snapshot, stores)
            old = _with_restored(
                Installation(new.previous_release, new.previous_version, new.unencrypted), stores
            )
            progress(f"Starting {old.version}")
            _run(old)
        except BaseException as error:
            later = Snapshot(_SERVICES, aside) if aside else None
            raise _undo("The rollback", error, new, progress, later) from error
        _tidy(old)
        return old, aside


def _install_software(bundle: Bundle, progress: Progress) -> None:
    progress("Installing Debian's packages")
    software.install_packages(bundle)
    progress("Installing the code and the models")
    software.install_code(bundle)
    software.install_models(bundle)


def _check_is_upgrade(bundle: Bundle, old: Installation) -> None:
    if software.release_name(bundle) == old.release:
        raise NotReady("ALREADY_INSTALLED", f"This bundle, {bundle.version}, is the one that is installed.")
    if (
        Version(bundle.version) < Version(old.version)
        or software.release_name(bundle) == old.previous_release
    ):
        raise NotReady(
            "OLDER_RELEASE",
            f"The bundle has an earlier release, {bundle.version}, than the installed {old.version}.",
            "`bundwall rollback` goes back one upgrade.",
        )


def _change_over(old: Installation, new: Installation, progress: Progress) -> None:
    snapshot, known = _snapshot(new), units.faults()
    try:
        progress("Stopping the services and copying their stores")
        units.stop()
        snapshot.take()
        progress(f"Starting {new.version}, which migrates the stores")
        _run(new)
        if faults := units.faults() - known:
            raise NotReady("UNHEALTHY", " ".join(sorted(faults)))
    except BaseException as error:
        taken = snapshot if snapshot.folder.exists() else None
        raise _undo(f"The upgrade to {new.version}", error, old, progress, taken, _suspect_stores) from error


def _suspect_stores(snapshot: Snapshot) -> set[str]:
    """A release that failed may have spoilt a store without changing its format."""
    return (snapshot.stores() - HISTORY) | snapshot.unreadable()


def _stores_to_restore(snapshot: Snapshot, new: Installation, set_aside_work: bool) -> set[str]:
    stores = snapshot.unreadable()
    if not set_aside_work and (entries := snapshot.work_since(stores)):
        raise NotReady(
            "WORK_WOULD_BE_LOST",
            f"{new.previous_version} cannot read what {new.version} has stored, so these would go back to how"
            f" they were before the upgrade: {', '.join(sorted(stores))}. Ledger entries about them since:"
            f" {entries}.{REVIVES_ACCESS * bool(stores & ACCESS_STORES)}",
            f"Export the packets that you need. Then --set-aside-work moves that work to {places.SET_ASIDE}"
            " and rolls back.",
        )
    if stores:
        check_room(_SERVICES)
    return stores


def _undo(
    what: str,
    error: BaseException,
    back: Installation,
    progress: Progress,
    snapshot: Snapshot | None = None,
    choose: Callable[[Snapshot], set[str]] = Snapshot.stores,
) -> NotReady:
    """Returns to `back`, and gives the error to report."""
    failure = f"{what} failed: {_cause(error)}"
    progress(f"Going back to {back.version}")
    try:
        units.stop()
        stores = choose(snapshot) if snapshot else set()
        aside = snapshot and _restore(snapshot, stores)
        _run(_with_restored(back, stores))
    except (BundwallError, OSError) as second:
        return NotReady(
            "UNDO_FAILED",
            f"{failure} Going back to {back.version} failed too: {_cause(second)}",
            f"No store was deleted: see {places.SNAPSHOTS} and {places.SET_ASIDE}.",
        )
    kept = f" What the failed attempt left of the stores is in {aside}." if aside else ""
    return NotReady("UNDONE", failure, f"It was undone, and {back.version} is running.{kept}")


def _run(installation: Installation) -> None:
    """The record comes first, so that after a power cut `rollback` knows the way back."""
    installation.save()
    units.switch_to(installation.release)
    units.start()


def _restore(snapshot: Snapshot, stores: Collection[str]) -> Path | None:
    if not stores:
        return None
    snapshot.restore(stores, aside := new_aside(places.SET_ASIDE))
    return aside


def _with_restored(installation: Installation, stores: Collection[str]) -> Installation:
    return replace(installation, restored=" ".join(sorted(stores)), restored_at=_now())


def _tidy(installed: Installation) -> None:
    """Keeps one way back. A snapshot that is the only sound copy of the stores is never removed."""
    software.keep_only([installed.release, installed.previous_release])
    if places.service_pid("gateway"):
        for snapshot in places.SNAPSHOTS.glob("*"):
            if snapshot.name != installed.snapshot:
                shutil.rmtree(snapshot)


def _snapshot(installed: Installation) -> Snapshot:
    return Snapshot(_SERVICES, places.SNAPSHOTS / installed.snapshot)


def _keep(path: Path, content: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    write_private(path, content)
    path.chmod(0o644)


def _now() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}"


def _cause(error: BaseException) -> str:
    return "it was interrupted." if isinstance(error, KeyboardInterrupt) else str(error)
