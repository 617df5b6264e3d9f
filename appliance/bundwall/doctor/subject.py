"""The appliance under examination: started by `up` or installed, running or not."""

import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bundwall import launcher
from bundwall.client import Client
from bundwall.home import ADMIN, Home, models_folder
from bundwall.installer import places
from bundwall.launcher.requirements import tool

ANSWER_SECONDS = 20


@dataclass
class Subject:
    home: Home
    account: str = ADMIN

    @cached_property
    def installed(self) -> bool:
        return places.is_installed(self.home)

    @cached_property
    def running(self) -> bool:
        return unit_is_active(places.TARGET) if self.installed else launcher.is_running(self.home)

    @cached_property
    def client(self) -> Client:
        return Client.local(self.account, self.home)

    @property
    def models(self) -> Path:
        return places.MODELS if self.installed else models_folder()

    @property
    def start_command(self) -> str:
        return f"`sudo systemctl start {places.TARGET}`" if self.installed else "`bundwall up`"


def unit_is_active(unit: str) -> bool:
    return subprocess.run([tool("systemctl"), "is-active", "--quiet", unit]).returncode == 0
