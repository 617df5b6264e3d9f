"""What each request passes: its key, the rate limits, policy and the wall. What it used is then recorded."""

import threading
from collections import Counter as Tally
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from prometheus_client import Counter

from bundwall.assertions import sign_assertion
from bundwall.errors import BundwallError, OverLimit
from bundwall.keys import load_private_key
from bundwall.runtime import outbox
from bundwall.runtime.calls import current_call, serving
from bundwall.runtime.node import Node
from bundwall.runtime.store import Store
from bundwall.v1.inference_pb2_grpc import InferenceStub
from bundwall.v1.models_pb2_grpc import ModelsStub
from bundwall_services.gateway.api_keys import ApiKeys, Holder
from bundwall_services.gateway.front import REFUSALS
from bundwall_services.gateway.rate_limits import RateLimit

TOKENS = Counter("bundwall_api_tokens", "Tokens of the OpenAI-compatible API.", ["kind"])
MOST_AT_ONCE = 16  # For each account, so that none can hold every thread.


class Usage:
    """All that the ledger learns of a call."""

    model = ""
    prompt_tokens = 0
    output_tokens = 0


class Door:
    def __init__(self, node: Node, store: Store, keys: ApiKeys) -> None:
        self.keys = keys
        self.inference = InferenceStub(node.channel("inference"))
        self.models = ModelsStub(node.channel("inference"))
        self._store = store
        self._access = node.access
        self._signer = load_private_key(node.credential("gateway.key"))
        self._rate = RateLimit(node.settings.api_calls_per_minute, "API calls")
        self._inside: Tally[str] = Tally()
        self._lock = threading.Lock()

    @contextmanager
    def admitted(self, authorization: str, endpoint: str) -> Iterator[Usage]:
        with _refusals_counted():
            holder = self.keys.authenticate(authorization)
            self._rate.take(holder.user)
            self._enter(holder.user)
        usage, outcome = Usage(), "INTERNAL"
        with serving(replace(current_call(), assertion=sign_assertion(self._signer, {"user": holder.user}))):
            try:
                with _refusals_counted():
                    self._access.require("model.use")
                yield usage
                outcome = "OK"
            except BundwallError as error:
                outcome = error.reason
                raise
            finally:
                with self._lock:
                    self._inside[holder.user] -= 1
                self._record(holder, endpoint, usage, outcome)

    def _enter(self, user: str) -> None:
        with self._lock:
            if self._inside[user] >= MOST_AT_ONCE:
                error = OverLimit(
                    "RATE_LIMITED", f"An account may have {MOST_AT_ONCE} calls open at once.", "Send fewer."
                )
                error.retry_seconds = 1
                raise error
            self._inside[user] += 1

    def _record(self, holder: Holder, endpoint: str, usage: Usage, outcome: str) -> None:
        TOKENS.labels("prompt").inc(usage.prompt_tokens)
        TOKENS.labels("output").inc(usage.output_tokens)
        facts = {name: str(value) for name, value in vars(usage).items()}
        with self._store.transaction() as db:
            self.keys.note_use(db, holder)
            outbox.record(db, "api.called", key=holder.key, endpoint=endpoint, outcome=outcome, **facts)


@contextmanager
def _refusals_counted() -> Iterator[None]:
    try:
        yield
    except BundwallError as refusal:
        REFUSALS.labels(refusal.reason).inc()
        raise
