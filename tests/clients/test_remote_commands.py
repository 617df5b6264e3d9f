"""The command line, from a machine that has a client's folder and no appliance."""

import socket

import pytest

from bundwall.posts import post_key
from bundwall.sample import FOLDER
from tests.driver import Appliance


@pytest.fixture
def elsewhere(tmp_path):
    return Appliance(tmp_path / "no-appliance")


def test_the_main_job(issue, elsewhere, tmp_path, monkeypatch):
    engineer, report = issue("engineer"), FOLDER / "reports" / "r01.pdf"
    task = elsewhere.json(
        "--remote", engineer, "inspect", report, "--no-summary", "--out", tmp_path, account=""
    )
    monkeypatch.setenv("BUNDWALL_REMOTE", str(issue(post_key(task["approver_post"]))))
    assert all(service["healthy"] for service in elsewhere.json("status", account="")["services"])
    elsewhere.run("approve", task["task"], "--note", tmp_path / "note.docx", account="")
    elsewhere.run("export", task["task"], "--out", tmp_path / "packet.zip", account="")
    elsewhere.run("key", "--out", tmp_path / "key.pem", account="")
    elsewhere.run("verify", tmp_path / "packet.zip", "--key", tmp_path / "key.pem", account="")
    assert not elsewhere.home.root.exists()


def test_local_commands_say_so_and_do_nothing(plant, issue):
    folder, token = issue("admin"), plant.home.credential("admin").read_bytes()
    for command in ("down", "up", "setup", "users credential admin", "users add remote-made"):
        assert "own machine" in plant.refusal("--remote", folder, *command.split(), account=""), command
    assert "certificate decides" in plant.refusal("--remote", folder, "status", account="viewer")
    assert plant.home.credential("admin").read_bytes() == token
    assert "remote-made" not in plant.run("users", "list").stdout


def test_a_wrong_folder_or_address_is_named(issue, elsewhere, tmp_path):
    assert "There is no address in" in elsewhere.refusal("--remote", tmp_path, "status", account="")
    folder = issue()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        (folder / "address").write_text(address := f"127.0.0.1:{closed.getsockname()[1]}")
        assert f"at {address}" in elsewhere.refusal("--remote", folder, "status", account="")


@pytest.mark.soak
def test_a_second_appliance_takes_another_port_unless_the_site_chose_one(plant, issue, elsewhere, tmp_path):
    taken = plant.json("status")["grpc_address"]
    elsewhere.home.root.mkdir()
    elsewhere.home.settings.write_text(f'plant_address = "127.0.0.1"\ngrpc_port = {taken.split(":")[1]}')
    try:
        assert f"cannot be served on {taken}" in elsewhere.refusal("up")
        elsewhere.home.settings.write_text('plant_address = "127.0.0.1"')
        elsewhere.run("up")
        address = elsewhere.json("status")["grpc_address"]
        assert address not in ("", taken)
        (folder := issue()).joinpath("address").write_text(address)
        assert "No connection" in elsewhere.refusal("--remote", folder, "status", account="")
    finally:
        elsewhere.run("down")
