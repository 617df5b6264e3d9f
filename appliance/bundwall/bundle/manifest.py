"""The one signed file of a bundle. `sha256sum --check` reads it as it stands, and so does bootstrap.sh."""

import re
from collections.abc import Mapping

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from bundwall.errors import Corrupt, InvalidInput
from bundwall.keys import fingerprint

MANIFEST = "SHA256SUMS"
SIGNATURE = "SHA256SUMS.sig"
FORMAT = 1  # As in bootstrap.sh.
MANIFEST_LIMIT = 4_000_000

_HEADING = re.compile(r"# Bundwall bundle, format ([0-9]{1,9})")
_PART = r"[A-Za-z0-9_][A-Za-z0-9_.+~-]*"  # Never `..`, an option or a pattern.
_NAME = re.compile(rf"{_PART}(?:/{_PART})*")
_LINE = re.compile(r"([0-9a-f]{64})  (.+)")


def is_member_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def refusal(reason: str, cause: str) -> Corrupt:
    return Corrupt(
        reason, f"The bundle is refused: {cause}.", "Get a fresh copy from whoever made it, and tell them."
    )


def write_manifest(hashes: Mapping[str, str]) -> bytes:
    if odd := [name for name in hashes if not is_member_name(name)]:
        raise InvalidInput("BAD_MEMBER_NAME", f"A bundle cannot hold a file named {odd[0]!r}.")
    lines = [f"# Bundwall bundle, format {FORMAT}", *(f"{digest}  {name}" for name, digest in hashes.items())]
    return "".join(f"{line}\n" for line in lines).encode()


def read_manifest(manifest: bytes, signature: bytes, key: Ed25519PublicKey) -> dict[str, str]:
    """Each member's SHA-256, by name. Nothing is parsed until the signature holds."""
    try:
        key.verify(signature, manifest)
    except InvalidSignature:
        raise Corrupt(
            "BUNDLE_SIGNATURE",
            "The bundle is refused: its signature is not this key's, so the key is wrong"
            " or the manifest was changed.",
            f"Ask whoever made the bundle whether their key's fingerprint is {fingerprint(key)}.",
        ) from None
    heading, *lines = manifest.decode(errors="replace").removesuffix("\n").split("\n")
    if not (stated := _HEADING.fullmatch(heading)):
        raise refusal("NOT_A_BUNDLE", "the signed file is not a Bundwall manifest")
    if int(stated[1]) != FORMAT:
        raise InvalidInput(
            "BUNDLE_FORMAT",
            f"The bundle has the newer format {stated[1]}, and this release reads format {FORMAT}.",
            "Start from the bundle's own bootstrap.sh.",
        )
    hashes = {}
    for line in lines:
        if not (entry := _LINE.fullmatch(line)) or not is_member_name(entry[2]):
            raise refusal("BUNDLE_PATH", f"its manifest has the unsafe line {line[:200]!r}")
        hashes[entry[2]] = entry[1]
    return hashes
