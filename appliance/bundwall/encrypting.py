"""Encrypts a packet to its recipient, in the age format."""

from typing import TypeAlias

import pyrage

from bundwall.errors import InvalidInput

Recipient: TypeAlias = pyrage.x25519.Recipient | pyrage.ssh.Recipient


def recipient(public_key: str) -> Recipient:
    kind = pyrage.ssh.Recipient if public_key.strip().startswith("ssh-") else pyrage.x25519.Recipient
    try:
        return kind.from_str(public_key.strip())
    except pyrage.RecipientError:
        raise InvalidInput(
            "BAD_RECIPIENT", "That is not a public key for age.", "Give one that starts with age1 or ssh-."
        ) from None


def encrypt(content: bytes, to: Recipient) -> bytes:
    return bytes(pyrage.encrypt(content, [to]))
