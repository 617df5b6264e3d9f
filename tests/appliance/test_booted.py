"""One server's life, in order: each test starts from where the one before left it."""

import json
import shutil
from itertools import product
from pathlib import Path

import pytest

from bundwall.topology import CALLS, LOCAL, SERVICES
from tests.appliance import releases
from tests.appliance.machine import ENGINEER, MANAGER, PEER, SERVER, STRANGER
from tests.appliance.steps import (
    SAMPLES,
    SITE,
    STICK,
    all_well,
    answering,
    approve,
    draft,
    ledger,
    probe,
    probe_command,
    prometheus,
    task_ids,
    verified,
)
from tests.driver import eventually
from tests.relay.authority import Authority, peer_table

BOOTSTRAP = f"sudo sh {STICK}/bootstrap.sh"
OPTIONS = f"--key {STICK}/key.pub --site {STICK}/site.toml"
LATER = f"{STICK}/later.tar"
TEXT_REPORT = "r01.pdf"
_SYSTEM = "find /etc /opt /usr/local /var/lib/dpkg /var/lib/bundwall -type f -printf '%p %T@\\n' || true"


def files(server):
    """All but the stores, which running services write to of their own accord."""
    return {line for line in server.sh(_SYSTEM).stdout.splitlines() if "/bundwall/services/" not in line}


