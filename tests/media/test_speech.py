import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.client import Client, Upload
from bundwall.errors import Denied, InvalidInput, OverLimit
from bundwall.v1.media_pb2 import ReadRecordingRequest
from bundwall_services.inference.runners import sound
from bundwall_services.inference.runners.sound import SAMPLE_RATE, read_sound
from bundwall_services.inference.runners.transcriber import Transcriber
from tests.console.web import signed_in
from tests.media.recordings import recording, spoken

TIMES = np.arange(3 * SAMPLE_RATE) / SAMPLE_RATE
TONE = 0.5 * np.sin(2 * np.pi * 440 * TIMES)
NOISE = np.random.default_rng(0).normal(0, 0.2, len(TIMES))
FORMATS = {
    "wav": ("wav", "pcm_s24le", 44100, "stereo", {}),
    "flac": ("flac", "flac", 48000, "mono", {}),
    "ogg": ("ogg", "libopus", 48000, "mono", {}),
    "mp3": ("mp3", "libmp3lame", 22050, "stereo", {}),
    "m4a": ("mp4", "aac", 44100, "mono", {}),
    "browser": ("webm", "libopus", 48000, "mono", {"live": "1"}),
}


def saved_as(name, samples):
    *kind, options = FORMATS[name]
    return recording(samples, *kind, **options)


@pytest.fixture(scope="module")
def transcriber(whisper):
    return Transcriber(whisper)


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_keeps_its_length_and_pitch(name):
    samples = read_sound(saved_as(name, TONE))
    seconds = len(samples) / SAMPLE_RATE
    assert seconds == pytest.approx(3, abs=0.1)
    assert np.abs(np.fft.rfft(samples)).argmax() / seconds == pytest.approx(440, abs=1)


@pytest.mark.parametrize("content", [b"", b"Drain the low points.", b"%PDF-1.7\n" * 99])
def test_what_is_not_sound_is_refused(content):
    with pytest.raises(InvalidInput, match="known format"):
        read_sound(content)


def test_a_playlist_does_not_open_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.wav").write_bytes(recording(TONE))
    with pytest.raises(InvalidInput, match="known format"):
        read_sound(b"ffconcat version 1.0\nfile other.wav\n")


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.sampled_from(sorted(FORMATS)), st.integers(0, 600), st.binary(max_size=8))
def test_a_damaged_file_is_read_or_refused(name, at, damage):
    content = saved_as(name, TONE[:4000])
    try:
        assert np.isfinite(read_sound(content[:at] + damage + content[at + 8 :])).all()
    except (InvalidInput, OverLimit) as error:
        assert error.remedy


@pytest.mark.parametrize("name", ["flac", "browser"])
def test_a_long_recording_is_refused_whether_or_not_it_states_its_length(name, monkeypatch):
    monkeypatch.setattr(sound, "LONGEST_MINUTES", 2 / 60)
    with pytest.raises(OverLimit, match="longer than"):
        read_sound(saved_as(name, TONE))


@pytest.mark.parametrize("samples", [0 * TONE, TONE[:1], TONE, NOISE, NOISE * np.sin(12 * TIMES) ** 2])
def test_silence_and_noise_give_no_words_even_with_a_hint(transcriber, samples):
    with pytest.raises(InvalidInput) as refusal:
        transcriber.transcribe(recording(samples), "PSV-2041 is leaking", "en")
    assert refusal.value.reason == "NO_SPEECH"


def test_a_hint_spells_a_tag_in_a_faint_recording(transcriber):
    audio = recording(spoken("The relief valve P S V twenty forty one is leaking.") / 100)
    assert "PSV-2041" not in transcriber.transcribe(audio, "", "en")[0]
    assert "PSV-2041" in transcriber.transcribe(audio, "P-101A, PSV-2041, TK-305", "en-GB")[0]


def test_an_unknown_language_is_named(transcriber):
    with pytest.raises(InvalidInput, match="'klingon'"):
        transcriber.transcribe(recording(TONE), "", "Klingon")


@pytest.mark.usefixtures("whisper")
@pytest.mark.soak
def test_the_command_and_the_console_mark_what_they_heard(appliance, tmp_path):
    samples = spoken("Please close the main valve before you start the work.")
    (path := tmp_path / "round.webm").write_bytes(saved_as("browser", samples))
    heard = appliance.json("transcribe", path, account="engineer")
    assert "before you start" in heard["text"]
    assert heard["model_written"]
    assert heard["seconds"] == pytest.approx(len(samples) / SAMPLE_RATE, abs=0.1)

    console = signed_in(appliance, "engineer")
    assert 'action="/media/recording"' in console.get("/media").text
    long_enough = recording(samples, "wav", "pcm_f32le", 96000, "stereo")  # Over the limit on a form.
    page = console.post("/media/recording?name=round.wav&language=en", content=long_enough).text
    assert "Model-written" in page
    assert "before you start" in page

    viewer = Client(appliance.channel("viewer"))
    with pytest.raises(Denied):
        viewer.upload(viewer.media.ReadRecording, ReadRecordingRequest(), Upload("a.wav", recording(TONE)))


def test_the_hint_is_never_read_out_in_place_of_what_was_said(transcriber, monkeypatch):
    hear = transcriber._hear
    # The model does this now and then, but not on demand.
    monkeypatch.setattr(transcriber, "_hear", lambda speech, code, hint: hint or hear(speech, code, hint))
    audio = recording(spoken("Please do not start the work."))
    assert "do not start" in transcriber.transcribe(audio, "K-4701B, HV-4710, PI-4702", "en")[0]
