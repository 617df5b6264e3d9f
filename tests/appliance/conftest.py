import os
import shutil

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from bundwall.bundle.build import BOOTSTRAP, build_bundle
from bundwall.bundle.wheels import own_wheel
from bundwall.keys import public_pem
from tests.appliance.debian import unpack_debian
from tests.appliance.machine import Machine
from tests.appliance.releases import later_bundle


@pytest.fixture(scope="session")
def workshop(tmp_path_factory):
    assert os.geteuid() == 0, "systemd-nspawn needs root"
    folder = tmp_path_factory.mktemp("appliance")
    (folder / "stick").mkdir()
    yield folder
    shutil.rmtree(folder)  # Several gigabytes.


@pytest.fixture(scope="session")
def make_release(workshop):
    """Puts this checkout on the stick as first.tar. The function that it gives puts later.tar beside it."""
    stick, key, wheel = workshop / "stick", Ed25519PrivateKey.generate(), own_wheel(workshop)
    build_bundle(stick / "first.tar", key, wheel=wheel)
    (stick / "key.pub").write_bytes(public_pem(key.public_key()))
    shutil.copy(BOOTSTRAP, stick)
    return lambda version, changes: later_bundle(stick / "later.tar", key, wheel, version, changes)


@pytest.fixture(scope="session")
def server(workshop, make_release):
    unpack_debian(workshop / "root")
    machine = Machine(workshop / "root", workshop / "stick")
    try:
        machine.boot()
        machine.enforce_limits()
        machine.sh(
            "ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519; cp ~/.ssh/*.pub ~/.ssh/authorized_keys"
        )
        yield machine
    finally:
        machine.power_off()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed and (machine := item.funcargs.get("server")) and machine.pid:
        report.sections.append(("The server's journal", machine.sh("journalctl -n 150", check=False).stdout))
    return report
