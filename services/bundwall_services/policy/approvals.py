"""An approval binds one person, who holds the required post and prepared nothing, to four hashes."""

import json

from bundwall.assertions import verify_assertion
from bundwall.errors import Denied
from bundwall.keys import load_public_key
from bundwall.records import canonical_json, salted, sha256
from bundwall.runtime import outbox
from bundwall.runtime.store import Store
from bundwall.v1.policy_pb2 import ApprovalRequest, Resource
from bundwall.v1.users_pb2 import User
from bundwall_services.policy.collections import Collections
from bundwall_services.policy.decisions import Decider, Signing

TABLES = """
CREATE TABLE approvals (task TEXT, approver TEXT, hashes BLOB, record BLOB NOT NULL,
    PRIMARY KEY (task, approver, hashes));
"""


class Approvals:
    def __init__(self, store: Store, decider: Decider, collections: Collections, gateway_key: bytes) -> None:
        self._store = store
        self._decider = decider
        self._collections = collections
        self._gateway_key = gateway_key

    def check_signer(self, user: User, request: ApprovalRequest) -> None:
        name = f"tasks/{request.task}"
        task = self._collections.resource(name) or Resource(name=name)
        (verdict,) = self._decider.explain(
            user, "sign", [task], Signing(request.post, tuple(request.preparers))
        )
        if verdict.allowed:
            return
        if user.name in request.preparers:
            raise Denied(
                "PREPARER_CANNOT_APPROVE",
                f"{user.name} prepared or corrected this note, and so cannot decide on it.",
                f"Another holder of the post {request.post} must.",
            )
        if "no-other-post-signs" not in verdict.because:
            raise Denied(
                "FORBIDDEN_BY_POLICY",
                f"The site's policy {', '.join(verdict.because)} bars {user.name} from signing.",
            )
        raise Denied(
            "WRONG_POST", f"This note is for the {request.post} to decide; {user.name} may not sign as such."
        )

    def grant(self, user: User, assertion: bytes, request: ApprovalRequest) -> bytes:
        """The packet's approval.json. Granting the same again returns the first record."""
        self.check_signer(user, request)
        hashes = dict(request.hashes)
        claims = verify_assertion(load_public_key(self._gateway_key), assertion)
        if (claims.get("task"), claims.get("hashes")) != (request.task, hashes):
            raise Denied(
                "NOT_SIGNED", "The gateway did not sign this task and these hashes for the approver."
            )
        key = (request.task, user.name, canonical_json(hashes))
        with self._store.transaction() as db:
            record: bytes | None = self._store.value(
                "SELECT record FROM approvals WHERE (task, approver, hashes) = (?, ?, ?)", *key
            )
            if record is None:
                record = canonical_json(
                    {
                        "task": request.task,
                        "approver": user.name,
                        "post": request.post,
                        "preparers": sorted(request.preparers),
                        "time": claims["time"],
                        "hashes": hashes,
                        "assertion": json.loads(assertion),
                        "gateway_key": self._gateway_key.decode(),
                    }
                )
                db.execute("INSERT INTO approvals VALUES (?, ?, ?, ?)", (*key, record))
                approval = salted(request.salt, sha256(record))
                outbox.record(db, "approval.granted", request.task, approval=approval, **claims["credential"])
        return record
