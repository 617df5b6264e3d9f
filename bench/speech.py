"""Transcription through the public API: its speed, and its errors on a synthetic voice."""

import difflib
import re
import tempfile
import time

import numpy as np

from bundwall.client import Client, Upload
from bundwall.home import models_folder
from bundwall.models.install import ensure_model
from bundwall.models.media_models import WHISPER_BASE
from bundwall.v1.media_pb2 import ReadRecordingRequest
from tests.driver import Appliance
from tests.media.recordings import recording, spoken

# Each tag, and how a person says it.
TAGS = {
    "PSV-2041": "P S V twenty forty one",
    "P-101A": "P one oh one A",
    "TK-305": "T K three oh five",
    "E-214": "E two fourteen",
    "FT-1087": "F T ten eighty seven",
}
ROUND = (
    "This is the morning round of the crude unit. The relief valve PSV-2041 is leaking at the outlet flange. "
    "Pump P-101A is running hot and the seal has started to drip. There is water standing inside the wall "
    "around TK-305 after the rain last night. The lagging on exchanger E-214 is damaged near the north end. "
    "The reading from FT-1087 does not agree with the control room. Please raise a work order for each of "
    "these before the end of the shift, and tell the night supervisor what is still open."
)


def words(text: str) -> list[str]:
    return re.findall(r"[\w-]+", text.lower())


def word_errors(heard: str) -> float:
    changes = difflib.SequenceMatcher(None, words(ROUND), words(heard), autojunk=False).get_opcodes()
    return sum(max(b - a, d - c) for kind, a, b, c, d in changes if kind != "equal") / len(words(ROUND))


def measure(client: Client, title: str, samples: np.ndarray, hint: str) -> None:
    file = Upload("round.webm", recording(samples, "webm", "libopus", 48000))
    started = time.perf_counter()
    heard = client.upload(client.media.ReadRecording, ReadRecordingRequest(hint=hint), file)
    speed = heard.seconds / (time.perf_counter() - started)
    print(
        f"{heard.model.name}, {heard.seconds:.0f} s, {title}: {speed:.1f}x real time (target 3x), "
        f"{word_errors(heard.text):.0%} of words wrong, {sum(tag in heard.text for tag in TAGS)} of "
        f"{len(TAGS)} tags exact"
    )


def main() -> None:
    ensure_model(models_folder(), WHISPER_BASE, print)
    voice = spoken(re.sub("|".join(TAGS), lambda tag: TAGS[tag[0]], ROUND))
    noisy = voice + np.random.default_rng(0).normal(0, voice.std() / 10 ** (15 / 20), len(voice))
    with tempfile.TemporaryDirectory() as scratch:
        appliance = Appliance(scratch)
        try:
            appliance.run("up")
            client, hint = Client(appliance.channel()), ", ".join(sorted(TAGS))
            measure(client, "no hint, with the model's loading", voice, "")
            measure(client, "tags as the hint", voice, hint)
            measure(client, "the same in noise at 15 dB", noisy, hint)
        finally:
            appliance.run("down")


if __name__ == "__main__":
    main()
