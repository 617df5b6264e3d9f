"""The root of an export, worked out as an outsider would, from RFC 9162 alone."""

import json
from hashlib import sha256


def root_of_export(lines):
    hashes = [
        bytes.fromhex(json.loads(line).get("withheld", "")) or sha256(b"\0" + line).digest() for line in lines
    ]
    return _root(hashes).hex()


def _root(hashes):
    if len(hashes) == 1:
        return hashes[0]
    split = 1 << ((len(hashes) - 1).bit_length() - 1)
    return sha256(b"\1" + _root(hashes[:split]) + _root(hashes[split:])).digest()
