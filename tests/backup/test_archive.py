"""The file, and what `restore` refuses. No appliance runs."""

import io
import os
import random
import sqlite3
import subprocess
from contextlib import closing, suppress
from dataclasses import replace

import pyrage
import pytest

from bundwall.backup import age_stream, archive, restoring
from bundwall.backup.age_stream import CHUNK, Decrypting, Encrypting
from bundwall.errors import BundwallError
from bundwall.formats import STORES
from bundwall.home import Home
from bundwall.launcher import start
from tests.driver import COMMAND, Appliance, eventually

PASSPHRASE = b"seven tall columns hum"
MANIFEST = archive.Manifest("b1", "2026-01-01T00:00:00.000000Z", "0", STORES)
BULK = random.Random(1).randbytes(20 * CHUNK)
MEMBERS = {"keys/ledger.key": b"key", "services/ledger/a": b"a", "services/artifact/files/bulk": BULK}


@pytest.fixture(autouse=True)
def cheap_passphrase(monkeypatch):
    monkeypatch.setattr(age_stream, "WORK_FACTOR", 2)


def packed(manifest=MANIFEST, members=MEMBERS):
    file = io.BytesIO()
    with archive.writing(file, PASSPHRASE, manifest) as writer:
        for name, content in members.items():
            writer.add(name, io.BytesIO(content))
    return file.getvalue()


def sealed(content):
    stream = Encrypting(file := io.BytesIO(), PASSPHRASE)
    stream.write(content)
    stream.finish()
    return file.getvalue()


def restore(folder, content, passphrase=PASSPHRASE, set_aside=False):
    (folder / "backup.age").write_bytes(content)
    return restoring.restore_backup(Home(folder / "state"), folder / "backup.age", passphrase, set_aside, str)


def reason(action, *arguments, **options):
    with pytest.raises(BundwallError) as caught:
        action(*arguments, **options)
    return caught.value.reason


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def is_whole(state):
    return MEMBERS.items() <= tree(state).items() and not list(state.glob(".*"))


@pytest.mark.parametrize("size", [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK])
def test_the_stream_is_age_at_every_edge_of_a_chunk(size):
    assert pyrage.passphrase.decrypt(sealed(BULK[:size]), PASSPHRASE.decode()) == BULK[:size]
    assert Decrypting(io.BytesIO(sealed(BULK[:size])), PASSPHRASE).readall() == BULK[:size]


def test_debians_age_and_tar_open_a_backup(tmp_path):
    (tmp_path / "b.age").write_bytes(packed())
    # age takes a passphrase only from a terminal.
    command = ["script", "--quiet", "--return", "--command", "age -d b.age | tar -xz", os.devnull]
    subprocess.run(
        command, input=PASSPHRASE + b"\n", cwd=tmp_path, check=True, capture_output=True, timeout=60
    )
    assert is_whole(tmp_path)


def test_a_cut_or_altered_file_is_refused_and_leaves_nothing(tmp_path):
    whole, chance = packed(), random.Random(2)
    payload = whole.index(b"\n", whole.index(b"---")) + 17
    places = [0, 30, 60, payload - 20, payload - 1, payload, payload + CHUNK + 16, len(whole) - 1]
    for place in [*places, *chance.sample(range(len(whole)), 8)]:
        altered = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        for content in (whole[:place], altered):
            allowed = {"BACKUP_DAMAGED"} if place >= payload - 1 else {"NOT_A_BACKUP", "WRONG_PASSPHRASE"}
            assert reason(restore, tmp_path, content) in {"BACKUP_DAMAGED", *allowed}
            assert not (tmp_path / "state").exists()
    assert reason(restore, tmp_path, whole + b"\n") == "BACKUP_DAMAGED"


def test_what_is_no_backup_or_has_another_passphrase_is_named(tmp_path):
    assert reason(restore, tmp_path, packed(), b"another") == "WRONG_PASSPHRASE"
    for content in (b"", BULK, sealed(b"a letter"), packed(members={"services/../../outside": b""})):
        assert reason(restore, tmp_path, content) == "NOT_A_BACKUP"
    assert [path.name for path in tmp_path.iterdir()] == ["backup.age"]


