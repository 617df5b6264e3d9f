"""open_bundle and bootstrap.sh are two readers of one format: each must refuse the same bundles alike."""

import io
import json
import os
import subprocess
import tarfile

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.bundle import open_bundle
from bundwall.bundle.archive import sha256, write_bundle
from bundwall.bundle.build import BOOTSTRAP
from bundwall.errors import BundwallError, InvalidInput
from bundwall.keys import public_pem

KEY = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
PEM = public_pem(KEY.public_key())
WHEEL = "wheels/a-1.0-py3-none-any.whl"
MEMBERS = {
    "bootstrap.sh": BOOTSTRAP.read_bytes(),
    "release.json": json.dumps({"version": "1.0", "architecture": "z80", "packages": ["nftables"]}).encode(),
    WHEEL: b"a wheel",
    "debs/libstdc++6_12.2~rc1_all.deb": b"a package",
    f"models/{'long-' * 30}name/weights.bin": bytes(3000),
}


@pytest.fixture
def sound(tmp_path):
    write_bundle(tmp_path / "sound bundle", MEMBERS, KEY)
    return tmp_path / "sound bundle"


def entries(path):
    with tarfile.open(path) as tar:
        return {entry.name: tar.extractfile(entry).read() for entry in tar}


def pack(pairs):
    """Content given as text makes a symbolic link."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for name, content in pairs:
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname = tarfile.SYMTYPE, content
                tar.addfile(entry)
            else:
                entry.size = len(content)
                tar.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def changed(held, changes):
    return pack((name, content) for name, content in (held | changes).items() if content is not None)


def signed(manifest, key=KEY):
    return {"SHA256SUMS": manifest, "SHA256SUMS.sig": key.sign(manifest)}


def with_line(held, name):
    return signed(held["SHA256SUMS"] + f"{sha256(b'x')}  {name}\n".encode()) | {name: b"x"}


def rehashed(held):
    return held["SHA256SUMS"].replace(sha256(held[WHEEL]).encode(), sha256(b"other").encode())


DAMAGE = {
    "changed": (lambda held: changed(held, {WHEEL: b"a wheeL"}), f"{WHEEL} was changed"),
    "added": (lambda held: changed(held, {"wheels/b.whl": b""}), "wheels/b.whl was added"),
    "twice": (lambda held: pack([*held.items(), (WHEEL, b"other")]), f"{WHEEL} was added"),
    "missing": (lambda held: changed(held, {WHEEL: None}), f"{WHEEL} is missing"),
    "unsigned": (lambda held: changed(held, {"SHA256SUMS.sig": None}), "SHA256SUMS.sig is missing"),
    "rehashed": (lambda held: changed(held, {WHEEL: b"other", "SHA256SUMS": rehashed(held)}), "signature"),
    "another key": (
        lambda held: changed(held, signed(held["SHA256SUMS"], Ed25519PrivateKey.generate())),
        "the key is wrong",
    ),
    "newer": (
        lambda held: changed(held, signed(held["SHA256SUMS"].replace(b"format 1", b"format 2"))),
        "newer format",
    ),
    "escaping": (lambda held: changed(held, {"../../escaped": b"x"}), "unsafe path"),
    "escaping and signed": (lambda held: changed(held, with_line(held, "debs/../../../escaped")), "unsafe"),
    "link": (lambda held: changed(held, {WHEEL: "../release.json"}), WHEEL),
    "cut short": (lambda held: pack(held.items())[:4000], "cut short"),
    "text": (lambda held: b"Not a bundle.\n" * 100, "no bundle"),
    "empty": (lambda held: b"", "no bundle"),
}


def bootstrap(bundle, folder, pem=PEM):
    """What it says when it stops, as it must: these bundles are for no real processor."""
    (folder / "key.pub").write_bytes(pem)
    (scratch := folder / "scratch").mkdir()
    done = subprocess.run(
        ["sh", BOOTSTRAP, bundle, "--key", folder / "key.pub"],
        env={**os.environ, "TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert list(scratch.iterdir()) == []
    return done.stderr


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_named_and_nothing_is_left(kind, sound, tmp_path):
    spoil, cause = DAMAGE[kind]
    sound.write_bytes(spoil(entries(sound)))
    with pytest.raises(BundwallError) as refused:
        open_bundle(sound, PEM, tmp_path / "into")
    assert cause in refused.value.message
    assert cause in bootstrap(sound, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {sound.name, "key.pub", "scratch"}


def test_a_sound_bundle_opens_whole(sound, tmp_path):
    bundle = open_bundle(sound, PEM, tmp_path / "into")
    assert (bundle.version, bundle.packages) == ("1.0", ["nftables"])
    assert {name: (bundle.root / name).read_bytes() for name in MEMBERS} == MEMBERS


def test_the_bootstrap_passes_a_sound_bundle_on_to_the_check_of_the_server(sound, tmp_path):
    said = bootstrap(sound, tmp_path)
    assert "another kind of processor" in said or "is for Debian 12" in said


def test_the_bootstrap_names_a_file_that_is_no_key(sound, tmp_path):
    assert "not an Ed25519 public key" in bootstrap(sound, tmp_path, b"hello")


def test_the_same_parts_give_the_same_bytes(sound, tmp_path):
    write_bundle(tmp_path / "again", dict(reversed(MEMBERS.items())), KEY)
    assert (tmp_path / "again").read_bytes() == sound.read_bytes()


def test_a_folder_in_use_is_kept(sound, tmp_path):
    with pytest.raises(InvalidInput, match="not empty"):
        open_bundle(sound, PEM, tmp_path)
    assert sound.exists()


def test_the_manuals_two_commands_check_the_bootstrap(sound, tmp_path):
    (tmp_path / "signing.pub").write_bytes(PEM)
    subprocess.run(["tar", "-xf", sound, "SHA256SUMS", "SHA256SUMS.sig", "bootstrap.sh"], cwd=tmp_path)
    commands = (
        "openssl pkeyutl -verify -pubin -inkey signing.pub -rawin -in SHA256SUMS -sigfile SHA256SUMS.sig"
        " && sha256sum --check --ignore-missing SHA256SUMS"
    )
    assert subprocess.run(commands, shell=True, cwd=tmp_path).returncode == 0
    (tmp_path / "bootstrap.sh").write_text("echo other")
    assert subprocess.run(commands, shell=True, cwd=tmp_path).returncode != 0


@settings(derandomize=True, max_examples=150, deadline=None)
@given(data=st.data())
def test_a_changed_byte_is_refused_or_changes_no_content(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("flip")
    write_bundle(folder / "bundle", MEMBERS, KEY)
    content = bytearray((folder / "bundle").read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    (folder / "bundle").write_bytes(content)
    try:
        bundle = open_bundle(folder / "bundle", PEM, folder / "into")
    except BundwallError:
        assert not (folder / "into").exists()
    else:
        assert {name: (bundle.root / name).read_bytes() for name in MEMBERS} == MEMBERS
