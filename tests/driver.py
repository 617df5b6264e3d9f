"""Drives a real appliance as a user would: through the bundwall command, or a gRPC channel."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from bundwall.client import connect
from bundwall.home import Home

COMMAND = str(Path(sys.executable).with_name("bundwall"))


class Appliance:
    def __init__(self, state):
        self.home = Home(Path(state))

    @staticmethod
    def launch(arguments, environment, seconds):
        return subprocess.run(
            [COMMAND, *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=seconds,
        )

    def run(self, *arguments, account="admin", check=True):
        environment = {**os.environ, "BUNDWALL_STATE": str(self.home.root)}
        done = self.launch(["--as", account, *map(str, arguments)], environment, seconds=600)
        assert "Traceback" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    def json(self, *arguments, account="admin"):
        return json.loads(self.run(*arguments, "--json", account=account).stdout)

    def refusal(self, *arguments, account="admin"):
        """What a command that must fail says."""
        done = self.run(*arguments, account=account, check=False)
        assert done.returncode != 0, done.stdout
        return done.stderr

    def channel(self, account="admin"):
        return connect(account, self.home)

    def pid(self, service):
        return next(each["pid"] for each in self.json("status")["services"] if each["name"] == service)


@contextmanager
def running(state, *options):
    appliance = Appliance(state)
    try:
        appliance.run("up", *options)
        yield appliance
    finally:
        appliance.run("down")


def eventually(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, "the condition never held"
        time.sleep(0.1)
    return result
