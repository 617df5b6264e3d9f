"""A sound file's samples."""

import io
from collections.abc import Iterator

import av
import numpy as np
from numpy.typing import NDArray

from bundwall.errors import InvalidInput, OverLimit

SAMPLE_RATE = 16_000
LONGEST_MINUTES = 30
# FFmpeg also reads playlists, which would make it open other files.
_OPTIONS = {"format_whitelist": "wav,flac,ogg,mp3,matroska,mov,aac"}


def read_sound(content: bytes) -> NDArray[np.float32]:
    """In one channel, at SAMPLE_RATE."""
    pieces, count = [np.zeros(0, np.float32)], 0
    try:
        for frame in _frames(content):
            count += frame.samples
            _check_length(count / SAMPLE_RATE)
            pieces.append(frame.to_ndarray()[0])
    except (av.FFmpegError, IndexError, ValueError):
        raise InvalidInput(
            "UNREADABLE_SOUND",
            "The file is damaged, or is not a recording in a known format.",
            "Give WAV, FLAC, OGG, MP3, M4A or WebM.",
        ) from None
    return np.nan_to_num(np.concatenate(pieces), copy=False, posinf=0, neginf=0)


def _frames(content: bytes) -> Iterator[av.AudioFrame]:
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE, frame_size=SAMPLE_RATE)
    with av.open(io.BytesIO(content), "r", container_options=_OPTIONS, metadata_errors="ignore") as container:
        _check_length((container.duration or 0) / av.time_base)  # A browser's recording states none.
        for frame in container.decode(audio=0):
            yield from resampler.resample(frame)
    yield from resampler.resample(None)


def _check_length(seconds: float) -> None:
    if seconds > LONGEST_MINUTES * 60:
        raise OverLimit(
            "SOUND_TOO_LONG", f"The recording is longer than {LONGEST_MINUTES} minutes.", "Split it."
        )