def test_a_costly_header_or_a_huge_manifest_is_refused(tmp_path):
    for content in (packed().replace(b" 2\n", b" 21\n", 1), packed(replace(MANIFEST, release="0" * 100_000))):
        assert reason(restore, tmp_path, content) == "NOT_A_BACKUP"


def test_a_backup_of_a_later_release_is_refused(tmp_path):
    for later in ({"format": archive.FORMAT + 1}, {"stores": {"workflow": 99}}, {"stores": {"novel": 1}}):
        assert reason(restore, tmp_path, packed(replace(MANIFEST, **later))) == "NEWER_FORMAT"
        assert not (tmp_path / "state").exists()


def test_a_folder_with_anything_in_it_is_left_alone_or_set_aside(tmp_path):
    (tmp_path / "state/keys").mkdir(parents=True)
    (tmp_path / "state/keys/ledger.key").write_bytes(b"earlier")
    assert reason(restore, tmp_path, packed()) == "STATE_NOT_EMPTY"
    assert reason(restore, tmp_path, packed()[:-1], set_aside=True) == "BACKUP_DAMAGED"
    assert tree(tmp_path / "state") == {"keys/ledger.key": b"earlier"}
    _, aside = restore(tmp_path, packed(), set_aside=True)
    assert tree(aside) == {"keys/ledger.key": b"earlier"}
    assert is_whole(tmp_path / "state")


def test_a_restore_killed_while_it_unpacks_starts_nothing_and_can_be_repeated(tmp_path):
    home, pipe = Home(tmp_path / "state"), tmp_path / "pipe"
    (tmp_path / "passphrase").write_bytes(b"\xef\xbb\xbf" + PASSPHRASE + b"\r\n")  # As Notepad saves it.
    os.mkfifo(pipe)
    command = [COMMAND, "restore", pipe, "--passphrase-file", tmp_path / "passphrase"]
    with (
        subprocess.Popen(command, env={**os.environ, "BUNDWALL_STATE": str(home.root)}) as process,
        pipe.open("wb", buffering=0) as feed,
    ):
        feed.write(packed()[: -5 * CHUNK])
        eventually(lambda: list(home.root.rglob("bulk")))
        process.kill()
    assert reason(start, home, unconfined=True) == "RESTORE_UNFINISHED"
    assert restore(tmp_path, packed())[1] is None
    assert is_whole(home.root)


def test_a_restore_cut_short_while_it_moves_starts_nothing_and_can_be_repeated(tmp_path, monkeypatch):
    def all_but_the_keys(new, place, aside, swap_in=restoring.swap_in):
        if place.name == "keys":
            raise KeyboardInterrupt
        swap_in(new, place, aside)

    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(restoring, "swap_in", all_but_the_keys)
        restore(tmp_path, packed())
    assert reason(start, Home(tmp_path / "state"), unconfined=True) == "RESTORE_UNFINISHED"
    restore(tmp_path, packed(), set_aside=True)
    assert is_whole(tmp_path / "state")


def test_a_full_disk_is_named_and_left_empty(tmp_path):
    (tmp_path / "b.age").write_bytes(packed())
    (tmp_path / "passphrase").write_bytes(PASSPHRASE)
    script = """mkdir disk; mount -t tmpfs -o size=500k none disk
    BUNDWALL_STATE=disk/state "$0" restore b.age --passphrase-file passphrase; ls -A disk"""
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, COMMAND]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "not enough room" in done.stderr and done.stdout == ""


def test_up_refuses_a_later_releases_state_and_touches_no_store(tmp_path):
    home = Home(tmp_path)
    for name, number in {"gateway": 0, "workflow": STORES["workflow"] + 1}.items():
        home.service_state(name).mkdir(parents=True)
        with closing(sqlite3.connect(home.service_state(name) / f"{name}.sqlite")) as db:
            db.executescript(f"PRAGMA journal_mode=WAL; CREATE TABLE later (a); PRAGMA user_version={number}")
    before = tree(tmp_path)
    assert f"The workflow service's store has format {STORES['workflow'] + 1}" in Appliance(tmp_path).refusal(
        "up"
    )
    assert tree(tmp_path) == before
