"""The appliance's Ed25519 keys and first credential, and which service is handed which."""

import secrets
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from bundwall.errors import InvalidInput
from bundwall.files import write_private
from bundwall.records import sha256

CREDENTIALS = {
    "gateway": ("gateway.key", "admin.token"),
    "policy": ("gateway.pub",),
    "ledger": ("ledger.key",),  # Signs nothing itself: the ledger makes its signing keys from it.
}


def new_token() -> str:
    return secrets.token_urlsafe(32)


def ensure_keys(folder: Path) -> None:
    """Makes whichever of the files in CREDENTIALS the folder lacks."""
    for name in ("gateway", "ledger"):
        private = folder / f"{name}.key"
        if not private.exists():
            write_private(private, new_private_pem())
    if not (public := folder / "gateway.pub").exists():
        write_private(
            public, public_pem(load_private_key((folder / "gateway.key").read_bytes()).public_key())
        )
    if not (token := folder / "admin.token").exists():
        write_private(token, new_token().encode())


def new_private_pem() -> bytes:
    return Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def public_pem(key: Ed25519PublicKey) -> bytes:
    return key.public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)


def fingerprint(key: Ed25519PublicKey) -> str:
    return sha256(
        key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    )


def load_private_key(pem: bytes) -> Ed25519PrivateKey:
    try:
        key = serialization.load_pem_private_key(pem, password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise InvalidInput("BAD_KEY", "The key is not an Ed25519 private key in PEM form.")
    return key


def load_public_key(pem: bytes) -> Ed25519PublicKey:
    try:
        key = serialization.load_pem_public_key(pem)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise InvalidInput(
            "BAD_KEY", "The key is not an Ed25519 public key in PEM form.", "`bundwall key` prints one."
        )
    return key
