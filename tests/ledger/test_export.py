"""`bundwall audit verify --export`, where there is no appliance."""

import codecs
import io
import json

import pytest

from bundwall.proof.damage import Damage
from bundwall.proof.export import check_export, withheld_line
from tests.driver import Appliance
from tests.ledger.test_log import event, head
from tests.ledger.test_rotation import rotate
from tests.proof.workshop import KEY_PEM, make_packet, new_log


def lines_of(log):
    return [body for _, body in reversed(log.rows.newest())]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    log = new_log(tmp_path_factory.mktemp("log"))
    log.append("workflow", [event(number) for number in range(9)])
    return log


def test_withheld_entries_later_lines_and_an_editors_marks_are_no_damage(log):
    lines = [*lines_of(log), b'{"later":1}']
    lines[3] = withheld_line(lines[3])
    checked = check_export(io.BytesIO(codecs.BOM_UTF8 + b"\r\n\r\n".join(lines)), [head(log)])
    assert (checked.entries, checked.root, checked.withheld, checked.unchecked) == (9, head(log).root, 1, 1)


@pytest.mark.parametrize(
    ("change", "found"),
    [
        (lambda lines: lines[:6], ("TRUNCATED", 6)),
        (lambda lines: lines[:2] + lines[3:], ("ALTERED", 2)),
        (lambda lines: [line.replace(b'"n":"5"', b'"n":"6"') for line in lines], ("REWRITTEN", 0)),
        (lambda lines: [withheld_line(lines[0])[:-1] + b',"kind":"lie"}', *lines[1:]], ("ALTERED", 0)),
    ],
)
def test_a_changed_export_is_found(log, change, found):
    with pytest.raises(Damage) as caught:
        check_export(io.BytesIO(b"\n".join(change(lines_of(log)))), [head(log)])
    assert (caught.value.reason, caught.value.sound) == found


def test_the_command_checks_a_packet_against_the_history(tmp_path):
    log, nowhere = new_log(tmp_path), Appliance(tmp_path / "no state")
    files = {"genuine.zip": make_packet(tmp_path, log=log), "forged.zip": make_packet(tmp_path)}
    files |= {"old.pem": KEY_PEM, "new.pem": rotate(log), "checkpoint.json": log.checkpoint()}
    for name, content in {**files, "ledger.jsonl": b"\n".join(lines_of(log))}.items():
        (tmp_path / name).write_bytes(content)

    def verdict(key, packet):
        checkpoints = ["--checkpoint", tmp_path / "checkpoint.json", "--checkpoint", tmp_path / packet]
        options = ["--export", tmp_path / "ledger.jsonl", "--key", tmp_path / key, *checkpoints, "--json"]
        done = nowhere.run("audit", "verify", *options, check=False)
        return done.returncode, json.loads(done.stdout)["intact"]

    assert verdict("new.pem", "genuine.zip") == verdict("old.pem", "genuine.zip") == (0, True)
    assert verdict("old.pem", "forged.zip") == (1, False)
    assert "--key" in nowhere.refusal("audit", "verify", "--export", tmp_path / "ledger.jsonl")
    assert not nowhere.home.root.exists()
