"""The models that the service offers, and which of them answers a call."""

import time
from pathlib import Path

from bundwall.models.catalogue import CHAT_MODEL, DEFAULT_MODELS
from bundwall_services.inference.served_model import ServedModel

IDLE_SECONDS = 600
_SWEEP_SECONDS = 30


class Registry:
    def __init__(self, folder: Path) -> None:
        self.models = {model.name: ServedModel(folder, model) for model in DEFAULT_MODELS}

    def for_chat(self) -> ServedModel:
        return self.models[CHAT_MODEL.name]

    def unload_idle_forever(self) -> None:
        while True:
            time.sleep(_SWEEP_SECONDS)
            for model in self.models.values():
                model.unload_if_idle(IDLE_SECONDS)
