"""An appliance whose disk, models and clock are its own, so that a trial may spoil them."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from bundwall.client import Client
from bundwall.home import Home, models_folder
from tests.driver import COMMAND, Appliance, eventually
from tests.launcher.namespaces import pid_of
from tests.monitoring.watchers import free_port, prometheus, value

# Each service imports this as it starts. It moves the time that the appliance records, not the machine's.
_CLOCK = """
import datetime, pathlib
from bundwall import records

class Shifted(datetime.datetime):
    @classmethod
    def now(cls, tz=None):
        days = float(pathlib.Path(__file__).with_name("days").read_text())
        return super().now(tz) + datetime.timedelta(days)

records.datetime = Shifted
"""
_SMALL_DISK = 'mount -t tmpfs -o size=400m,mode=0700 disk "$0" && echo && read _'


class Frail(Appliance):
    """Commands run in the mount namespace of `holder`. `outside` reaches its disk from the test."""

    def __init__(self, folder, holder):
        super().__init__(folder / "disk")
        self.outside = Home(Path(f"/proc/{holder}/root{self.home.root}"))
        self.models, self._clock, self._holder = folder / "models", folder / "clock", holder
        for model in models_folder().glob("*MiniLM*"):
            shutil.copytree(model, self.models / model.name)
        (self._clock / "clock.dist-info").mkdir(parents=True)  # So that the launcher passes the folder on.
        (self._clock / "sitecustomize.py").write_text(_CLOCK)
        self.set_clock(0)
        port = free_port()
        self.outside.settings.write_text(f"metrics_port = {port}")
        self.url = f"http://127.0.0.1:{port}/metrics"
        self.query = None

    def launch(self, arguments, environment, seconds):
        inside = ["nsenter", "--preserve-credentials", "--user", "--mount", "--target", str(self._holder)]
        path = os.pathsep.join([str(self._clock), *filter(None, [environment.get("PYTHONPATH")])])
        own = {"BUNDWALL_MODELS": str(self.models), "PYTHONPATH": path}
        command = [*inside, COMMAND, *arguments]
        return subprocess.run(command, env=environment | own, capture_output=True, text=True, timeout=seconds)

    def client(self, account="engineer"):
        return Client.local(account, self.outside)

    def pid(self, service):
        return pid_of(Appliance(self.outside.root), service)

    def set_clock(self, days):
        (new := self._clock / "new").write_text(str(days))
        new.replace(self._clock / "days")

    @contextmanager
    def full_disk(self):
        filler = self.outside.root / "filler"
        try:
            with filler.open("wb", buffering=0) as file, suppress(OSError):
                while True:
                    file.write(bytes(1 << 20))
            yield
        finally:
            filler.unlink()

    def metric(self, name, **labels):
        return value(self.url, f"bundwall_{name}", **labels)

    def firing(self):
        return {each["metric"]["alertname"] for each in self.query('ALERTS{alertstate="firing"}')}

    def await_alert(self, name, firing=True):
        eventually(lambda: (name in self.firing()) == firing, 180)


@contextmanager
def frail(folder):
    """With the sample plant, and Prometheus on the shipped configuration."""
    (folder / "disk").mkdir()
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", _SMALL_DISK, folder / "disk"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        appliance = Frail(folder, holder.pid)
        try:
            appliance.run("up", "--sample")
            with prometheus(folder, appliance.url, seconds=5) as appliance.query:
                yield appliance
        finally:
            appliance.run("down")
            shutil.copytree(appliance.outside.root / "logs", folder / "logs")
