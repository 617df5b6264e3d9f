"""Where one appliance keeps its files, and where the models that appliances share are."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from bundwall.errors import InvalidInput, NotReady

ADMIN = "admin"
REMOTE_VARIABLE = "BUNDWALL_REMOTE"


def check_account_name(name: str) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,63}", name):
        raise InvalidInput(
            "BAD_ACCOUNT_NAME",
            f"{name!r} is not an account name.",
            "Use up to 64 lower-case letters, digits, dots, dashes and underscores.",
        )


def _user_folder(setting: str, xdg_variable: str, xdg_default: str, name: str) -> Path:
    base = Path(os.environ.get(xdg_variable) or f"~/{xdg_default}")
    return Path(os.environ.get(setting) or base / name).expanduser().resolve()


def models_folder() -> Path:
    return _user_folder("BUNDWALL_MODELS", "XDG_CACHE_HOME", ".cache", "bundwall/models")


def state_folder() -> Path:
    return _user_folder("BUNDWALL_STATE", "XDG_STATE_HOME", ".local/state", "bundwall")


def remote_folder() -> Path | None:
    """Where `bundwall clients issue` wrote, if commands are to go to another machine."""
    folder = os.environ.get(REMOTE_VARIABLE)
    return Path(folder).expanduser() if folder else None


def refuse_remote() -> None:
    if remote_folder():
        raise NotReady(
            "LOCAL_ONLY",
            "This works only on the appliance's own machine, and not on a remote one.",
            f"Run it there, without --remote or {REMOTE_VARIABLE}.",
        )


@dataclass(frozen=True)
class Home:
    """A state folder."""

    root: Path

    @classmethod
    def from_environment(cls) -> "Home":
        refuse_remote()  # Else a command meant for another appliance would act on this one.
        return cls(state_folder())

    @property
    def settings(self) -> Path:
        return self.root / "settings.toml"

    @property
    def sockets(self) -> Path:
        return self.root / "run"

    @property
    def keys(self) -> Path:
        return self.root / "keys"

    @property
    def credentials(self) -> Path:
        return self.root / "credentials"

    @property
    def services(self) -> Path:
        return self.root / "services"

    def service_state(self, service: str) -> Path:
        return self.services / service

    def credential(self, account: str) -> Path:
        check_account_name(account)
        return self.credentials / account
