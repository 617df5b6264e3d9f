"""What every call to a model goes through: permission, routing, a check of its files, a turn, a record."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from prometheus_client import Counter

from bundwall.errors import BundwallError, InvalidInput
from bundwall.models.manifest import Manifest
from bundwall.runtime import outbox
from bundwall.runtime.access import Access
from bundwall.runtime.calls import call_ended, current_call
from bundwall.runtime.store import Store
from bundwall.v1.inference_pb2 import ModelIdentity, Routing
from bundwall_services.inference.admission import Admission
from bundwall_services.inference.engine import Engine
from bundwall_services.inference.registry import Registry
from bundwall_services.inference.router import Choice, Router
from bundwall_services.inference.worker import Worker

TOKENS = Counter("bundwall_model_tokens", "Tokens that models read and wrote.", ["model", "direction"])
CALLS = Counter("bundwall_model_calls", "Calls to models.", ["capability", "outcome"])
_SEARCHING = ("embedding", "reranking", "reading")


@dataclass
class Use:
    """One call's hold on a model. Whoever holds it fills in the counts."""

    choice: Choice
    cancelled: threading.Event
    manifest: Manifest
    engine: Engine
    prompt_tokens: int = 0
    output_tokens: int = 0
    truncated: bool = False

    @property
    def identity(self) -> ModelIdentity:
        fields = self.manifest.model_dump(include={"name", "revision", "hashes", "source_hashes"})
        return ModelIdentity(**fields, reason=self.choice.reason)

    def run(self, method: str, *arguments: object) -> Any:
        """Work other than generation, which only the embedded engine does."""
        assert isinstance(self.engine, Worker)
        return self.engine.call(method, *arguments, cancelled=self.cancelled)


class Dispatch:
    def __init__(
        self, registry: Registry, router: Router, admission: Admission, access: Access, store: Store
    ) -> None:
        self._registry = registry
        self._router = router
        self._admission = admission
        self._access = access
        self._store = store
        for model in registry.models():  # From zero, so that the first call's tokens show as an increase.
            TOKENS.labels(model.name, "prompt")
            TOKENS.labels(model.name, "output")

    @contextmanager
    def use(self, capability: str, routing: Routing, *, brief: bool = False) -> Iterator[Use]:
        call = current_call()
        if call.caller == "gateway":  # Another service has asked policy about the work that this is part of.
            self._access.require("model.use")
        if not re.fullmatch(r"[\w/-]{0,64}", routing.task, re.ASCII):  # It goes into the ledger.
            raise InvalidInput("BAD_TASK", "task is not a task's id.")
        cancelled = call_ended()
        choice, use, outcome = None, None, "cancelled"
        try:
            choice = self._router.choose(capability, routing.model, quickest=routing.quickest)
            manifest = self._registry.check(choice.model, thorough=True)
            self._router.keep_to(capability, choice)
            turn = self._admission.turn(
                choice.model, cancelled, background=routing.background, brief=brief, user=call.user
            )
            with turn as engine:
                use = Use(choice, cancelled, manifest, engine)
                yield use
            if not cancelled.is_set():
                outcome = "truncated" if use.truncated else "complete"
        except BundwallError as error:
            outcome = error.reason.lower()
            raise
        finally:
            CALLS.labels(capability, outcome).inc()
            if choice:
                self._record(capability, routing.task, choice, outcome, use)

    def _record(self, capability: str, task: str, choice: Choice, outcome: str, use: Use | None) -> None:
        read, written = (use.prompt_tokens, use.output_tokens) if use else (0, 0)
        TOKENS.labels(choice.model.name, "prompt").inc(read)
        TOKENS.labels(choice.model.name, "output").inc(written)
        if capability in _SEARCHING and not task and current_call().caller != "gateway":
            return  # A search must not wait for the disk.
        with self._store.transaction() as db:
            outbox.record(
                db,
                "model.used",
                task=task,
                capability=capability,
                model=choice.model.name,
                revision=choice.model.revision,
                reason=choice.reason,
                outcome=outcome,
                prompt_tokens=str(read),
                output_tokens=str(written),
            )
