"""Writes about pictures, with SmolVLM. OpenVINO GenAI has no pipeline for it."""

import itertools
import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tokenizers.decoders import DecodeStream

from bundwall.errors import InvalidInput
from bundwall.models.openvino_runtime import import_openvino
from bundwall_services.inference.engine import Completion, Prompt
from bundwall_services.inference.runners.picture import read_picture
from bundwall_services.inference.runners.text_encoder import load_tokenizer

_TILES_ACROSS = 2  # The publisher's 4 costs over three times as much.
_TOKENS_A_STEP = 128  # Of the prompt. Between steps, a cancellation is noticed.
_BORDER, _END = "<fake_token_around_image>", "<end_of_utterance>"


@dataclass
class _Input:
    ids: list[int] = field(default_factory=list)
    tiles: dict[int, Image.Image] = field(default_factory=dict)  # By the position of the first token.


class VisionModel:
    def __init__(self, folder: Path) -> None:
        core, options = import_openvino().Core(), {"ENABLE_CPU_PINNING": False}
        self._seer = core.compile_model(
            folder / "seer.xml", "CPU", options | {"INFERENCE_PRECISION_HINT": "f32"}
        )
        self._writer = core.compile_model(folder / "writer.xml", "CPU", options)
        self._tokenizer = load_tokenizer(folder)
        self._vocabulary = self._tokenizer.get_vocab()
        self._side: int = self._seer.input().shape[1]
        _, self._tile_tokens, self._width = self._seer.output().shape

    def count_tokens(self, prompt: Prompt) -> int:
        return len(self._encode(prompt).ids)

    def generate(self, prompt: Prompt) -> Iterator[Completion]:
        if prompt.json_schema:
            raise InvalidInput(
                "BAD_SCHEMA", "The embedded vision model cannot be bound to a schema.", "Ask for plain text."
            )
        given, request = self._encode(prompt), self._writer.create_infer_request()
        read = len(given.ids)
        logits = yield from self._read(request, given)
        random, text = np.random.default_rng(prompt.seed % 2**32), DecodeStream(skip_special_tokens=True)
        for written in range(1, prompt.max_tokens + 1):
            # Adding Gumbel noise before taking the largest is sampling from the softmax.
            token = int(np.argmax(logits + prompt.temperature * random.gumbel(size=len(logits))))
            if token == self._vocabulary[_END]:
                yield Completion("", read, written)
                return
            piece = text.step(self._tokenizer, token) or ""
            piece = piece.lstrip() if written == 1 and not prompt.opening else piece
            yield Completion(piece, read, written, truncated=written == prompt.max_tokens)
            logits = _step(request, [token], np.zeros((1, self._width), np.float32), read + written - 1)

    def _read(self, request: Any, given: _Input) -> Generator[Completion, None, NDArray[np.float32]]:
        seen = np.zeros((len(given.ids), self._width), np.float32)
        for start, tile in given.tiles.items():
            seen[start : start + self._tile_tokens] = self._seer(np.asarray(tile, np.float32)[None])[0][0]
            yield Completion()
        for start in range(0, len(given.ids), _TOKENS_A_STEP):
            part = slice(start, start + _TOKENS_A_STEP)
            logits = _step(request, given.ids[part], seen[part], start)
            yield Completion()
        return logits

    def _encode(self, prompt: Prompt) -> _Input:
        """The publisher's chat template, in which no user's text can become a control token."""
        given = _Input(self._controls("<|im_start|>"))
        for message in prompt.messages:
            speaker = f"{message.role.capitalize()}:"
            given.ids += self._words(speaker if message.images else f"{speaker} {message.content}")
            for content in message.images:
                self._add_picture(given, read_picture(content, self._side * _TILES_ACROSS))
            given.ids += self._words(message.content if message.images else "")
            given.ids += self._controls(_END) + self._words("\n")
        given.ids += self._words(f"Assistant: {prompt.opening}".rstrip())
        return given

    def _add_picture(self, given: _Input, picture: Image.Image) -> None:
        """If it is larger than a tile, its tiles row by row. Then the whole of it, as one tile."""
        side = self._side
        columns, rows = (math.ceil(length / side) for length in picture.size)
        if columns * rows > 1:
            grid = picture.resize((columns * side, rows * side), Image.Resampling.LANCZOS)
            for row, column in itertools.product(range(rows), range(columns)):
                tile = grid.crop((column * side, row * side, (column + 1) * side, (row + 1) * side))
                self._add_tile(given, f"<row_{row + 1}_col_{column + 1}>", tile)
                if column == columns - 1:
                    given.ids += self._words("\n\n" if row == rows - 1 else "\n")
        self._add_tile(given, "<global-img>", picture.resize((side, side), Image.Resampling.LANCZOS))
        given.ids += self._controls(_BORDER)

    def _add_tile(self, given: _Input, label: str, tile: Image.Image) -> None:
        given.ids += self._controls(_BORDER, label)
        given.tiles[len(given.ids)] = tile
        given.ids += self._controls("<image>") * self._tile_tokens

    def _words(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _controls(self, *tokens: str) -> list[int]:
        return [self._vocabulary[token] for token in tokens]


def _step(request: Any, ids: list[int], seen: NDArray[np.float32], start: int) -> NDArray[np.float32]:
    """The next token's logits. The request remembers the `start` tokens before these."""
    end = start + len(ids)
    inputs = {
        "input_ids": np.array([ids]),
        "seen": seen[None],
        "position_ids": np.arange(start, end)[None],
        "attention_mask": np.ones((1, end), np.int64),
        "beam_idx": np.zeros(1, np.int32),
    }
    return np.array(request.infer(inputs, share_outputs=True)[0][0, -1])
