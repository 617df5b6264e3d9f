"""Recordings for tests and benchmarks, spoken by espeak-ng."""

import io
import subprocess

import av
import numpy as np

from bundwall_services.inference.runners.sound import SAMPLE_RATE, read_sound


def spoken(text):
    command = ["espeak-ng", "--stdout", "-v", "en-us", "-s", "145", text]
    return read_sound(subprocess.run(command, capture_output=True, check=True).stdout)


def recording(samples, container="wav", codec="pcm_s16le", rate=SAMPLE_RATE, layout="mono", **options):
    file = io.BytesIO()
    with av.open(file, "w", container, options=options) as output:
        stream = output.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.array([samples], np.float32), "flt", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()
