"""A packet from a real appliance, from the report to the offline check."""

import json
import zipfile

import pytest

from bundwall import sample
from bundwall.assertions import sign_assertion
from bundwall.errors import InvalidInput, NotFound
from bundwall.keys import load_private_key
from bundwall.posts import post_key
from bundwall.proof import verify_packet
from bundwall.records import sha256
from bundwall.runtime.calls import Call, serving
from bundwall.runtime.channel import open_channel
from bundwall.topology import socket_path
from bundwall.v1.packets_pb2 import SealRequest
from bundwall.v1.packets_pb2_grpc import PacketsStub
from bundwall.v1.policy_pb2 import Resource

REPORT = sample.FOLDER / "reports" / "r07.csv"


@pytest.fixture(scope="module")
def exported(appliance, tmp_path_factory):
    out = tmp_path_factory.mktemp("sealed")
    draft = appliance.json("inspect", REPORT, "--out", out, account="engineer")
    appliance.run("approve", draft["task"], account=post_key(draft["approver_post"]))
    appliance.run("export", draft["task"], "--out", out / "packet.zip", account="engineer")
    return out / "packet.zip"


def manifest_of(packet):
    return json.loads(zipfile.Path(packet, "manifest.json").read_bytes())


def seal_again(appliance, packet, user="engineer", more=()):
    """As the workflow service would after a crash."""
    manifest = manifest_of(packet)
    members = {name: member["sha256"] for name, member in manifest["members"].items() if name != "note.docx"}
    request = SealRequest(
        holder=Resource(name=f"tasks/{manifest['task']}", owner="engineer"),
        task=manifest["task"],
        salt=manifest["salt"],
        members=members | dict.fromkeys(more, members["rules.toml"]),
    )
    gateway_key = load_private_key((appliance.home.keys / "gateway.key").read_bytes())
    artifact = open_channel(
        socket_path(appliance.home.sockets, "workflow", "artifact"), "artifact", patient=True
    )
    with serving(Call(assertion=sign_assertion(gateway_key, {"user": user}))):
        return PacketsStub(artifact).Seal(request)


def test_the_packet_verifies_and_the_ledger_gives_nothing_away(appliance, exported):
    verified = verify_packet(exported.read_bytes(), appliance.run("key").stdout.encode())
    assert verified.approval.hashes["report"] == sha256(REPORT.read_bytes())
    assert verified.approval.preparers == ["engineer"]
    assert verified.warnings[-1].startswith("SAMPLE")
    listed = appliance.json("audit", "list", "--task", verified.task)["entries"]
    assert listed[verified.entries - 1]["kind"] == "packet.sealed"

    ledger, manifest = appliance.run("audit", "export").stdout, manifest_of(exported)
    hashes = [member["sha256"] for name, member in manifest["members"].items() if name != "rules.toml"]
    for secret in (manifest["salt"], verified.approval.equipment_tag, REPORT.name, *hashes):
        assert secret not in ledger


def test_sealing_again_gives_the_same_packet_and_no_second_seal(appliance, exported):
    assert seal_again(appliance, exported).packet.sha256 == sha256(exported.read_bytes())
    entries = appliance.json("audit", "list", "--task", manifest_of(exported)["task"])["entries"]
    assert [entry["kind"] for entry in entries].count("packet.sealed") == 1


@pytest.mark.parametrize("name", ["proof.json", "../rules.toml", "/rules.toml", "folder/"])
def test_a_name_that_is_reserved_or_unsafe_to_unpack_is_refused(appliance, exported, name):
    with pytest.raises(InvalidInput, match="cannot be the name"):
        seal_again(appliance, exported, more=[name])


def test_only_someone_who_may_read_the_task_can_seal_it(appliance, exported):
    appliance.run("users", "add", "stranger-to-packets")
    with pytest.raises(NotFound):
        seal_again(appliance, exported, user="stranger-to-packets")
