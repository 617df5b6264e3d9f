"""The unit files, as systemd itself reads them."""

import re
import subprocess

import pytest

from bundwall.gpu.places import vllm_socket
from bundwall.installer.places import PACKAGE, SOCKETS, unit_of
from bundwall.installer.system_files import environment
from bundwall.keys import CREDENTIALS
from bundwall.launcher.environment import NO_TELEMETRY, STATELESS
from bundwall.peers import CALLER_OF
from bundwall.topology import SERVICES

UNITS = (PACKAGE / "systemd").resolve()
MOST_EXPOSURE = 1.5
MORE_EXPOSURE = dict.fromkeys(("executor", "gateway", "sovereignty", "vllm"), 3.0)


def values(service, setting):
    return re.findall(rf"(?m)^{setting}=(.*)$", (UNITS / unit_of(service)).read_text())


@pytest.mark.parametrize("unit", sorted(UNITS.glob("*.service")), ids=lambda path: path.stem)
def test_each_unit_is_within_its_exposure_score(unit):
    limit = MORE_EXPOSURE.get(unit.stem.removeprefix("bundwall-"), MOST_EXPOSURE)
    done = subprocess.run(
        ["systemd-analyze", "security", "--offline=true", unit], capture_output=True, text=True
    )
    assert str(UNITS) not in done.stderr  # systemd only warns of a setting that it does not know.
    assert float(re.search(r"exposure level for \S+: (\S+)", done.stdout)[1]) <= limit


def test_vllm_is_in_the_inner_namespace_and_the_relay_is_not():
    assert values("vllm", "NetworkNamespacePath") == values("inference", "NetworkNamespacePath")
    assert not values("relay", "NetworkNamespacePath")
    assert str(vllm_socket(SOCKETS)) in (UNITS / unit_of("vllm")).read_text()
    assert unit_of("vllm") in values("inference", "Wants")[0]
    assert all(unit_of("relay") in values(caller, "Wants")[0] for caller in CALLER_OF.values())


def test_the_target_has_every_service_and_no_other():
    wanted = " ".join(re.findall(r"(?m)^Wants=(.*)$", (UNITS / "bundwall.target").read_text()))
    assert sorted(wanted.split()) == sorted(map(unit_of, SERVICES))


@pytest.mark.parametrize("service", SERVICES)
def test_each_unit_grants_what_the_launcher_does(service):
    assert [each.partition(":")[0] for each in values(service, "LoadCredential")] == [
        *CREDENTIALS.get(service, ())
    ]
    assert bool(values(service, "StateDirectory")) == (service not in STATELESS)
    assert bool(values(service, "NetworkNamespacePath")) == (service != "gateway")
    assert values(service, "MemoryMax") and values(service, "TasksMax")
    assert {f"{name}={value}" for name, value in NO_TELEMETRY.items()} <= set(environment(service))
    if service != "sovereignty":  # Or an orderly stop would leave a gap in watching.
        assert unit_of("sovereignty") in values(service, "After")
