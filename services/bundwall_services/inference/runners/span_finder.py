"""Finds the words of a passage that answer a question."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bundwall_services.inference.runners.text_encoder import Row, TextEncoder, load_tokenizer

_QUESTION_TOKENS = 96
_ANSWER_TOKENS = 40
# The length that such models are trained on. A longer passage is read in overlapping windows.
_WINDOW_TOKENS = 384
_OVERLAP_TOKENS = 96

_Span = tuple[int, int, float]  # Start, end and margin.
_NOTHING_TO_READ = (0, 0, -100.0)


class _Token(NamedTuple):
    id: int
    start: int
    end: int


class SpanFinder:
    def __init__(self, folder: Path) -> None:
        self._encoder = TextEncoder(folder, _QUESTION_TOKENS)
        self._passage_tokenizer = load_tokenizer(folder)

    def find(self, query: str, passages: Sequence[str]) -> list[_Span]:
        # The question with an empty passage. A passage's tokens go in before its last token.
        frame = self._encoder.row(query.strip(), "")
        room = min(_WINDOW_TOKENS, self._encoder.max_tokens) - len(frame.ids)
        windows = [
            (number, window)
            for number, passage in enumerate(passages)
            for window in _windows(self._tokens(passage), room)
        ]
        rows = [
            Row(
                [*frame.ids[:-1], *(token.id for token in window), frame.ids[-1]],
                frame.types + frame.types[-1:] * len(window),
            )
            for _, window in windows
        ]
        spans = [_NOTHING_TO_READ] * len(passages)
        for (number, window), logits in zip(windows, self._encoder.run(rows), strict=True):
            span = _best_span(window, logits[len(frame.ids) - 1 :] - logits[0])
            spans[number] = max(spans[number], span, key=lambda candidate: candidate[2])
        return spans

    def _tokens(self, passage: str) -> list[_Token]:
        # A line break would be a token of its own, which the model rarely saw in training.
        encoding = self._passage_tokenizer.encode(re.sub(r"\s", " ", passage), add_special_tokens=False)
        tokens = (_Token(token, *place) for token, place in zip(encoding.ids, encoding.offsets, strict=True))
        return [token for token in tokens if passage[token.start : token.end].strip()]


def _windows(tokens: list[_Token], room: int) -> Iterator[list[_Token]]:
    overlap = min(_OVERLAP_TOKENS, room // 2)
    if tokens:
        for start in range(0, max(1, len(tokens) - overlap), room - overlap):
            yield tokens[start : start + room]


def _best_span(window: list[_Token], logits: NDArray[np.float32]) -> _Span:
    starts, ends = logits[: len(window)].T
    allowed = np.tri(len(window), k=_ANSWER_TOKENS - 1, dtype=bool) & ~np.tri(len(window), k=-1, dtype=bool)
    margins = np.where(allowed, starts[:, None] + ends, -np.inf)
    first, last = divmod(int(margins.argmax()), len(window))
    return window[first].start, window[last].end, float(margins[first, last])
