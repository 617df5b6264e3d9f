"""The signing key. It is made from the service's credential and a seed in the ledger's own file, so neither
gives it away alone, and the transaction that records a rotation also destroys the old key."""

import hmac
import json
import secrets
from dataclasses import dataclass, field

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from bundwall.errors import OverLimit
from bundwall.proof.checkpoint import Checkpoint, open_checkpoint, sign_checkpoint
from bundwall.proof.key_line import MOST_ROTATIONS, KeyLine


@dataclass(frozen=True)
class Signer:
    secret: bytes = field(repr=False)
    seed: bytes = field(repr=False)
    line: KeyLine

    @classmethod
    def first(cls, secret: bytes, seed: bytes) -> "Signer":
        return cls(secret, seed, KeyLine(_derive(secret, seed).public_key()))

    def resumed(self, record: bytes) -> tuple["Signer", Checkpoint]:
        """With the handovers in the stored checkpoint. Raises unless this key signed that."""
        checkpoint = open_checkpoint(self.line, record)
        handovers = json.loads(record).get("handovers")
        line = KeyLine.from_records(handovers) if handovers else self.line
        if line.current != self.line.current:
            raise ValueError("the seed is that of a retired key")
        return Signer(self.secret, self.seed, line), checkpoint

    def sign(self, checkpoint: Checkpoint) -> bytes:
        return sign_checkpoint(_derive(self.secret, self.seed), self.line, checkpoint)

    def successor(self, head: Checkpoint, until: str) -> "Signer":
        if len(self.line.handovers) >= MOST_ROTATIONS:
            raise OverLimit("TOO_MANY_ROTATIONS", f"The key cannot be rotated over {MOST_ROTATIONS:,} times.")
        seed = secrets.token_bytes(32)
        old, new = _derive(self.secret, self.seed), _derive(self.secret, seed)
        return Signer(self.secret, seed, self.line.extended(old, new, head.size, head.root, until))


def _derive(secret: bytes, seed: bytes) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(
        hmac.digest(secret, b"bundwall signing key v1" + seed, "sha256")
    )
