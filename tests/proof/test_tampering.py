"""A sound packet, changed afterwards by someone without the key."""

import io
import json
import random
import struct
import tracemalloc
import zipfile

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.errors import BundwallError
from bundwall.keys import public_pem
from bundwall.proof import verify_packet
from bundwall.records import canonical_json, sha256
from tests.proof.workshop import KEY_PEM, REPORT, rezip, unzip

NAMES = [
    REPORT,
    *("rules.toml", "note.draft.docx", "note.docx", "calculation.xlsx"),
    *(f"{name}.json" for name in ("models", "result", "approval", "receipt", "manifest", "proof")),
]


def failure(packet, key=KEY_PEM):
    with pytest.raises(BundwallError) as caught:
        verify_packet(packet, key)
    return caught.value


def with_member(packet, name, content):
    return rezip({**unzip(packet), name: content}.items(), zipfile.ZIP_STORED)


class Unseekable(io.BytesIO):
    """Makes zipfile put each member's sizes after its data, as streaming tools do."""

    def seek(self, *arguments):
        raise OSError


def test_the_same_members_verify_however_they_are_zipped(packet):
    members = list(unzip(packet).items())
    assert sorted(name for name, _ in members) == sorted(NAMES)
    for again in (
        rezip(members[::-1]),
        rezip(members, zipfile.ZIP_STORED),
        rezip(members, target=Unseekable()),
    ):
        assert verify_packet(again, KEY_PEM) == verify_packet(packet, KEY_PEM)


@pytest.mark.parametrize("name", NAMES)
def test_any_change_to_a_member_names_it(packet, name):
    original, chance = unzip(packet)[name], random.Random(name)
    changes = [b"", original + b"\n", b" " + original, original[:-1], b"\xef\xbb\xbf" + original]
    for _ in range(300 if name in ("manifest.json", "proof.json") else 10):
        at = chance.randrange(len(original))
        flipped = bytes([original[at] ^ 1 << chance.randrange(8)])
        changes.append(original[:at] + chance.choice([flipped, flipped, b""]) + original[at + 1 :])
    for changed in changes:
        assert name in failure(with_member(packet, name, changed)).message


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("name", NAMES)
def test_a_missing_renamed_or_duplicated_member_is_named(packet, name):
    members = unzip(packet)
    content = members.pop(name)
    for extra in ([], [(name.upper(), content)], [(f"./{name}", content)], [(name, content)] * 2):
        assert name in failure(rezip([*members.items(), *extra])).message


@pytest.mark.parametrize("name", ["extra.txt", "report/", "report/second.pdf", "../note.docx", "\x1b[2Jx"])
def test_an_added_member_is_named(packet, name):
    error = failure(with_member(packet, name, b""))
    assert error.reason == "ADDED_MEMBER"
    assert error.message.startswith(name.replace("\x1b", "?"))


def test_a_manifest_rewritten_to_match_does_not_help(packet):
    manifest = json.loads(unzip(packet)["manifest.json"])
    manifest["members"]["rules.toml"]["sha256"] = sha256(b"cap = 9")
    forged = with_member(
        with_member(packet, "rules.toml", b"cap = 9"), "manifest.json", canonical_json(manifest)
    )
    assert failure(forged).message.startswith("manifest.json is not the one whose seal")


@pytest.mark.parametrize("kept", ["1234", "0234", "0134", "0124", "0123", "4", "", "10234", "011234"])
def test_no_entry_can_be_dropped_moved_or_repeated(packet, kept):
    proof = json.loads(unzip(packet)["proof.json"])
    assert len(proof["entries"]) == 5
    proof["entries"] = [proof["entries"][int(number)] for number in kept]
    assert failure(with_member(packet, "proof.json", canonical_json(proof))).message.startswith("proof.json")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    name=st.sampled_from(["manifest.json", "proof.json"]),
    chance=st.randoms(use_true_random=False),
    value=JSON,
)
def test_any_value_put_anywhere_in_the_json_fails_cleanly(packet, name, chance, value):
    original = unzip(packet)[name]
    holder = top = json.loads(original)
    while True:
        key = chance.choice([*holder, "new"] if isinstance(holder, dict) else range(len(holder)))
        if (
            key == "new"
            or not isinstance(holder[key], dict | list)
            or not holder[key]
            or chance.random() < 0.2
        ):
            break
        holder = holder[key]
    holder[key] = value
    changed = json.dumps(top, sort_keys=True, separators=(",", ":")).encode()
    if changed != original:
        assert name in failure(with_member(packet, name, changed)).message


