"""`bundwall verify` where there is no appliance."""

import json
import subprocess
import sys

import pytest

from tests.driver import Appliance
from tests.proof.workshop import KEY_PEM, make_packet, rezip, unzip


@pytest.fixture
def verify(tmp_path):
    nowhere = Appliance(tmp_path / "no state")
    (tmp_path / "key.pem").write_bytes(KEY_PEM.replace(b"\n", b"\r\n"))

    def run(packet, *options, key="key.pem"):
        (tmp_path / "packet.zip").write_bytes(packet)
        return nowhere.run("verify", tmp_path / "packet.zip", "--key", tmp_path / key, *options, check=False)

    yield run
    assert not nowhere.home.root.exists()


def test_success_shows_who_what_when_the_key_and_the_receipt(verify, packet):
    shown, data = verify(packet), json.loads(verify(packet, "--json").stdout)
    assert (shown.returncode, data["verified"], data["warnings"]) == (0, True, [])
    for text in ("hana", "6-P-1001", "repair", "2026-03-01 09:20", data["key"], "AIR_GAPPED", "the gateway"):
        assert text in shown.stdout


@pytest.mark.parametrize("state", ["VIOLATED", "UNVERIFIED"])
def test_bad_news_comes_first(verify, tmp_path, state):
    receipt = {"state": state, "unconfined": True, "blocked_packets": 5, "drill_packets": 2}
    shown = verify(make_packet(tmp_path, receipt=receipt, result={"sample_rules": True}))
    warnings = shown.stdout.splitlines()[1:5]
    assert [line.split(":")[0].strip() for line in warnings] == [
        "UNCONFINED",
        state,
        "BLOCKED ATTEMPTS",
        "SAMPLE",
    ]
    assert warnings[2].endswith(" 3.")


def test_failure_exits_with_the_member_and_the_cause(verify, packet):
    done = verify(rezip({**unzip(packet), "rules.toml": b"cap = 9"}.items()), "--json")
    assert done.returncode == 1
    assert "rules.toml was changed" in done.stderr
    assert json.loads(done.stdout)["verified"] is False
    assert "is not a file" in verify(packet, key="absent.pem").stderr


def test_the_verifier_needs_no_grpc():
    code = "import sys, bundwall.cli.verify; print({'grpc', 'google.protobuf', 'sqlite3'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
