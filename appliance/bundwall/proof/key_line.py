"""The ledger's keys, oldest to newest, each joined to the next by a handover that both have signed."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from bundwall.errors import InvalidInput
from bundwall.keys import fingerprint, load_public_key, public_pem
from bundwall.records import canonical_json, sha256
from bundwall.saved_text import as_text

MOST_ROTATIONS = 1000  # Every checkpoint and key file lists them all.
LARGEST_KEY_FILE = 1_000_000
_PURPOSE = b"bundwall handover v1\n"
_BEGIN, _END = b"-----BEGIN BUNDWALL HANDOVERS-----", b"-----END BUNDWALL HANDOVERS-----"


def check_signature(key: Ed25519PublicKey, signature: str, message: bytes) -> None:
    if bytes.fromhex(signature).hex() != signature:  # One spelling, so that no byte can change unnoticed.
        raise InvalidSignature
    key.verify(bytes.fromhex(signature), message)


def _key(text: str) -> Ed25519PublicKey:
    return Ed25519PublicKey.from_public_bytes(bytes.fromhex(text))


@dataclass(frozen=True)
class Handover:
    old: str  # The raw public keys, in hex.
    new: str
    size: int  # The ledger as the old key left it.
    root: str
    until: str  # No entry under the old key has a later time.
    previous: str  # The hash of the handover before, so that a stolen key cannot be given another past.
    old_signature: str = ""
    new_signature: str = ""

    @property
    def statement(self) -> bytes:
        fields = {name: value for name, value in asdict(self).items() if not name.endswith("_signature")}
        return _PURPOSE + canonical_json(fields)


@dataclass(frozen=True)
class KeyLine:
    current: Ed25519PublicKey
    handovers: tuple[Handover, ...] = ()

    @classmethod
    def from_records(cls, records: Sequence[Mapping[str, Any]]) -> "KeyLine":
        """Raises InvalidSignature unless they join up, and each is signed by both of its keys."""
        if not 0 < len(records) <= MOST_ROTATIONS:
            raise ValueError("no handovers, or too many")
        line = cls(_key(records[0]["old"]))
        for record in records:
            handover = Handover(**record)
            if (handover.old, handover.previous) != line._end():
                raise InvalidSignature
            check_signature(line.current, handover.old_signature, handover.statement)
            line = cls(_key(handover.new), (*line.handovers, handover))
            check_signature(line.current, handover.new_signature, handover.statement)
        return line

    @classmethod
    def from_pem(cls, pem: bytes) -> "KeyLine":
        pem = as_text(pem, "replace").encode()
        current = load_public_key(pem)
        if _BEGIN not in pem:
            return cls(current)
        try:
            block = pem.partition(_BEGIN)[2].partition(_END)[0]
            line = cls.from_records(json.loads(base64.b64decode(block)))
            if line.current != current:
                raise InvalidSignature
        except (InvalidSignature, ValueError, LookupError, TypeError, RecursionError) as error:
            raise InvalidInput(
                "BAD_KEY",
                "The key file's list of earlier keys was changed.",
                "`bundwall key` prints it anew.",
            ) from error
        return line

    def pem(self) -> bytes:
        """The current key comes first, where other tools look for it."""
        if not self.handovers:
            return public_pem(self.current)
        rows = re.findall(b".{1,64}", base64.b64encode(canonical_json(self.records())))
        return public_pem(self.current) + b"\n".join([_BEGIN, *rows, _END, b""])

    def records(self) -> list[dict[str, Any]]:
        return [asdict(handover) for handover in self.handovers]

    def keys(self) -> dict[str, Ed25519PublicKey]:
        """By fingerprint."""
        keys = [*(_key(handover.old) for handover in self.handovers), self.current]
        return {fingerprint(key): key for key in keys}

    def retired(self) -> dict[str, Handover]:
        """By the fingerprint of the key that each one retired."""
        return {fingerprint(_key(handover.old)): handover for handover in self.handovers}

    def extended(
        self, old: Ed25519PrivateKey, new: Ed25519PrivateKey, size: int, root: str, until: str
    ) -> "KeyLine":
        current, previous = self._end()
        terms = (current, new.public_key().public_bytes_raw().hex(), size, root, until, previous)
        statement = Handover(*terms).statement
        handover = Handover(*terms, old.sign(statement).hex(), new.sign(statement).hex())
        return KeyLine(new.public_key(), (*self.handovers, handover))

    def _end(self) -> tuple[str, str]:
        """What the next handover must give as `old` and `previous`."""
        previous = sha256(self.handovers[-1].statement) if self.handovers else ""
        return self.current.public_bytes_raw().hex(), previous