def test_a_changed_byte_of_the_zip_fails_or_leaves_every_member_as_it_was(packet):
    members, chance = unzip(packet), random.Random(2)
    directory = packet.index(b"PK\x01\x02", packet.rindex(b"PK\x03\x04"))
    accepted = 0
    for at in [*range(100), *chance.sample(range(directory), 200), *range(directory, len(packet))]:
        changed = packet[:at] + bytes([packet[at] ^ 1 << chance.randrange(8)]) + packet[at + 1 :]
        try:
            verify_packet(changed, KEY_PEM)
        except BundwallError:
            continue
        accepted += 1
        assert unzip(changed) == members
    assert accepted <= 22 * len(
        members
    )  # A member's times, modes and tool versions, which re-zipping changes.


def test_bytes_outside_the_members_fail(packet):
    commented = packet[:-2] + struct.pack("<H", 2) + b"hi"
    prefixed = io.BytesIO()
    prefixed.write(b"#!/bin/sh\n")
    for changed in (
        b"x" + packet,
        packet + b"x",
        packet + packet,
        commented,
        rezip(unzip(packet).items(), target=prefixed),
    ):
        assert failure(changed).reason == "STRAY_BYTES"


@pytest.mark.parametrize("place", [3, len(NAMES)])
def test_a_member_that_the_directory_hides_fails(packet, place):
    members, target = list(unzip(packet).items()), io.BytesIO()
    members.insert(place, ("hidden.txt", b"only a streaming reader sees this"))
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in members:
            archive.writestr(name, content)
        archive.filelist.pop(place)
    assert failure(target.getvalue()).reason == "STRAY_BYTES"


@pytest.mark.parametrize(
    ("attribute", "value"),
    [
        ("comment", b"read me"),
        ("external_attr", 0o120777 << 16),
        ("compress_type", zipfile.ZIP_BZIP2),
        ("extra", struct.pack("<2HBL", 0x7075, 10, 1, zipfile.crc32(b"rules.toml")) + b"other"),
    ],
)
def test_a_member_that_tools_could_read_differently_fails(packet, attribute, value):
    members, info = unzip(packet), zipfile.ZipInfo("rules.toml")
    setattr(info, attribute, value)
    assert "rules.toml" in failure(rezip([(info, members.pop("rules.toml")), *members.items()])).message


@pytest.mark.parametrize("name", ["manifest.json", "proof.json", "rules.toml", "extra"])
@pytest.mark.parametrize("honest_size", [True, False])
def test_a_zip_bomb_is_not_unpacked(packet, name, honest_size):
    members, size = unzip(packet), 33_000_000
    bomb = rezip({**members, name: bytes(size)}.items())
    if not honest_size:
        bomb = bomb.replace(struct.pack("<L", size), struct.pack("<L", len(members.get(name, b""))))
    tracemalloc.start()
    error = failure(bomb)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert name in error.message
    assert peak < size / 10


def test_a_flood_of_members_or_of_nesting_fails(packet):
    flood = rezip([(f"{number:0200}", b"") for number in range(5000)], zipfile.ZIP_STORED)
    assert failure(flood).reason == "TOO_MANY_MEMBERS"
    assert failure(with_member(packet, "proof.json", b"[" * 100_000)).reason == "MALFORMED_MEMBER"


def test_what_is_not_a_zip_is_told_so(packet):
    for content in (b"", b"PK", b"PK\x05\x06", b"%PDF-1.7" * 99, packet[:-1], packet[: len(packet) // 2]):
        assert failure(content).reason in ("NOT_A_ZIP", "STRAY_BYTES")


def test_a_wrong_key_and_a_newer_format_are_told_apart_from_damage(packet):
    assert failure(packet, public_pem(Ed25519PrivateKey.generate().public_key())).reason == "WRONG_KEY"
    assert failure(packet, b"not a key").reason == "BAD_KEY"
    assert failure(with_member(packet, "manifest.json", b'{"format":2}')).reason == "NEWER_FORMAT"
