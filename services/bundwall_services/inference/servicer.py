"""The gRPC face of the inference service."""

import re
import threading

from prometheus_client import Counter

from bundwall.errors import BundwallError, InvalidInput, OverLimit
from bundwall.runtime import outbox
from bundwall.runtime.access import Access
from bundwall.runtime.calls import current_call
from bundwall.runtime.paging import page_position, page_size, page_token
from bundwall.runtime.store import Store
from bundwall.v1 import inference_pb2 as pb
from bundwall.v1 import inference_pb2_grpc as rpc
from bundwall.v1 import models_pb2, models_pb2_grpc
from bundwall_services.inference.engine import Prompt
from bundwall_services.inference.registry import Registry
from bundwall_services.inference.served_model import ServedModel

TOKENS = Counter("bundwall_model_tokens", "Tokens that models read and wrote.", ["model", "direction"])
_ROLES = ("system", "user", "assistant")
_LONGEST_REQUEST = 200_000  # Bytes: more than any context holds, and quick to refuse.


class InferenceServicer(rpc.InferenceServicer):
    def __init__(self, registry: Registry, access: Access, store: Store) -> None:
        self._registry = registry
        self._access = access
        self._store = store
        for name in registry.models:  # From zero, so that the first call's tokens show as an increase.
            TOKENS.labels(name, "prompt")
            TOKENS.labels(name, "output")

    def Generate(self, request: pb.GenerateRequest, context: object) -> pb.Generation:
        self._access.require("model.use")
        prompt = _prompt(request)
        served = self._registry.for_chat()
        cancelled = threading.Event()
        current_call().on_end(cancelled.set)
        try:
            completion, manifest = served.generate(prompt, cancelled)
        except BundwallError as error:
            self._record(request.routing.task, served, error.reason.lower())
            raise
        outcome = "cancelled" if cancelled.is_set() else "truncated" if completion.truncated else "complete"
        self._record(
            request.routing.task, served, outcome, completion.prompt_tokens, completion.output_tokens
        )
        return pb.Generation(
            text=completion.text,
            prompt_tokens=completion.prompt_tokens,
            output_tokens=completion.output_tokens,
            truncated=completion.truncated,
            model=pb.ModelIdentity(
                name=manifest.name,
                revision=manifest.revision,
                hashes=manifest.hashes,
                source_hashes=manifest.source_hashes,
            ),
        )

    def _record(self, task: str, served: ServedModel, outcome: str, read: int = 0, written: int = 0) -> None:
        TOKENS.labels(served.model.name, "prompt").inc(read)
        TOKENS.labels(served.model.name, "output").inc(written)
        with self._store.transaction() as db:
            outbox.record(
                db,
                "model.used",
                task=task,
                model=served.model.name,
                revision=served.model.revision,
                outcome=outcome,
                prompt_tokens=str(read),
                output_tokens=str(written),
            )


def _prompt(request: pb.GenerateRequest) -> Prompt:
    if request.ByteSize() > _LONGEST_REQUEST:
        raise OverLimit(
            "PROMPT_TOO_LONG", f"The request is over {_LONGEST_REQUEST} bytes.", "Shorten the messages."
        )
    if not request.messages or any(message.role not in _ROLES for message in request.messages):
        raise InvalidInput("BAD_MESSAGES", f"Give one or more messages, each from {', '.join(_ROLES)}.")
    if request.max_tokens < 1:
        raise InvalidInput("BAD_MAX_TOKENS", "max_tokens must be at least 1.")
    if not re.fullmatch(r"[\w/-]{0,64}", request.routing.task, re.ASCII):  # It goes into the ledger.
        raise InvalidInput("BAD_TASK", "task is not a task's id.")
    messages = [{"role": message.role, "content": message.content} for message in request.messages]
    return Prompt(messages, request.max_tokens, request.json_schema)


class ModelsServicer(models_pb2_grpc.ModelsServicer):
    def __init__(self, registry: Registry, access: Access) -> None:
        self._registry = registry
        self._access = access

    def ListModels(
        self, request: models_pb2.ListModelsRequest, context: object
    ) -> models_pb2.ListModelsResponse:
        self._access.require("appliance.use")
        models = list(self._registry.models.values())
        start = page_position(request.page_token)
        end = start + page_size(request.page_size)
        return models_pb2.ListModelsResponse(
            models=[_status(served) for served in models[start:end]],
            next_page_token=page_token(end) if end < len(models) else "",
        )


def _status(served: ServedModel) -> models_pb2.ModelStatus:
    model = served.model
    status = models_pb2.ModelStatus(
        name=model.name,
        loaded=served.loaded,
        revision=model.revision,
        licence=model.licence,
        context_tokens=model.context_tokens,
    )
    try:
        manifest = served.check()
    except BundwallError as error:
        status.problem = str(error)
    else:
        status.healthy = True
        status.size_bytes = manifest.size_bytes
        status.hashes.update(manifest.hashes)
    return status
