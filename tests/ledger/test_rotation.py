"""Key rotation, and what a key's holder can and cannot make others believe."""

import json
import shutil
from dataclasses import replace

import pytest

from bundwall.errors import BundwallError, Stale
from bundwall.keys import fingerprint, load_public_key, public_pem
from bundwall.proof import verify_packet
from bundwall.proof.checkpoint import Checkpoint, open_checkpoint
from bundwall.proof.key_line import KeyLine
from bundwall.proof.merkle import Frontier
from bundwall.runtime.calls import Call
from bundwall_services.ledger.signer import Signer
from tests.ledger.test_log import KEY, damage_of, edit, event, head, open_log
from tests.proof.workshop import KEY_PEM, make_packet, new_log

SECRET = KEY.private_bytes_raw()


def rotate(log):
    return log.rotate(fingerprint(log.keys().current), Call()).pem()


def reason(check, *arguments):
    with pytest.raises(BundwallError) as caught:
        check(*arguments)
    return caught.value.reason


def stolen_signer(log):
    stored = log.rows.head()
    return Signer.first(SECRET, stored.seed).resumed(stored.record)[0]


@pytest.fixture
def log(tmp_path):
    log = open_log(tmp_path / "ledger.sqlite")
    log.append("workflow", [event(number) for number in range(5)])
    return log


def test_every_packet_verifies_with_every_key_file(tmp_path):
    packets, files = [], []
    for rotations in range(3):
        log = new_log(tmp_path)
        for _ in range(rotations):
            rotate(log)
        packets.append(make_packet(tmp_path, log=log))
        files = [KEY_PEM, log.keys().pem(), rotate(log), rotate(log)]
        assert [bool(verify_packet(packets[-1], pem).retired) for pem in files] == [False, False, True, True]
    assert reason(verify_packet, packets[1], files[-1]) == "WRONG_KEY"  # Its key is of another branch.
    assert fingerprint(load_public_key(files[-1])) == verify_packet(packets[-1], files[-1]).key


def test_a_rotation_is_recorded_once_and_survives_a_restart(log, tmp_path):
    before, old = log.checkpoint(), fingerprint(log.keys().current)
    pem = rotate(log)
    with pytest.raises(Stale):
        log.rotate(old, Call())
    restarted = open_log(tmp_path / "ledger.sqlite")
    restarted.append("policy", [event(0)])
    assert (restarted.verify(before).size, restarted.keys().pem()) == (7, pem)
    entry = json.loads(restarted.rows.newest(limit=2)[1][1])
    assert (entry["kind"], entry["facts"]) == ("key.rotated", {"old": old, "new": head(restarted).key})


def test_the_old_key_is_in_no_file_afterwards(log, tmp_path):
    seed = log.rows.head().seed
    assert any(seed in file.read_bytes() for file in tmp_path.iterdir())
    rotate(log)
    assert not any(seed in file.read_bytes() for file in tmp_path.iterdir())


def test_a_rotation_that_fails_part_way_leaves_the_old_key(log, tmp_path):
    path, pem = tmp_path / "ledger.sqlite", log.keys().pem()
    edit(path, "CREATE TRIGGER failing BEFORE INSERT ON checkpoint BEGIN SELECT RAISE(FAIL, 'disk'); END")
    with pytest.raises(Exception, match="disk"):
        rotate(log)
    edit(path, "DROP TRIGGER failing")
    log.append("policy", [event(0)])
    assert (log.verify().size, log.keys().pem()) == (6, pem)


def test_a_retired_key_vouches_for_nothing_after_its_handover(tmp_path):
    log = new_log(tmp_path)
    log.append("workflow", [event(number) for number in range(20)])
    early = rotate(log)
    assert reason(verify_packet, make_packet(tmp_path), early) == "RETIRED_KEY"  # Small, but made later.

    forged = make_packet(tmp_path)
    assert reason(verify_packet, forged, rotate(new_log(tmp_path))) == "RETIRED_KEY"  # Early, but too long.


def test_a_retired_key_cannot_name_another_successor_or_gain_a_past(log):
    thief, end = stolen_signer(log), head(log)
    line = KeyLine.from_pem(rotate(log))
    assert reason(open_checkpoint, line, thief.successor(end, "2099").sign(end)) == "WRONG_KEY"

    handover = replace(line.handovers[0], size=10**9)
    assert reason(KeyLine.from_pem, KeyLine(line.current, (handover,)).pem()) == "BAD_KEY"
    other = thief.successor(end, "2099").line.pem()
    grafted = public_pem(line.current) + other.partition(b"END PUBLIC KEY-----\n")[2]
    assert reason(KeyLine.from_pem, grafted) == "BAD_KEY"


def resign(log, path, signer, change):
    """What root can do with the key: entries, hashes, MACs and checkpoint, all well formed."""
    frontier = Frontier()
    bodies = [change(body) for _, body in reversed(log.rows.newest())]
    forger = open_log(path)
    with forger._store.transaction() as db:
        db.execute("DELETE FROM entries")
        for position, body in enumerate(filter(None, bodies)):
            forger.rows.insert(db, position, body, frontier.add(body))
        forger.rows.save_checkpoint(db, signer.sign(Checkpoint(frontier.size, frontier.root().hex(), "now")))
    return open_log(path)


@pytest.mark.parametrize(
    ("change", "found"),
    [
        (lambda body: body.replace(b'"n":"2"', b'"n":"7"'), ("REWRITTEN", None)),
        (lambda body: None if b'"n":"4"' in body else body, ("TRUNCATED", 4)),
    ],
)
def test_a_history_signed_again_with_the_key_shows_against_a_checkpoint(log, tmp_path, change, found):
    carried_off = log.checkpoint()
    forged = resign(log, tmp_path / "ledger.sqlite", stolen_signer(log), change)
    assert forged.verify() == head(forged)
    assert damage_of(forged, carried_off) == found
    rotate(forged)  # A new key does not launder it.
    assert damage_of(forged, carried_off) == ("REWRITTEN", None)


def test_the_new_key_cannot_rewrite_what_was_handed_over(log, tmp_path):
    rotate(log)
    forged = resign(log, tmp_path / "ledger.sqlite", stolen_signer(log), lambda b: b.replace(b"ann", b"bob"))
    assert damage_of(forged) == ("REWRITTEN", None)


def test_a_ledger_that_was_emptied_or_put_back_from_before_a_rotation_shows(log, tmp_path):
    log._store.empty_log()
    shutil.copy(tmp_path / "ledger.sqlite", tmp_path / "copy.sqlite")
    rotate(log)
    assert damage_of(open_log(tmp_path / "copy.sqlite"), log.checkpoint()) == ("TRUNCATED", 5)
    assert damage_of(open_log(tmp_path / "empty.sqlite"), log.checkpoint()) == ("REPLACED", None)
