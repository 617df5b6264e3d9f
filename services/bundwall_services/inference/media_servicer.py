"""The public calls that put a recording or a picture into words."""

from collections.abc import Iterator
from itertools import chain
from typing import TypeVar

from prometheus_client import Counter

from bundwall.runtime import transfer
from bundwall.settings import Settings
from bundwall.v1 import media_pb2 as pb
from bundwall.v1 import media_pb2_grpc as rpc
from bundwall.v1.inference_pb2 import ChatMessage, GenerateRequest, TranscribeRequest, Transcript
from bundwall_services.inference.servicer import InferenceServicer

Request = TypeVar("Request", pb.ReadRecordingRequest, pb.ReadPictureRequest)
SPEECH_SECONDS = Counter("bundwall_transcribed_seconds", "Length of the recordings that were transcribed.")
_DESCRIBE = "Describe this image briefly."
_MOST_TOKENS = 200


class MediaServicer(rpc.MediaServicer):
    def __init__(self, inference: InferenceServicer, limits: Settings) -> None:
        self._inference = inference
        self._limits = limits

    def ReadRecording(self, requests: Iterator[pb.ReadRecordingRequest], context: object) -> Transcript:
        first = next(requests, pb.ReadRecordingRequest())
        request = TranscribeRequest(
            audio=self._file(first, requests), hint=first.hint, language=first.language
        )
        transcript = self._inference.Transcribe(request, context)
        SPEECH_SECONDS.inc(transcript.seconds)
        return transcript

    def ReadPicture(self, requests: Iterator[pb.ReadPictureRequest], context: object) -> pb.PictureReading:
        first = next(requests, pb.ReadPictureRequest())
        question = first.question.strip() or _DESCRIBE
        message = ChatMessage(role="user", content=question, images=[self._file(first, requests)])
        reply = self._inference.Generate(
            GenerateRequest(messages=[message], max_tokens=_MOST_TOKENS), context
        )
        return pb.PictureReading(text=reply.text.strip(), truncated=reply.truncated, model=reply.model)

    def _file(self, first: Request, rest: Iterator[Request]) -> bytes:
        return transfer.join((request.chunk for request in chain([first], rest)), self._limits)[1]