def tamper(bundle, copy):
    shutil.copy(bundle, copy)
    with copy.open("r+b") as file:
        file.seek(copy.stat().st_size // 2)
        byte = file.read(1)
        file.seek(-1, 1)
        file.write(bytes([byte[0] ^ 1]))


@pytest.fixture(scope="module")
def signed(server):
    """The main job, on a scan."""
    task = draft(server, "r11.pdf")
    approve(server, task)
    return task


def test_install_refuses_plain_state_and_changes_nothing(server):
    (server.medium / "site.toml").write_text(SITE)
    shutil.copy(Path(__file__).with_name("probe.py"), server.medium)
    before = files(server)
    refused = server.sh(f"{BOOTSTRAP} {STICK}/first.tar {OPTIONS}", check=False)
    assert refused.returncode and "not on an encrypted volume" in refused.stderr
    assert files(server) == before


def test_a_bare_server_installs_over_an_ssh_session_that_lasts(server):
    assert server.sh("command -v python3 || command -v nft", check=False).returncode
    command = f"{BOOTSTRAP} {STICK}/first.tar {OPTIONS} --unencrypted --sample && echo Still here"
    assert server.ssh(MANAGER[4], command).stdout.endswith("Still here\n")
    assert [ruleset["name"] for ruleset in all_well(server)["rulesets"]] == ["inner", "host"]
    assert server.run("systemctl", "is-system-running").stdout == "running\n"
    assert "systemctl start" in server.refusal("bundwall", "up")
    assert "systemctl stop" in server.refusal("bundwall", "down")
    listening = {line.split()[3] for line in server.sh("ss -Hltn").stdout.splitlines()}
    assert {each for each in listening if not each.startswith("127.0.0.1:")} == {"0.0.0.0:22", "[::]:22"}


def test_a_scan_becomes_a_packet_that_verifies_and_nothing_tried_to_leave(server, signed):
    receipt = verified(server, signed)["receipt"]
    assert (receipt["state"], receipt["unencrypted"]) == ("AIR_GAPPED", True)
    assert [peer["name"] for peer in receipt["peers"]] == ["time", "directory"]
    assert "UNENCRYPTED" in server.sh("bundwall verify /root/packet.zip --key /root/key.pem").stdout
    read_models = "import zipfile; print(zipfile.ZipFile('/root/packet.zip').read('models.json').decode())"
    assert json.loads(server.run("python3", "-c", read_models).stdout)["summary"]["hashes"]
    wall = all_well(server)
    assert (wall["blocked_packets"], wall["attempts"]) == (0, [])


def test_code_runs_in_a_sandbox_whose_limits_bite(server):
    def run(source):
        (server.medium / "trial.py").write_text(source)
        return server.json("exec", f"{STICK}/trial.py")

    done = run("import pandas; pandas.Series([1, 2]).plot().figure.savefig('a.png'); print(42)")
    assert (done["status"], done["stdout"], list(done["files"])) == ("ran_passed", "42\n", ["a.png"]), done
    assert run("import time; held = b'x' * 300_000_000; time.sleep(9)")["reason"] == "MEMORY_LIMIT"
    forks = "import os, time\nfor _ in range(99):\n if not os.fork(): time.sleep(20)"
    assert "BlockingIOError" in run(forks)["stderr"]
    assert "PermissionError" in run("import socket; socket.socket()")["stderr"]
    assert all_well(server)["blocked_packets"] == 0


def test_the_journal_has_the_trace_as_a_field(server, signed):
    trace = next(entry["trace"] for entry in ledger(server) if entry["task"] == signed["task"])
    lines = server.run("journalctl", "--output=json", f"BUNDWALL_TRACE={trace}").stdout.splitlines()
    assert {"gateway", "workflow"} <= {json.loads(line)["BUNDWALL_SERVICE"] for line in lines}


def test_an_operator_runs_a_drill_that_prometheus_sees(server):
    server.sh("useradd --groups bundwall-operators olga; useradd otto")
    assert "Permission denied" in server.refusal("runuser", "-u", "otto", "--", "bundwall", "sovereignty")
    as_operator = ("runuser", "-u", "olga", "--", "bundwall")
    assert "NO" not in server.run(*as_operator, "status").stdout
    assert "blocked and counted" in server.run(*as_operator, "sovereignty", "drill").stdout
    assert "only root" in server.refusal(*as_operator, "rollback")
    eventually(lambda: prometheus(server, 'bundwall_blocked_packets_total{kind="drill"}') == [1])


def test_each_service_may_open_exactly_its_own_sockets(server):
    pairs = [[caller, callee] for caller, callees in CALLS.items() for callee in callees]
    for user, caller in {
        "olga": LOCAL,
        "otto": "",
        **{f"bundwall-{name}": name for name in SERVICES},
    }.items():
        own = [pair for pair in pairs if caller in pair]  # Those that it calls, and those that it listens on.
        assert probe(server, "open_sockets", *pairs, user=user) == own


def test_each_service_has_only_its_own_keys_state_and_privileges(server):
    for service, keys in {"policy": "gateway.pub", "ledger": "ledger.key", "workflow": ""}.items():
        root = f"/proc/$(cat /run/bundwall/pids/{service})/root"
        assert server.sh(f"ls {root}/run/credentials/* || true").stdout.strip() == keys
        assert server.sh(f"cd {root}/var/lib; ls -d */*/*").stdout == f"bundwall/services/{service}\n"
        assert "dbus" not in server.sh(f"ls {root}/run").stdout
    held = server.sh("grep -h CapPrm /proc/$(cat /run/bundwall/pids/sovereignty)/task/*/status").stdout
    assert set(held.split()) == {"CapPrm:", f"{1 << 12:016x}"}
    assert 0 < int(server.show("bundwall-policy", "MemoryCurrent")) < 1 << 30


def test_a_service_that_is_killed_or_hangs_comes_back(server):
    def replaced(service, signal):
        before = server.show(f"bundwall-{service}", "MainPID")
        server.sh(f"kill -s {signal} {before}")
        eventually(lambda: server.show(f"bundwall-{service}", "MainPID") not in ("0", before))
        all_well(server)

    folder = "/run/systemd/system/bundwall-ledger.service.d"
    server.sh(
        f"mkdir {folder}; printf '[Service]\\nWatchdogSec=4' > {folder}/test.conf; systemctl daemon-reload"
    )
    replaced("sovereignty", "KILL")
    replaced("ledger", "KILL")
    server.sh(f"rm -r {folder}")
    replaced("ledger", "STOP")
    assert "Watchdog timeout" in server.sh("journalctl --unit bundwall-ledger").stdout
    server.sh("systemctl daemon-reload; systemctl restart bundwall-ledger")


def test_only_named_subnets_get_in_and_only_to_their_ports(server):
    callers = {"manager": MANAGER, "engineer": ENGINEER, "stranger": STRANGER, "peer": PEER}
    cases = list(product(callers, (4, 6), (22, 8443, 9443, 9090)))
    attempts = [(callers[name][version], SERVER[version], port) for name, version, port in cases]
    outcomes = json.loads(server.far(*probe_command("connect", *attempts)).stdout)
    admitted = {case for case, outcome in zip(cases, outcomes, strict=True) if outcome != "silence"}
    assert admitted == {*product(["manager"], (4, 6), [22]), *product(["engineer"], (4, 6), (8443, 9443))}
    assert all_well(server)["attempts"] == []


def test_a_configuration_that_is_bad_or_would_lock_out_changes_nothing(server):
    before, change = files(server), f"sudo bundwall configure {STICK}/other.toml"
    for old, new, complaint in [
        ("198.51.100.8/29", "198.51.100.32/29", f"comes from {MANAGER[4]}"),
        ("[management]", "[management]\nports = [2222]", "uses port 22"),
        ("bundwall-gateway", "nobody-here", "no account nobody-here"),
    ]:
        (server.medium / "other.toml").write_text(SITE.replace(old, new))
        assert complaint in server.ssh(MANAGER[4], change, check=False).stderr
    (server.medium / "other.toml").write_text(SITE.replace("198.51.100.8/29", "198.51.100.32/29"))
    as_under_tmux = change.replace("sudo", "sudo systemd-run --pipe --quiet")
    assert f"comes from {MANAGER[4]}" in server.ssh(MANAGER[4], as_under_tmux, check=False).stderr
    server.sh("ip address add 198.51.100.2/24 dev cable valid_lft 999 preferred_lft 999")
    assert "198.51.100.2 from DHCP" in server.refusal("bundwall", "configure", f"{STICK}/site.toml")
    server.sh("ip address delete 198.51.100.2/24 dev cable")
    assert files(server) == before


def test_a_reboot_loads_the_firewall_first_and_leaves_no_gap(server):
    server.sh(f"echo 'plant_address = \"{SERVER[4]}\"' > /etc/bundwall/settings.toml")
    server.power_off()
    server.boot()
    wall = all_well(server)
    assert (wall["blocked_packets"], wall["drill_packets"]) == (1, 1)
    loaded = server.show("bundwall-firewall", "ActiveEnterTimestampMonotonic")
    assert 0 < int(loaded) < int(server.show("systemd-networkd", "InactiveExitTimestampMonotonic"))


def test_the_plant_reaches_the_gateway_at_its_address(server):
    assert server.far(*probe_command("fetch", ENGINEER[4], SERVER[4], 8443)).stdout == "200\n"
    attempts = [(caller[4], SERVER[4], 9443) for caller in (ENGINEER, STRANGER)]
    assert json.loads(server.far(*probe_command("connect", *attempts)).stdout) == ["connected", "silence"]


def test_only_named_peers_are_reached_and_the_rest_is_counted_by_service(server):
    Authority(server.medium).issue("second", f"IP:{PEER[4]}")
    second_box = peer_table("vllm", 8000, f"{STICK}/authority.pem", PEER[4])
    (server.medium / "other.toml").write_text(f"dhcp = true\n{SITE}{second_box}")
    server.ssh(MANAGER[6], f"sudo bundwall configure {STICK}/other.toml")
    server.far(*probe_command("name_a_model", PEER[4], 8000, f"{STICK}/second.pem"))
    assert "far@peer" in [model["name"] for model in server.json("models", "list")["models"]]
    for user, own_port, address, port in [
        ("root", 0, PEER[4], 123),
        ("bundwall-gateway", 0, PEER[6], 636),
        ("root", 68, STRANGER[4], 67),
    ]:
        with answering(server, address, port):
            assert probe(server, "ask", own_port, address, port, user=user) == "answered"
    assert probe(server, "ask", 0, PEER[6], 636) == "blocked"
    assert probe(server, "ask", 0, "127.0.0.1", 53, user="bundwall-gateway") == "blocked"
    assert probe(server, "connect", ("", MANAGER[4], 22), user="bundwall-gateway") == ["refused"]
    as_intake = "nsenter --net=/run/bundwall/wall/inner runuser -u bundwall-intake --"
    assert "blocked" in server.run(*as_intake.split(), *probe_command("ask", 0, PEER[4], 123)).stdout
    wall = all_well(server)
    sent = {peer["name"]: peer["bytes_sent"] for peer in wall["peers"]}
    assert sent.pop("second") > 1000  # Three handshakes.
    assert sent == {"time": 76, "directory": 96, "dhcp": 76}
    assert {
        (each["ruleset"], each["service"], each["destination"], each["port"]) for each in wall["attempts"]
    } == {
        ("host", "host account root", PEER[6], 636),
        ("host", "gateway", "127.0.0.1", 53),
        ("host", "gateway", MANAGER[4], 22),
        ("inner", "intake", PEER[4], 123),
    }
    eventually(lambda: prometheus(server, 'ALERTS{alertname="BlockedAttempt"}'))


def test_a_flushed_ruleset_stops_work_until_it_is_mended_and_acknowledged(server):
    before = all_well(server)
    flushed = float(server.sh("date +%s.%N; nft flush ruleset").stdout)
    # From the journal, since asking the monitor would make it look.
    search = "journalctl --output=json --priority=err BUNDWALL_SERVICE=sovereignty | grep VIOLATED || true"
    seen = json.loads(eventually(lambda: server.sh(search).stdout).splitlines()[0])
    print(f"VIOLATED {int(seen['__REALTIME_TIMESTAMP']) / 1e6 - flushed:.2f} s after the flush")
    assert server.json("sovereignty")["state"] == "VIOLATED"
    start_work = ("bundwall", "inspect", f"{SAMPLES}/{TEXT_REPORT}", "--out", "/root/draft")
    acknowledge = ("bundwall", "sovereignty", "acknowledge", "--why", "The test flushed it.")
    assert "host ruleset was changed or flushed" in server.refusal(*start_work)
    assert "not been put right" in server.refusal(*acknowledge)
    server.refusal("systemctl", "restart", "bundwall-gateway")
    server.run("systemctl", "restart", "bundwall.target")
    eventually(lambda: not server.run(*acknowledge, check=False).returncode)
    assert all_well(server)["attempts"] == before["attempts"]


def test_a_service_outside_the_inner_namespace_is_a_violation(server):
    folder = "/run/systemd/system/bundwall-intake.service.d"
    restart = "systemctl daemon-reload; systemctl restart bundwall-intake"
    settings = "[Service]\\nPrivateNetwork=no\\nNetworkNamespacePath="
    server.sh(f"mkdir {folder}; printf '{settings}' > {folder}/test.conf; {restart}")
    assert "intake service was outside" in server.json("sovereignty")["reason"]
    server.sh(f"rm -r {folder}; {restart}; bundwall sovereignty acknowledge --why 'The test moved it.'")
    all_well(server)


def test_no_service_starts_if_the_firewall_does_not_load(server):
    server.sh("systemctl stop bundwall.target bundwall-firewall; mv /etc/bundwall/host.nft /root")
    assert "policy drop" in server.sh("nft list chain inet bundwall forward").stdout
    server.sh("systemctl start bundwall.target", check=False)
    assert {server.show(f"bundwall-{name}", "ActiveState") for name in SERVICES} == {"inactive"}
    assert "systemctl start" in server.refusal("bundwall", "status")
    server.sh("mv /root/host.nft /etc/bundwall; systemctl start bundwall.target")
    all_well(server)


def test_a_tampered_bundle_is_refused_and_a_failing_one_undoes_itself(server, make_release, signed):
    make_release("90", releases.FAILS)
    tamper(server.medium / "later.tar", server.medium / "tampered.tar")
    code = server.sh("readlink /opt/bundwall/current; ls -A /opt /opt/bundwall/releases").stdout
    gateway, entries = server.show("bundwall-gateway", "MainPID"), ledger(server)
    assert "after signing" in server.refusal("bundwall", "upgrade", f"{STICK}/tampered.tar")
    assert server.show("bundwall-gateway", "MainPID") == gateway
    complaint = server.refusal("bundwall", "upgrade", LATER)
    assert "bundwall-inference.service did not start" in complaint
    assert "It was undone" in complaint
    assert server.sh("readlink /opt/bundwall/current; ls -A /opt /opt/bundwall/releases").stdout == code
    all_well(server)
    assert verified(server, signed)["verified"]
    assert ledger(server)[: len(entries)] == entries


def test_a_rollback_keeps_the_work_that_the_earlier_release_can_read(server, make_release, signed):
    make_release("91", {})
    server.sh("echo '# The site was here.' >> /etc/bundwall/monitoring/prometheus.yml")
    assert server.json("upgrade", LATER)["version"] == "91"
    assert "The site was here" in server.sh("cat /etc/bundwall/monitoring/prometheus.yml").stdout
    task = draft(server, TEXT_REPORT)
    assert server.json("rollback")["set_aside"] is None
    approve(server, task)
    receipt = verified(server, task)["receipt"]
    assert (receipt["state"], receipt["incidents"]) == ("AIR_GAPPED", [])
    assert "no earlier release" in server.refusal("bundwall", "rollback")


def test_a_backup_is_restored_to_the_services_own_users(server, signed):
    (server.medium / "passphrase").write_text("seven tall columns hum\n")
    (server.medium / "passphrase").chmod(0o644)
    secret, as_operator = ("--passphrase-file", f"{STICK}/passphrase"), ("runuser", "-u", "olga", "--")
    assert "sudo" in server.refusal(*as_operator, "bundwall", "backup", "--out", "/tmp/b.age", *secret)
    earlier = task_ids(server)
    server.json("backup", "--out", "/root/b.age", *secret)
    server.sh("bundwall users add belated; bundwall audit checkpoint --out /root/later.json")
    restore = ("bundwall", "restore", "/root/b.age", *secret, "--set-aside")
    assert "systemctl stop" in server.refusal(*restore)
    server.run("systemctl", "stop", "bundwall.target")
    server.run(*restore)
    server.run("systemctl", "start", "bundwall.target")
    all_well(server)
    assert task_ids(server) == earlier and verified(server, signed)["verified"]
    assert "belated" not in server.run(*as_operator, "bundwall", "users", "list").stdout
    assert server.json("audit", "verify", "--checkpoint", "/root/later.json")["restores"][0]["lost"] > 0
    assert server.sh("find /var/lib/bundwall/services -mindepth 1 -user root").stdout == ""
    assert SERVER[4] in server.sh("cat /etc/bundwall/settings.toml").stdout


@pytest.mark.soak
def test_a_rollback_past_a_migration_asks_first_and_keeps_the_ledger(server, make_release, signed):
    make_release("92", releases.MIGRATES)
    earlier = task_ids(server)
    server.json("upgrade", LATER)
    draft(server, TEXT_REPORT)
    entries = ledger(server)
    assert "--set-aside-work" in server.refusal("bundwall", "rollback")
    aside = server.json("rollback", "--set-aside-work")["set_aside"]
    assert server.sh(f"ls -A {aside}").stdout.split() == ["artifact", "retrieval", "workflow"]
    all_well(server)
    assert task_ids(server) == earlier
    assert verified(server, signed)["verified"]
    now = ledger(server)
    assert now[: len(entries)] == entries
    assert "artifact retrieval workflow" in [entry["facts"].get("restored_stores") for entry in now]
