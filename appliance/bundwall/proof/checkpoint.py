"""The ledger's signed statement of its size and root."""

import json
from dataclasses import asdict, dataclass

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from bundwall.errors import Corrupt, InvalidInput, NotReady
from bundwall.records import canonical_json, sha256

FORMAT = 1
_PURPOSE = b"bundwall checkpoint v1\n"


@dataclass(frozen=True)
class Checkpoint:
    size: int
    root: str
    time: str  # When its last entry was recorded, so that one tree has one checkpoint.


def fingerprint(key: Ed25519PublicKey) -> str:
    return sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo))


def sign_checkpoint(key: Ed25519PrivateKey, checkpoint: Checkpoint) -> bytes:
    body = {"format": FORMAT, "key": fingerprint(key.public_key()), **asdict(checkpoint)}
    return canonical_json({**body, "signature": key.sign(_PURPOSE + canonical_json(body)).hex()})


def open_checkpoint(key: Ed25519PublicKey, record: bytes) -> Checkpoint:
    """Raises unless this key signed it."""
    try:
        body = {**json.loads(record)}
        signature = body.pop("signature")
        if body["format"] > FORMAT:
            raise NotReady(
                "NEWER_FORMAT", f"The checkpoint's format is newer than {FORMAT}.", "Use a later release."
            )
        if bytes.fromhex(body["key"]).hex() != fingerprint(key):
            raise InvalidInput(
                "WRONG_KEY",
                f"The checkpoint names the key {bytes.fromhex(body['key']).hex():.64}, "
                f"and the key in use is {fingerprint(key)}.",
                "Check that both come from the same appliance.",
            )
        if bytes.fromhex(signature).hex() != signature:
            raise InvalidSignature
        key.verify(bytes.fromhex(signature), _PURPOSE + canonical_json(body))
        return Checkpoint(body["size"], body["root"], body["time"])
    except InvalidSignature as error:
        raise Corrupt("BAD_SIGNATURE", "The checkpoint does not match its signature.") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InvalidInput(
            "BAD_CHECKPOINT", "The checkpoint is not in the form that `bundwall audit checkpoint` saves."
        ) from error
