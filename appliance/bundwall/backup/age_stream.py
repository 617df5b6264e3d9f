"""The age format (age-encryption.org/v1) under a passphrase, as a stream.

pyrage streams only to public keys: with a passphrase it wants the whole file in memory.
"""

import base64
import hashlib
import hmac
import io
import re
import secrets
from typing import IO, Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from bundwall.errors import Corrupt, InvalidInput

WORK_FACTOR = 18  # As age's own: 256 MB, for about a second.
_MOST_WORK = 20
CHUNK = 64 * 1024
_TAG = 16
VERSION = b"age-encryption.org/v1"
_HEADER = re.compile(
    rb"(age-encryption\.org/v1\n-> scrypt (B{22}) ([1-9][0-9]?)\n(B{43})\n---) (B{43})\n".replace(
        b"B", b"[A-Za-z0-9+/]"
    )
)


def damaged() -> Corrupt:
    return Corrupt("BACKUP_DAMAGED", "The backup is cut short or damaged.", "Use another copy of it.")


class Encrypting(io.RawIOBase):
    """What is written goes to `file`. Without `finish`, that is a file which no reader accepts."""

    def __init__(self, file: IO[bytes], passphrase: bytes) -> None:
        file_key, salt, nonce = (secrets.token_bytes(16) for _ in range(3))
        wrapped = _wrapper(passphrase, salt, WORK_FACTOR).encrypt(bytes(12), file_key, None)
        header = b"%s\n-> scrypt %s %d\n%s\n---" % (VERSION, _encode(salt), WORK_FACTOR, _encode(wrapped))
        file.write(b"%s %s\n%s" % (header, _encode(_mac(file_key, header)), nonce))
        self._file = file
        self._cipher = ChaCha20Poly1305(_derive(file_key, nonce, b"payload"))
        self._count = 0
        self._waiting = bytearray()

    def write(self, content: Any) -> int:
        self._waiting += content
        while len(self._waiting) > CHUNK:  # A full chunk may yet turn out to be the last.
            self._seal(last=False)
        return len(content)

    def finish(self) -> None:
        self._seal(last=True)

    def _seal(self, last: bool) -> None:
        self._file.write(self._cipher.encrypt(_nonce(self._count, last), bytes(self._waiting[:CHUNK]), None))
        del self._waiting[:CHUNK]
        self._count += 1


class Decrypting(io.RawIOBase):
    """Gives only bytes that are authentic, and comes to its end only if the file is whole."""

    def __init__(self, file: IO[bytes], passphrase: bytes) -> None:
        file_key = _open_header(b"".join(file.readline(100) for _ in range(4)), passphrase)
        self._cipher = ChaCha20Poly1305(_derive(file_key, file.read(16), b"payload"))
        self._file = file
        self._count = 0
        self._ahead = file.read(CHUNK + _TAG)
        self._opened = memoryview(b"")
        if not self._ahead:
            raise damaged()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._opened and self._ahead:
            sealed, self._ahead = self._ahead, self._file.read(CHUNK + _TAG)
            try:
                content = self._cipher.decrypt(_nonce(self._count, last=not self._ahead), sealed, None)
            except InvalidTag:
                raise damaged() from None
            self._opened, self._count = memoryview(content), self._count + 1
        size = min(len(buffer), len(self._opened))
        buffer[:size], self._opened = self._opened[:size], self._opened[size:]
        return size


def _open_header(header: bytes, passphrase: bytes) -> bytes:
    """The file's key."""
    found = _HEADER.fullmatch(header)
    if not found and header.startswith(VERSION + b"\n-> scrypt"):
        raise damaged()
    if not found or int(found[3]) > _MOST_WORK:
        raise InvalidInput("NOT_A_BACKUP", "The file is not one that `bundwall backup` wrote.")
    try:
        file_key = _wrapper(passphrase, _decode(found[2]), int(found[3])).decrypt(
            bytes(12), _decode(found[4]), None
        )
    except InvalidTag:
        raise InvalidInput(
            "WRONG_PASSPHRASE", "The passphrase does not open this backup.", "Check the passphrase file."
        ) from None
    if not hmac.compare_digest(_encode(_mac(file_key, found[1])), found[5]):
        raise damaged()
    return file_key


def _wrapper(passphrase: bytes, salt: bytes, work: int) -> ChaCha20Poly1305:
    salt = VERSION + b"/scrypt" + salt
    return ChaCha20Poly1305(
        hashlib.scrypt(passphrase, salt=salt, n=1 << work, r=8, p=1, maxmem=2**31 - 1, dklen=32)
    )


def _derive(file_key: bytes, salt: bytes, purpose: bytes) -> bytes:
    return HKDF(SHA256(), 32, salt, purpose).derive(file_key)


def _mac(file_key: bytes, header: bytes) -> bytes:
    return hmac.digest(_derive(file_key, b"", b"header"), header, "sha256")


def _nonce(count: int, last: bool) -> bytes:
    return count.to_bytes(11) + bytes([last])


def _encode(content: bytes) -> bytes:
    return base64.b64encode(content).rstrip(b"=")


def _decode(text: bytes) -> bytes:
    return base64.b64decode(text + b"==")
