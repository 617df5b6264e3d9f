import itertools

import pytest

from bundwall.client import Client
from tests.driver import Appliance

_numbers = itertools.count(1)


@pytest.fixture(scope="session")
def plant(tmp_path_factory):
    """A sample appliance that listens on loopback. Leave it trusting its own authority."""
    appliance = Appliance(tmp_path_factory.mktemp("plant"))
    appliance.home.settings.write_text('plant_address = "127.0.0.1"\nmax_file_mb = 3\n')
    try:
        appliance.run("up", "--sample")
        yield appliance
    finally:
        appliance.run("down")


@pytest.fixture
def admin(plant):
    with Client.local(home=plant.home) as client:
        yield client


@pytest.fixture
def issue(plant, tmp_path):
    """Gives a new client's folder, which is named as the client is."""

    def run(account="engineer", *options):
        folder = tmp_path / f"system-{next(_numbers)}"
        plant.run("clients", "issue", folder.name, "--account", account, "--out", folder, *options)
        return folder

    return run
