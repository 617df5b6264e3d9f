"""Speech to text, with Whisper."""

import itertools
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.vad import get_speech_timestamps
from numpy.typing import NDArray

from bundwall.errors import InvalidInput
from bundwall_services.inference.runners.sound import SAMPLE_RATE, read_sound

UNCLEAR = "[unclear]"
_LONGEST_HINT = 1000  # The model reads about 220 tokens of it.
_MOST_THREADS = 8
# Whisper's own signs of a guess and of a loop.
_LEAST_LOG_PROBABILITY = -1.0
_MOST_COMPRESSION = 2.4


class Transcriber:
    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # The voice detector imports ONNX Runtime.
        threads = min(len(os.sched_getaffinity(0)), _MOST_THREADS)
        self._model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=threads)

    def transcribe(self, audio: bytes, hint: str, language: str) -> tuple[str, float]:
        code = self._language_code(language)
        samples = read_sound(audio)
        samples /= np.abs(samples).max(initial=1e-4)  # A faint voice would pass for silence.
        # Given silence or noise, Whisper makes up words. So it hears only what a detector takes for a voice.
        voiced = [samples[each["start"] : each["end"]] for each in get_speech_timestamps(samples)]
        if not voiced:
            raise _no_speech("No speech was heard in the recording.")
        speech, hint = np.concatenate(voiced), hint[:_LONGEST_HINT].replace("<|", " ").strip()
        text = self._hear(speech, code, hint)
        if _recites(text, hint):
            text = self._hear(speech, code, "")
        if text in ("", UNCLEAR):
            raise _no_speech("No words could be made out in the recording.")
        return text, len(samples) / SAMPLE_RATE

    def _hear(self, speech: NDArray[np.float32], language: str | None, hint: str) -> str:
        segments, _ = self._model.transcribe(
            speech,
            language=language,
            hotwords=hint or None,
            temperature=0,
            no_speech_threshold=None,  # It would drop a stretch without a trace.
            condition_on_previous_text=False,  # So one mistake cannot spread.
        )
        parts = [each.text if _credible(each) else f" {UNCLEAR}" for each in segments]
        return "".join(part for part, _ in itertools.groupby(parts)).strip()

    def _language_code(self, language: str) -> str | None:
        code = language.strip().lower().replace("_", "-").partition("-")[0]  # Browsers say "en-GB".
        if code and code not in self._model.supported_languages:
            raise InvalidInput(
                "BAD_LANGUAGE",
                f"The model knows no language with the code {code[:20]!r}.",
                "Give a code such as en or hi, or none to detect the language.",
            )
        return code or None


def _recites(text: str, hint: str) -> bool:
    """Where it makes out little, Whisper may read out the hint instead, with full confidence."""
    heard, hinted = (set(re.findall(r"\w[\w-]*", each.casefold())) for each in (text, hint))
    return len(heard) > 1 and heard <= hinted


def _credible(segment: Any) -> bool:
    return bool(
        segment.avg_logprob >= _LEAST_LOG_PROBABILITY and segment.compression_ratio <= _MOST_COMPRESSION
    )


def _no_speech(message: str) -> InvalidInput:
    return InvalidInput("NO_SPEECH", message, "Record again, closer to the microphone and away from noise.")
