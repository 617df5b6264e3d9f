"""bundwall transcribe, bundwall describe"""

from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.v1.media_pb2 import ReadPictureRequest, ReadRecordingRequest


def transcribe(
    file: Annotated[Path, typer.Argument(help="A WAV, FLAC, OGG, MP3, M4A or WebM recording.")],
    hint: Annotated[str, typer.Option(help="Words to expect, such as equipment tags.")] = "",
    language: Annotated[str, typer.Option(help="A code such as en. Detected if left out.")] = "",
    as_json: terminal.Json = False,
) -> None:
    """Write down what is said in a recording. Nothing is stored."""
    client = terminal.client()
    with terminal.working(f"Listening to {file.name}"):
        heard = client.upload(
            client.media.ReadRecording, ReadRecordingRequest(hint=hint, language=language), file
        )
    if as_json:
        terminal.print_json({**_marked(heard.text, heard.model.name), "seconds": round(heard.seconds, 2)})
    else:
        terminal.say(heard.text)
        _caution(heard.model.name, "Check each tag and figure against the recording.")


def describe(
    image: Annotated[Path, typer.Argument(help="A JPEG, PNG, WebP, TIFF or BMP picture.")],
    question: Annotated[str, typer.Argument(help="What to ask about it.", show_default=False)] = "",
    as_json: terminal.Json = False,
) -> None:
    """Describe a photograph or figure, or answer a question about it. Nothing is stored."""
    client = terminal.client()
    with terminal.working(f"Looking at {image.name}"):
        seen = client.upload(client.media.ReadPicture, ReadPictureRequest(question=question), image)
    if as_json:
        terminal.print_json({**_marked(seen.text, seen.model.name), "truncated": seen.truncated})
    else:
        terminal.say(f"{seen.text} [cut short]" if seen.truncated else seen.text)
        _caution(seen.model.name, "It can be wrong, and is no finding: look at the picture yourself.")


def _marked(text: str, model: str) -> dict[str, object]:
    return {"text": text, "model_written": True, "model": model}


def _caution(model: str, advice: str) -> None:
    terminal.say(f"\nModel-written, by {model}. {advice}", "dim")
