"""One model in service: checked and loaded at first use, one call at a time, unloaded when idle."""

import logging
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from bundwall.errors import Unavailable
from bundwall.models.catalogue import Model
from bundwall.models.manifest import Manifest, check_installed, model_folder
from bundwall.runtime.metrics import QUEUE
from bundwall_services.inference.embedded_engine import EmbeddedEngine
from bundwall_services.inference.engine import Completion, Engine, Prompt

log = logging.getLogger(__name__)
QUEUED = QUEUE.labels("inference")
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class _Loaded:
    engine: Engine
    manifest: Manifest


class ServedModel:
    def __init__(self, models: Path, model: Model) -> None:
        self.model = model
        self._models = models
        self._turn = threading.Lock()
        self._loaded: _Loaded | None = None
        self._last_used = time.monotonic()

    @property
    def loaded(self) -> bool:
        loaded = self._loaded
        return loaded is not None and loaded.engine.alive

    def check(self) -> Manifest:
        return check_installed(self._models, self.model)

    def generate(self, prompt: Prompt, cancelled: threading.Event) -> tuple[Completion, Manifest]:
        with QUEUED.track_inprogress():
            while not self._turn.acquire(timeout=_POLL_SECONDS):
                if cancelled.is_set():
                    raise Unavailable("CANCELLED", "The call was cancelled.")
        try:
            loaded = self._load()
            return loaded.engine.generate(prompt, cancelled), loaded.manifest
        finally:
            self._last_used = time.monotonic()
            self._turn.release()

    def unload_if_idle(self, seconds: float) -> None:
        with self._turn:
            if time.monotonic() - self._last_used >= seconds:
                self._unload()

    def _load(self) -> _Loaded:
        if self._loaded is None or not self._loaded.engine.alive:
            self._unload()
            manifest = self.check()
            log.info("loading %s", self.model.name)
            engine = EmbeddedEngine(model_folder(self._models, self.model), self.model.context_tokens)
            self._loaded = _Loaded(engine, manifest)
        return self._loaded

    def _unload(self) -> None:
        if self._loaded:
            self._loaded.engine.close()
            self._loaded = None
            log.info("unloaded %s", self.model.name)
