"""Who must sign a task's work, and the approval that binds one such person to its hashes."""

import json
from typing import Any

from bundwall.assertions import verify_assertion
from bundwall.errors import Denied
from bundwall.keys import load_public_key
from bundwall.proof.kinds import INSPECTION
from bundwall.records import canonical_json, salted, sha256
from bundwall.runtime import outbox
from bundwall.runtime.store import Store
from bundwall.v1.policy_pb2 import ApprovalRequest, Resource
from bundwall.v1.users_pb2 import User
from bundwall_services.policy.collections import Collections
from bundwall_services.policy.decisions import Decider, Signing, Verdict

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

    def choose_signer(self, user: User, request: ApprovalRequest) -> str:
        """A named post is never waived. A requester who may not confirm is replaced by any post."""
        if request.signer == "requester" and not self._verdict(user, "confirm", request).allowed:
            return "any_post"
        if request.signer == "any_post" and self._verdict(user, "release", request).allowed:
            return "nobody"
        return request.signer

    def check_signer(self, user: User, request: ApprovalRequest) -> str:
        """The post in which the user signs. Empty for a requester's own confirmation."""
        if request.signer == "requester":
            self._check_requester(user, request)
            return ""
        any_post = request.signer == "any_post"
        posts = (sorted(user.posts) or [""]) if any_post else [request.post]
        for post in posts:
            if (verdict := self._verdict(user, "sign", request, post)).allowed:
                return post
        work = "note" if request.kind == INSPECTION else "work"
        if user.name in request.preparers:
            raise Denied(
                "PREPARER_CANNOT_APPROVE",
                f"{user.name} prepared or corrected this {work}, and so cannot decide on it.",
                f"Another holder of {'an approving post' if any_post else f'the post {request.post}'} must.",
            )
        if "no-other-post-signs" not in verdict.because:
            raise _barred(user, verdict)
        holder = "holder of an approving post" if any_post else request.post
        raise Denied(
            "WRONG_POST", f"This {work} is for the {holder} to decide; {user.name} may not sign as such."
        )

    def _check_requester(self, user: User, request: ApprovalRequest) -> None:
        verdict = self._verdict(user, "confirm", request)
        if "only-code-and-handovers-are-self-confirmed" in verdict.because:
            raise Denied("NOT_THE_REQUESTER", "Only the person who asked for this work can confirm it.")
        if not verdict.allowed:
            raise _barred(user, verdict)

    def _verdict(self, user: User, action: str, request: ApprovalRequest, post: str = "") -> Verdict:
        name = f"tasks/{request.task}"
        task = self._collections.resource(name) or Resource(name=name)
        signing = Signing(post, tuple(request.preparers))
        if request.kind != INSPECTION:
            formats = {each.rpartition(".")[2].lower() for each in request.hashes if "/" not in each}
            signing = signing._replace(kind=request.kind, formats=tuple(sorted(formats)))
        return self._decider.explain(user, action, [task], signing)[0]

    def granted(self, assertion: bytes, request: ApprovalRequest) -> bytes | None:
        """The record of an approval that was made already, whatever has become of the approver since."""
        claims = self._signed_claims(assertion, request)
        return self._record(request.task, claims["user"], canonical_json(dict(request.hashes)))

    def _record(self, *key: object) -> bytes | None:
        query = "SELECT record FROM approvals WHERE (task, approver, hashes) = (?, ?, ?)"
        record: bytes | None = self._store.value(query, *key)
        return record

    def _signed_claims(self, assertion: bytes, request: ApprovalRequest) -> dict[str, Any]:
        claims = verify_assertion(load_public_key(self._gateway_key), assertion)
        if (claims.get("task"), claims.get("hashes")) != (request.task, dict(request.hashes)):
            raise Denied(
                "NOT_SIGNED", "The gateway did not sign this task and these hashes for the approver."
            )
        return claims

    def grant(self, user: User, assertion: bytes, request: ApprovalRequest) -> bytes:
        """The packet's approval.json."""
        post = self.check_signer(user, request)
        hashes, claims = dict(request.hashes), self._signed_claims(assertion, request)
        key = (request.task, user.name, canonical_json(hashes))
        with self._store.transaction() as db:
            if (record := self._record(*key)) is None:
                record = canonical_json(
                    {
                        "task": request.task,
                        "approver": user.name,
                        "kind": request.kind,
                        "signer": request.signer,
                        "post": post,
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


def _barred(user: User, verdict: Verdict) -> Denied:
    policy = " ".join(["policy", ", ".join(verdict.because)]).strip()
    return Denied("FORBIDDEN_BY_POLICY", f"The site's {policy} bars {user.name} from signing.")
