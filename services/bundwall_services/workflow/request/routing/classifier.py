"""A linear classifier over a request's embedding and cues, fitted to examples.toml at first use."""

import threading
import tomllib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple, cast

from bundwall.errors import BundwallError
from bundwall.v1.inference_pb2 import EmbedRequest, ModelIdentity, Routing
from bundwall.v1.inference_pb2_grpc import InferenceStub
from bundwall_services.workflow.request.routing.cues import CUES, cues
from bundwall_services.workflow.request.state import KINDS, Medium

if TYPE_CHECKING:
    import numpy as np

    Matrix = np.ndarray[tuple[int, ...], np.dtype[np.float32]]

_SURE = 0.6  # Below this chance, the person is asked.
_EMBEDDING_WEIGHT, _DECAY, _ROUNDS = 2.0, 1e-3, 300
_OFFERED = 3
_SECONDS = 120


class Example(NamedTuple):
    label: str  # A kind, or one of its sorts, as in "other/chart".
    media: list[Medium]
    text: str


class Route(NamedTuple):
    kind: str  # Empty if the person must be asked.
    likeliest: list[str]
    model: ModelIdentity | None


@cache
def examples() -> list[Example]:
    table = tomllib.loads(files(__package__).joinpath("examples.toml").read_text(encoding="utf-8"))
    lines = (
        (label, line.rpartition(">")) for label, text in table.items() for line in text.strip().splitlines()
    )
    return [
        Example(label, cast(list[Medium], media.split()), text.strip()) for label, (media, _, text) in lines
    ]


class Classifier:
    def __init__(self, inference: InferenceStub) -> None:
        self._inference = inference
        self._weights: dict[str, Matrix] = {}  # By embedder.
        self._fitting = threading.Lock()

    def route(self, text: str, media: Sequence[Medium], task: str = "") -> Route:
        features, model = self.features([Example("", list(media), text)], task)
        name = f"{model.name} {model.revision}" if model else ""
        with self._fitting:
            if name not in self._weights:
                self._weights[name] = fit(self.features(examples())[0], examples())
        return Route(*decide(features[0], self._weights[name]), model)

    def features(self, requests: Sequence[Example], task: str = "") -> tuple["Matrix", ModelIdentity | None]:
        """With no embedder installed, the cues stand alone."""
        import numpy as np

        found = np.array([[*cues(each.text, each.media), 1] for each in requests], np.float32)
        asked = EmbedRequest(texts=[each.text for each in requests], queries=True, routing=Routing(task=task))
        try:
            embedded = self._inference.Embed(asked, timeout=_SECONDS)
        except BundwallError as error:
            if error.reason != "NO_MODEL_FITS":
                raise
            return found, None
        vectors = np.frombuffer(embedded.vectors, "<f4").reshape(len(requests), -1)
        return np.hstack([found, _EMBEDDING_WEIGHT * vectors]), embedded.model


def fit(features: "Matrix", known: Sequence[Example]) -> "Matrix":
    """Softmax regression, by gradient descent with momentum, held near what the cues are said to be worth."""
    import numpy as np

    truth = np.array([[each.label == label for label in _labels()] for each in known], np.float32)
    said = np.zeros((features.shape[1], truth.shape[1]), np.float32)
    said[: len(CUES)] = [
        [cue.worth * label.startswith(cue.label or "-") for label in _labels()] for cue in CUES
    ]
    weights, speed = said.copy(), np.zeros_like(said)
    for _ in range(_ROUNDS):
        slope = features.T @ (_softmax(features @ weights) - truth) / len(known) + _DECAY * (weights - said)
        speed = 0.9 * speed - slope
        weights += speed
    return weights


def decide(features: "Matrix", weights: "Matrix") -> tuple[str, list[str]]:
    """The kind, if it is sure enough, and the likeliest few."""
    chances: Counter[str] = Counter()
    for label, chance in zip(_labels(), _softmax(features @ weights), strict=True):
        chances[label.partition("/")[0]] += chance
    likeliest = sorted(KINDS, key=lambda kind: -chances[kind])[:_OFFERED]
    return likeliest[0] if chances[likeliest[0]] >= _SURE else "", likeliest


@cache
def _labels() -> list[str]:
    return sorted({each.label for each in examples()})


def _softmax(scores: "Matrix") -> "Matrix":
    import numpy as np

    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return cast("Matrix", odds / odds.sum(-1, keepdims=True))
