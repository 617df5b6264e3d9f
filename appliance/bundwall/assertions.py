"""The gateway's signed word on who the user is and, for an approval, on what they approved."""

import base64
import json
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from bundwall.errors import Unauthenticated
from bundwall.records import canonical_json

_PURPOSE = b"bundwall assertion v1\n"


def sign_assertion(key: Ed25519PrivateKey, claims: dict[str, Any]) -> bytes:
    signature = key.sign(_PURPOSE + canonical_json(claims))
    return canonical_json({"claims": claims, "signature": base64.b64encode(signature).decode()})


def verify_assertion(key: Ed25519PublicKey, assertion: bytes) -> dict[str, Any]:
    """The claims: `user` always; `task`, `hashes`, `time` and `credential` too for an approval."""
    try:
        signed = json.loads(assertion)
        claims: dict[str, Any] = signed["claims"]
        key.verify(base64.b64decode(signed["signature"], validate=True), _PURPOSE + canonical_json(claims))
    except (InvalidSignature, ValueError, KeyError, TypeError) as error:
        raise Unauthenticated("BAD_ASSERTION", "The gateway did not vouch for this user.") from error
    return claims
