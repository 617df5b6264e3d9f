"""The models that vLLM serves: the installed GPU profile's, and that of a second box behind the relay."""

import json
import os
import re
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from prometheus_client import REGISTRY
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.parser import text_string_to_metric_families

from bundwall import peers
from bundwall.errors import BundwallError, Corrupt, Unavailable
from bundwall.gpu.places import MODEL_VARIABLE, vllm_socket
from bundwall.gpu.profiles import PROFILES
from bundwall.gpu.weights import model_in
from bundwall.models.manifest import Manifest, read_manifest
from bundwall.models.model import Model
from bundwall.runtime.metrics import side_by_side
from bundwall.runtime.node import Node
from bundwall_services.inference.vllm_engine import VllmEngine
from bundwall_services.inference.vllm_http import VllmServer

METRICS = (
    *("vllm:num_requests_running", "vllm:num_requests_waiting", "vllm:kv_cache_usage_perc"),
    *("vllm:num_preemptions", "vllm:prefix_cache_queries", "vllm:prefix_cache_hits"),
    *("vllm:time_to_first_token_seconds", "vllm:inter_token_latency_seconds"),
    *("vllm:spec_decode_num_draft_tokens", "vllm:spec_decode_num_accepted_tokens"),
)
_LOOK_SECONDS = 5
_UNKNOWN = Model("", "", "", "", ("chat", "code"), 0, 0, 0, {}, 0, engine="vllm", concurrency=32)


class Watched:
    """A server as it was at the last look, so that no call waits to find out that it is down."""

    def __init__(self, label: str, server: VllmServer, manifest: Manifest | None = None) -> None:
        """Without a manifest, the server's word is taken for which model it has."""
        self.label = label
        self.server = server
        self.model = (manifest and manifest.added) or replace(_UNKNOWN, name=f"vllm@{label}")
        self.fault = server.failure("has not answered yet").message
        self.families: list[Metric] = []
        self._manifest = manifest

    @property
    def manifest(self) -> Manifest:
        unknown = {"repository": "", "revision": "", "licence": "", "source_hashes": {}, "hashes": {}}
        return self._manifest or Manifest.model_validate(
            {"name": self.model.name, "size_bytes": 0, **unknown}
        )

    def look(self) -> None:
        families: list[Metric] = []
        try:
            self.server.fetch("/health", _LOOK_SECONDS)
            if not self._manifest:
                self.model = self._ask_for_model()
            self.fault = ""
            with suppress(BundwallError, ValueError):
                text = self.server.fetch("/metrics", _LOOK_SECONDS).decode()
                families = [each for each in text_string_to_metric_families(text) if each.name in METRICS]
        except BundwallError as error:
            self.fault = error.message
        self.families = families

    def look_forever(self) -> None:
        while True:
            self.look()
            time.sleep(_LOOK_SECONDS)

    def _ask_for_model(self) -> Model:
        with suppress(ValueError, LookupError, TypeError):
            served = json.loads(self.server.fetch("/v1/models", _LOOK_SECONDS))["data"][0]
            if re.fullmatch(r"[\w./-]{1,100}", served["id"], re.ASCII):  # It goes into the ledger.
                name, context_tokens = f"{served['id']}@{self.label}", int(served["max_model_len"])
                model = replace(_UNKNOWN, name=name, context_tokens=context_tokens)
                return _with_what_profiles_know(model, served["id"])
        raise self.server.failure("does not name its model and context as vLLM does")


def _with_what_profiles_know(model: Model, served: str) -> Model:
    for profile in PROFILES.values():
        if served in (profile.repository, profile.repository.partition("/")[2]):
            return replace(model, capabilities=profile.capabilities, parameters=profile.parameters)
    return model


class VllmBackend:
    def __init__(self, watched: Sequence[Watched]) -> None:
        self._watched = watched

    def models(self) -> Sequence[Model]:
        return [each.model for each in self._watched]

    def check(self, model: Model, *, thorough: bool) -> Manifest:
        """The local model's files were hashed as its server started."""
        watched = self._serving(model)
        if fault := watched.fault:
            raise Unavailable("ENGINE_UNAVAILABLE", fault, watched.server.remedy)
        return watched.manifest

    def load(self, model: Model) -> VllmEngine:
        return VllmEngine(self._serving(model).server, model)

    def collect(self) -> Iterator[Metric]:
        up = GaugeMetricFamily("bundwall_vllm_up", "1 if the vLLM server is healthy.", labels=["server"])
        for each in self._watched:
            up.add_metric([each.label], not each.fault)
        yield from (up, *side_by_side("server", {each.label: each.families for each in self._watched}))

    def _serving(self, model: Model) -> Watched:
        for each in self._watched:
            if each.model.name == model.name:
                return each
        raise Unavailable("ENGINE_UNAVAILABLE", f"vLLM no longer serves {model.name}.", "Try again.")


def vllm_backend(node: Node) -> VllmBackend:
    watched = []
    if folder := os.environ.get(MODEL_VARIABLE):
        remedy = "It takes minutes to start. See `bundwall doctor` and `journalctl --unit bundwall-vllm`."
        server, manifest = VllmServer(vllm_socket(node.sockets), "on this machine", remedy), None
        with suppress(Corrupt):  # vLLM then does not start, and the other models must go on.
            manifest = read_manifest(Path(folder).parent, model_in(Path(folder)))
        watched.append(Watched("local", server, manifest))
    if socket := peers.socket_for("vllm"):
        remedy = "Check that it runs. The relay's log says if the connection or its certificate failed."
        watched.append(Watched("peer", VllmServer(socket, "on the named peer", remedy)))
    for each in watched:
        threading.Thread(target=each.look_forever, daemon=True).start()
    backend = VllmBackend(watched)
    REGISTRY.register(backend)
    return backend
