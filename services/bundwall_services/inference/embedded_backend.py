"""The models in the models folder, which the embedded engine runs."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from prometheus_client import Gauge

from bundwall.errors import Corrupt
from bundwall.models.manifest import Manifest, check_installed, known_models, model_folder, read_manifest
from bundwall.models.model import Model
from bundwall_services.inference.embedded_engine import EmbeddedEngine

DAMAGED = Gauge("bundwall_models_damaged", "Models that were found damaged, and not touched since.")
_TRUSTED_SECONDS = 3600  # A failing disk changes a file without changing its times.


@dataclass(frozen=True)
class _Verdict:
    stamp: object
    until: float
    result: Manifest | Corrupt


class EmbeddedBackend:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known = lru_cache(1)(lambda stamp: known_models(folder))
        self._verdicts: dict[str, _Verdict] = {}
        self._engines: dict[str, EmbeddedEngine] = {}
        self._hashing: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._damaged: dict[Path, object] = {}  # The stamp that each folder had then.
        DAMAGED.set_function(lambda: sum(_stamp(at) == stamp for at, stamp in list(self._damaged.items())))

    def models(self) -> Sequence[Model]:
        return [model for model in self._known(_stamp(self._folder)) if model.engine == "embedded"]

    def check(self, model: Model, *, thorough: bool) -> Manifest:
        """Files are hashed again only when they have been touched, or after an hour."""
        try:
            if manifest := self._remembered(model):
                return manifest
            if not thorough:
                return read_manifest(self._folder, model)
            with self._hashing[model.name]:
                return self._remembered(model) or self._hash(model)
        except Corrupt:
            folder = model_folder(self._folder, model)
            self._damaged[folder] = _stamp(folder)
            raise

    def load(self, model: Model) -> EmbeddedEngine:
        self._engines[model.name] = EmbeddedEngine(model_folder(self._folder, model), model)
        return self._engines[model.name]

    def _remembered(self, model: Model) -> Manifest | None:
        verdict = self._verdicts.get(model.name)
        if not verdict or verdict.until < time.monotonic():
            return None
        if verdict.stamp != _stamp(model_folder(self._folder, model)):
            return None
        if isinstance(verdict.result, Corrupt):
            raise copy(verdict.result)
        return verdict.result

    def _hash(self, model: Model) -> Manifest:
        stamp, until = _stamp(model_folder(self._folder, model)), time.monotonic() + _TRUSTED_SECONDS
        if (engine := self._engines.get(model.name)) and self._verdicts[model.name].stamp != stamp:
            engine.outdated = True
        try:
            manifest = check_installed(self._folder, model)
        except Corrupt as error:
            self._verdicts[model.name] = _Verdict(stamp, until, copy(error))
            raise
        self._verdicts[model.name] = _Verdict(stamp, until, manifest)
        return manifest


def _stamp(folder: Path) -> object:
    """Changes with any write to what the folder holds: unlike mtime, ctime cannot be set back."""
    with suppress(OSError), os.scandir(folder) as entries:
        return frozenset((each.path, each.inode(), each.stat().st_ctime_ns) for each in entries)
    return None
