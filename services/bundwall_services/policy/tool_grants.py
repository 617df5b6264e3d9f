"""The check on every tool call, and the single-use grants that come of it."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from prometheus_client import Counter
from pydantic import ValidationError

from bundwall.errors import BundwallError, Denied, InvalidInput, NotFound
from bundwall.records import canonical_json, sha256
from bundwall.runtime import outbox
from bundwall.runtime.store import Store
from bundwall.v1 import tool_grants_pb2, tool_grants_pb2_grpc
from bundwall.v1.policy_pb2 import Resource
from bundwall.v1.tool_grants_pb2 import ToolUse
from bundwall_services.policy.collections import Collections
from bundwall_services.policy.gate import Gate
from bundwall_services.policy.tools import JOBS, OUTSIDE_WORKSPACE, TOOLS, Arguments, needed_action

GRANT_SECONDS = 60
CALLS = Counter("bundwall_tool_calls", "Tool calls, used or refused for a reason.", ["tool", "result"])


@dataclass(frozen=True)
class _Grant:
    job: str
    binding: str
    expires: float


class ToolGrantsServicer(tool_grants_pb2_grpc.ToolGrantsServicer):
    """Grants are kept in memory alone, so a restart voids them."""

    def __init__(
        self, gate: Gate, collections: Collections, store: Store, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._gate = gate
        self._collections = collections
        self._store = store
        self._clock = clock
        self._grants: dict[str, _Grant] = {}
        self._changing = threading.Lock()

    def GrantTool(self, request: ToolUse, context: object) -> tool_grants_pb2.ToolGrant:
        with self._recording_refusal(request):
            self._check_rights(
                _checked_arguments(request), request.task, needed_action(request.job, request.tool)
            )
            grant = _Grant(request.job, self._binding(request), self._clock() + GRANT_SECONDS)
        token = secrets.token_urlsafe(32)
        with self._changing:
            self._grants = {key: old for key, old in self._grants.items() if old.expires > self._clock()}
            self._grants[token] = grant
        return tool_grants_pb2.ToolGrant(grant=token)

    def RedeemGrant(
        self, request: tool_grants_pb2.RedeemGrantRequest, context: object
    ) -> tool_grants_pb2.RedeemGrantResponse:
        use = request.use
        with self._changing:
            grant = self._grants.pop(request.grant, None)  # Even an attempt that fails spends it.
        with self._recording_refusal(use):
            if grant is None or grant.expires <= self._clock():
                raise Denied("NO_GRANT", "The grant has been used, has expired, or was never issued.")
            if grant.binding != self._binding(use):
                raise Denied("GRANT_MISMATCH", "The grant is for another user, task, tool or arguments.")
        use_id = secrets.token_hex(8)
        with self._store.transaction() as db:
            outbox.record(db, "tool.used", use.task, job=grant.job, tool=use.tool, use=use_id)
        CALLS.labels(use.tool, "used").inc()
        return tool_grants_pb2.RedeemGrantResponse(use_id=use_id)

    def _binding(self, use: ToolUse) -> str:
        return sha256(canonical_json([self._gate.user().name, use.task, use.tool, sha256(use.arguments)]))

    def _check_rights(self, arguments: Arguments, task: str, action: str) -> None:
        if not self._gate.authorize(action, [Resource()])[0]:  # Which also asks about the wall.
            raise Denied(
                "NOT_PERMITTED",
                f"Using this tool needs the permission {action}, which this account lacks.",
                "Use another account with --as, or ask an administrator.",
            )
        names = [*arguments.resources(), *([f"tasks/{task}"] if task else [])]
        placed = list(filter(None, map(self._collections.resource, names)))
        if len(placed) < len(names) or (placed and not all(self._gate.authorize("read", placed))):
            raise NotFound("NO_SUCH_RESOURCE", "The call names a task, document or table that is not there.")

    @contextmanager
    def _recording_refusal(self, use: ToolUse) -> Iterator[None]:
        try:
            yield
        except BundwallError as error:
            # A name that is not in the tables may be a model's or a document's text.
            job, tool = use.job if use.job in JOBS else "", use.tool if use.tool in TOOLS else ""
            task = use.task if self._collections.resource(f"tasks/{use.task}") else ""
            with self._store.transaction() as db:
                outbox.record(db, "tool.refused", task, job=job, tool=tool, reason=error.reason)
            CALLS.labels(tool, error.reason).inc()
            raise


def _checked_arguments(use: ToolUse) -> Arguments:
    if use.tool not in TOOLS:
        raise InvalidInput("UNKNOWN_TOOL", f"There is no tool {use.tool[:40]!r}.")
    if use.tool not in JOBS.get(use.job, ()):
        raise Denied("TOOL_NOT_ALLOWED", f"The {use.job[:40]} job may not use the tool {use.tool}.")
    try:
        return TOOLS[use.tool].model_validate_json(use.arguments)
    except ValidationError as error:
        faults = error.errors()
    for fault in faults:
        if fault["type"] == OUTSIDE_WORKSPACE:
            raise Denied(
                "PATH_OUTSIDE_WORKSPACE",
                f"{fault['input'][:80]!r} is not a path inside the workspace.",
                "Give a relative path, with / between its parts and no . or .. among them.",
            )
    where = ".".join(map(str, faults[0]["loc"]))[:80] or "its arguments"
    raise InvalidInput("BAD_TOOL_ARGUMENTS", f"The tool {use.tool} cannot take {where}: {faults[0]['msg']}.")
