"""Recordings and pictures, put into words."""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from bundwall.v1.media_pb2 import ReadPictureRequest, ReadRecordingRequest
from bundwall.v1.media_pb2_grpc import MediaStub
from bundwall_services.gateway.console.uploads import receive_file
from bundwall_services.gateway.console.visit import LONG_SECONDS, Visitor

router = APIRouter(prefix="/media")


@router.get("")
def media(visit: Visitor, kind: str = "") -> Response:
    visit.require("model.use")
    return visit.page("media.html", pictures=kind == "picture", limits=visit.site.settings)


@router.post("/recording")
async def transcribe(visit: Visitor, name: str, hint: str = "", language: str = "") -> Response:
    chunks = await receive_file(visit, name, "model.use")
    requests = (ReadRecordingRequest(chunk=chunk, hint=hint, language=language) for chunk in chunks)
    heard = await run_in_threadpool(visit.api(MediaStub).ReadRecording, requests, timeout=LONG_SECONDS)
    return visit.part("parts/model_written.html", written=heard, truncated=False)


@router.post("/picture")
async def describe(visit: Visitor, name: str, question: str = "") -> Response:
    chunks = await receive_file(visit, name, "model.use")
    requests = (ReadPictureRequest(chunk=chunk, question=question) for chunk in chunks)
    seen = await run_in_threadpool(visit.api(MediaStub).ReadPicture, requests, timeout=LONG_SECONDS)
    return visit.part("parts/model_written.html", written=seen, truncated=seen.truncated)
