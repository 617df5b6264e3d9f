import pytest

from bundwall.bundle.signing_key import signing_key
from bundwall.errors import InvalidInput
from bundwall.keys import public_pem
from tests.driver import Appliance


def test_the_key_is_made_once_and_kept_private(tmp_path):
    first = signing_key(tmp_path / "keys/site.key")
    assert signing_key(tmp_path / "keys/site.key").public_key() == first.public_key()
    assert (tmp_path / "keys/site.key").stat().st_mode & 0o077 == 0
    assert (tmp_path / "keys/site.pub").read_bytes() == public_pem(first.public_key())


def test_a_lost_key_is_not_silently_replaced(tmp_path):
    signing_key(tmp_path / "site.key")
    (tmp_path / "site.key").unlink()
    with pytest.raises(InvalidInput, match="not its private key"):
        signing_key(tmp_path / "site.key")
    assert not (tmp_path / "site.key").exists()


def test_the_public_key_is_not_taken_for_the_private_one(tmp_path):
    with pytest.raises(InvalidInput, match="public key"):
        signing_key(tmp_path / "site.pub")


def test_the_bundle_never_overwrites_the_key(tmp_path):
    key = tmp_path / "site.key"
    assert "where the key is kept" in Appliance(tmp_path).refusal("bundle", "--out", key, "--key", key)
