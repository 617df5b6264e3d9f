"""The ledger's signed statement of its size and root."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from bundwall.errors import Corrupt, InvalidInput, NotReady
from bundwall.keys import fingerprint
from bundwall.proof.key_line import KeyLine, check_signature
from bundwall.records import canonical_json

FORMAT = 1
LARGEST_CHECKPOINT = 1_000_000
_PURPOSE = b"bundwall checkpoint v1\n"


@dataclass(frozen=True)
class Checkpoint:
    size: int
    root: str
    time: str  # When its last entry was recorded, so that one tree has one checkpoint.
    key: str = field(default="", compare=False)  # The fingerprint of the key that signed it.
    # The roots at recent backups and restores, in a checkpoint that is to be kept off the box.
    landmarks: tuple[str, ...] = field(default=(), compare=False)


def sign_checkpoint(key: Ed25519PrivateKey, line: KeyLine, checkpoint: Checkpoint) -> bytes:
    """It carries the handovers that lead to `key`, for whoever knows only an earlier key."""
    body = {"format": FORMAT, **asdict(checkpoint), "key": fingerprint(key.public_key())}
    if not checkpoint.landmarks:
        del body["landmarks"]
    if line.handovers:
        body["handovers"] = line.records()
    return canonical_json({**body, "signature": key.sign(_PURPOSE + canonical_json(body)).hex()})


def open_checkpoint(trusted: KeyLine, record: bytes) -> Checkpoint:
    """Raises unless one of these keys signed it, or a successor of the newest."""
    if len(record) > LARGEST_CHECKPOINT:
        raise InvalidInput("BAD_CHECKPOINT", f"A checkpoint cannot be over {LARGEST_CHECKPOINT:,} bytes.")
    try:
        body = {**json.loads(record)}
        signature = body.pop("signature")
        if body["format"] > FORMAT:
            raise NotReady(
                "NEWER_FORMAT", f"The checkpoint's format is newer than {FORMAT}.", "Use a later release."
            )
        check_signature(_signer(trusted, body), signature, _PURPOSE + canonical_json(body))
        landmarks = tuple(body.get("landmarks", ()))
        checkpoint = Checkpoint(body["size"], body["root"], body["time"], body["key"], landmarks)
        if [type(value) for value in asdict(checkpoint).values()] != [int, str, str, str, tuple]:
            raise TypeError
        return checkpoint
    except InvalidSignature as error:
        raise Corrupt("BAD_SIGNATURE", "The checkpoint does not match its signature.") from error
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InvalidInput(
            "BAD_CHECKPOINT", "The checkpoint is not in the form that `bundwall audit checkpoint` saves."
        ) from error


def check_not_retired(trusted: KeyLine, checkpoint: Checkpoint, latest: str = "") -> None:
    """A retired key vouches for no entry and no time after its handover, since it may have been stolen."""
    if (end := trusted.retired().get(checkpoint.key)) and (
        checkpoint.size > end.size
        or (checkpoint.size == end.size and checkpoint.root != end.root)
        or max(checkpoint.time, latest) > end.until
    ):
        raise Corrupt(
            "RETIRED_KEY",
            f"The key that signed this was retired on {end.until[:10]}, yet it tells of what came later.",
            "Do not rely on it, and tell the security officer.",
        )


def _signer(trusted: KeyLine, body: Mapping[str, Any]) -> Ed25519PublicKey:
    named, given = bytes.fromhex(body["key"]).hex(), fingerprint(trusted.current)
    if key := trusted.keys().get(named):
        return key
    if "handovers" in body:
        # Only the newest trusted key may name a successor: a retired one has named its only one.
        line = KeyLine.from_records(body["handovers"])
        if given in line.keys() and fingerprint(line.current) == named:  # noqa: SIM118
            return line.current
    raise InvalidInput(
        "WRONG_KEY",
        f"The checkpoint names the key {named:.64}, and the key in use is {given}.",
        "Check that both come from the same appliance, and that the key file is whole.",
    )
