"""The key that signs bundles. It belongs to whoever makes them, and never goes on the server."""

from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from bundwall.errors import InvalidInput
from bundwall.files import write_private
from bundwall.keys import load_private_key, new_private_pem, public_pem


def public_key_path(private: Path) -> Path:
    return private.with_suffix(".pub")


def signing_key(path: Path) -> Ed25519PrivateKey:
    """Makes it on first use, with the public key beside it."""
    public = public_key_path(path)
    if path == public:
        raise InvalidInput(
            "BAD_KEY", f"{path} is a name for a public key.", "Name the private key, NAME.key."
        )
    if not path.exists() and not public.exists():
        write_private(path, new_private_pem())
    key = load_private_key(path.read_bytes()) if path.exists() else None
    if key and not public.exists():
        public.write_bytes(public_pem(key.public_key()))
    if not key or public.read_bytes().split() != public_pem(key.public_key()).split():
        raise InvalidInput(
            "BAD_KEY",
            f"{public} exists, and {path} is not its private key.",
            "Servers that trust that public key would refuse the bundle. Restore the key, or use a new name.",
        )
    return key
