"""The folder with which a plant system reaches an appliance. Other gRPC clients use the same four files."""

from datetime import UTC, datetime
from pathlib import Path

import grpc

from bundwall.certificates import read_certificates, read_key
from bundwall.errors import InvalidInput, Unauthenticated
from bundwall.runtime.channel import open_tls_channel

ADDRESS, AUTHORITY, CERTIFICATE, KEY = "address", "ca.pem", "client.pem", "client.key"


def connect_remote(folder: Path) -> grpc.Channel:
    """Checks first what a failed handshake would not explain."""
    address, authority, chain, key = (_read(folder, name) for name in (ADDRESS, AUTHORITY, CERTIFICATE, KEY))
    read_certificates(authority, str(folder / AUTHORITY))
    certificate = read_certificates(chain, str(folder / CERTIFICATE))[0]
    if read_key(key).public_key() != certificate.public_key():
        raise InvalidInput("KEY_MISMATCH", f"In {folder}, {KEY} is not the key of {CERTIFICATE}.")
    if certificate.not_valid_after_utc < datetime.now(UTC):
        raise certificate_expired(f"{certificate.not_valid_after_utc:%Y-%m-%d}")
    credentials = grpc.ssl_channel_credentials(authority.encode(), key.encode(), chain.encode())
    return open_tls_channel(address.strip(), credentials)


def certificate_expired(day: str) -> Unauthenticated:
    return Unauthenticated(
        "CERTIFICATE_EXPIRED",
        f"The client's certificate expired on {day}.",
        "An administrator makes a new one with `bundwall clients issue`.",
    )


def _read(folder: Path, name: str) -> str:
    try:
        return (folder / name).read_text(encoding="utf-8-sig", errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        raise InvalidInput(
            "BAD_REMOTE_FOLDER",
            f"There is no {name} in {folder}.",
            f"Name the folder that `bundwall clients issue` wrote, with the client's key in it as {KEY}.",
        ) from None
