"""What each service can see and do, tried from inside its real sandbox."""

import json
import stat
from pathlib import Path

import pytest

from bundwall.keys import CREDENTIALS
from bundwall.topology import CALLS, SERVICES, callers_of
from tests.driver import running
from tests.launcher.namespaces import as_service, attempt, network_of, pid_of

SURVEY = """
import json, os, sys
def below(folder):
    return sorted(os.path.relpath(os.path.join(top, name), folder)
                  for top, _, names in os.walk(folder) for name in names)
print(json.dumps({
    "sockets": below("/run/bundwall/sockets"),
    "credentials": below("/run/bundwall/credentials"),
    "stores": [name for name in below("/run/bundwall/state") if name.endswith(".sqlite")],
    "has_state": os.path.exists("/run/bundwall/state"),
    "sees_home": os.path.exists(%r),
    "writable": [path for path in ("/", "/usr", "/etc", "/proc/sys/kernel/core_pattern", *sys.path[1:])
                 if os.access(path, os.W_OK)],
}))
"""


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    state = tmp_path_factory.mktemp("confined") / "with space, and $ign" / ("deep" * 40) / "state"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CALLERS_SECRET", "not for the services")
        with running(state) as appliance:
            yield appliance


def test_status_names_each_python_process(box):
    services = box.json("status")["services"]
    assert [(each["name"], each["healthy"]) for each in services] == [(name, True) for name in SERVICES]
    for each in services:
        program = Path(f"/proc/{each['pid']}/cmdline").read_text().split("\0")
        assert "python" in program[0]
        assert program[-2] == f"bundwall_services.{each['name']}"


def test_all_but_the_gateway_share_one_inner_network(box):
    networks = {name: network_of(pid_of(box, name)) for name in SERVICES}
    assert networks.pop("gateway") == network_of("self")
    assert len(set(networks.values())) == 1
    assert network_of("self") not in networks.values()


@pytest.mark.parametrize("service", SERVICES)
def test_a_service_sees_only_its_own(box, service):
    done = as_service(box, service, SURVEY % str(box.home.root))
    seen = json.loads(done.stdout)
    pairs = [(service, caller) for caller in callers_of(service)] + [(to, service) for to in CALLS[service]]
    assert seen["sockets"] == sorted(f"{callee}/{caller}/socket" for callee, caller in pairs)
    assert seen["credentials"] == sorted(CREDENTIALS.get(service, ()))
    assert set(seen["stores"]) <= {f"{service}.sqlite"}
    assert seen["has_state"] == (service != "intake")
    assert not seen["sees_home"]
    assert seen["writable"] == []


def test_a_caller_cannot_replace_the_socket_that_it_calls(box):
    done = as_service(box, "workflow", "import os; os.unlink('/run/bundwall/sockets/ledger/workflow/socket')")
    assert "Read-only file system" in done.stderr


def test_only_sovereignty_may_administer_the_network(box):
    for service in SERVICES:
        lines = Path(f"/proc/{pid_of(box, service)}/status").read_text().splitlines()
        found = dict(line.split(":\t") for line in lines if line.startswith(("Cap", "NoNewPrivs")))
        wanted = 1 << 12 if service == "sovereignty" else 0
        assert [int(found[name], 16) for name in ("CapEff", "CapBnd", "NoNewPrivs")] == [wanted, wanted, 1]
    listing = "import subprocess; subprocess.run(['/usr/sbin/nft', 'list', 'ruleset'])"
    assert "not permitted" in as_service(box, "intake", listing).stderr
    assert "table inet bundwall" in as_service(box, "sovereignty", listing).stdout


def test_sovereignty_cannot_reach_state_through_the_pids_that_it_checks(box):
    ledger = pid_of(box, "ledger")
    code = f"""
import glob, os
print(os.path.exists("/run/bundwall/proc/{ledger}/status"))
print(glob.glob("/run/bundwall/proc/{ledger}/root/*"))
print(glob.glob("/run/bundwall/proc/*/root" + glob.escape({str(box.home.keys)!r})))
"""
    assert as_service(box, "sovereignty", code).stdout.split() == ["True", "[]", "[]"]


def test_the_environment_is_clean(box):
    environment = Path(f"/proc/{pid_of(box, 'intake')}/environ").read_text().split("\0")
    assert "ORT_DISABLE_TELEMETRY=1" in environment
    assert not [line for line in environment if line.startswith(("CALLERS_", "STATE_", "BUNDWALL_MODELS"))]


def test_the_state_folder_is_private(box):
    assert stat.S_IMODE(box.home.root.stat().st_mode) == 0o700


def test_starting_makes_no_attempt_and_each_real_one_is_counted(box):
    assert box.json("sovereignty")["blocked_packets"] == 0
    assert "refused" in attempt(box, "intake", "192.0.2.9", 443)
    assert "refused" in attempt(box, "workflow", "2001:db8::9", 8080)
    assert "gaierror" in attempt(box, "inference", "bundwall.invalid", 443)
    wall = box.json("sovereignty")
    lookup, *direct = sorted(wall["attempts"], key=lambda each: each["port"])
    assert (lookup["service"], lookup["protocol"], lookup["port"]) == ("inference", "udp", 53)
    assert [(each["destination"], each["port"], each["packets"]) for each in direct] == [
        ("192.0.2.9", 443, 1),
        ("2001:db8::9", 8080, 1),
    ]
    assert (wall["state"], wall["blocked_packets"]) == ("AIR_GAPPED", 2 + lookup["packets"])
