"""Guided procedures: one screen, made for a phone or a tablet."""

from datetime import UTC, datetime, timedelta

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from bundwall.encrypting import encrypt, recipient
from bundwall.runtime.transfer import join
from bundwall.v1 import guides_pb2 as pb
from bundwall.v1.guides_pb2_grpc import GuidesStub
from bundwall.v1.tasks_pb2 import DownloadFileRequest
from bundwall.v1.tasks_pb2_grpc import TasksStub
from bundwall_services.gateway.console.uploads import receive_file
from bundwall_services.gateway.console.visit import LONG_SECONDS, PAGE_SIZE, Field, Visitor, attachment, done

router = APIRouter(prefix="/guides")
_PICTURE_TYPES = {b"\xff": "image/jpeg", b"\x89": "image/png", b"R": "image/webp"}


@router.get("")
def guides(visit: Visitor, after: str = "") -> Response:
    listed = visit.api(GuidesStub).ListGuides(pb.ListGuidesRequest(page_size=PAGE_SIZE, page_token=after))
    return visit.page("guides.html", listed=listed)


@router.post("")
def start(visit: Visitor, situation: Field = "", collection: Field = "") -> Response:
    guide = visit.api(GuidesStub).StartGuide(pb.StartGuideRequest(situation=situation, collection=collection))
    return done(go=f"/guides/{guide.id}")


@router.post("/recording")
async def speak(visit: Visitor, name: str, guide: str = "", collection: str = "") -> Response:
    chunks = await receive_file(visit, name, "appliance.use")
    requests = (pb.GuideFile(guide=guide, collection=collection, chunk=chunk) for chunk in chunks)
    heard = await run_in_threadpool(visit.api(GuidesStub).SpeakToGuide, requests, timeout=LONG_SECONDS)
    return done(go=f"/guides/{heard.id}")


@router.post("/photograph")
async def attach(visit: Visitor, name: str, guide: str) -> Response:
    chunks = await receive_file(visit, name, "appliance.use")
    requests = (pb.GuideFile(guide=guide, chunk=chunk) for chunk in chunks)
    await run_in_threadpool(visit.api(GuidesStub).AttachToGuide, requests, timeout=LONG_SECONDS)
    return done("The photograph is attached.", go=f"/guides/{guide}")


@router.get("/packets/{task_id}")
def encrypted_packet(visit: Visitor, task_id: str, key: str) -> Response:
    to = recipient(key)
    _, packet = join(visit.api(TasksStub).DownloadFile(DownloadFileRequest(task=task_id, name="packet.zip")))
    return attachment(f"handover-{task_id}.zip.age", encrypt(packet, to))


@router.get("/{guide_id}")
def one_screen(visit: Visitor, guide_id: str) -> Response:
    guide = visit.api(GuidesStub).GetGuide(pb.GetGuideRequest(guide=guide_id))
    now = datetime.now(UTC)  # A tablet's own clock may be wrong.
    elapsed = now - datetime.fromisoformat(guide.current_since) if guide.current else timedelta()
    return visit.page("guide.html", guide=guide, elapsed=int(elapsed.total_seconds()))


@router.post("/{guide_id}/steps/{step}")
def take_step(visit: Visitor, guide_id: str, step: int, answer: str, why: Field = "") -> Response:
    visit.api(GuidesStub).TakeStep(pb.TakeStepRequest(guide=guide_id, step=step, answer=answer, why=why))
    return done(go=f"/guides/{guide_id}")


@router.post("/{guide_id}/choices/{choice}")
def choose(visit: Visitor, guide_id: str, choice: int) -> Response:
    visit.api(GuidesStub).ChooseProcedure(pb.ChooseProcedureRequest(guide=guide_id, choice=choice))
    return done(go=f"/guides/{guide_id}")


@router.post("/{guide_id}/tell")
def tell(visit: Visitor, guide_id: str, text: Field = "") -> Response:
    visit.api(GuidesStub).TellGuide(pb.GuideWords(guide=guide_id, text=text))
    return done(go=f"/guides/{guide_id}")


@router.post("/{guide_id}/ask")
def ask(visit: Visitor, guide_id: str, text: Field = "") -> Response:
    visit.api(GuidesStub).AskInGuide(pb.GuideWords(guide=guide_id, text=text), timeout=LONG_SECONDS)
    return done()


@router.post("/{guide_id}/handover")
def hand_over(visit: Visitor, guide_id: str, to: Field = "", lesson: Field = "") -> Response:
    request = pb.HandOverGuideRequest(guide=guide_id, recipient=to, lesson=lesson)
    return done(go=f"/tasks/{visit.api(GuidesStub).HandOverGuide(request).id}")


@router.get("/{guide_id}/photographs/{digest}")
def photograph(visit: Visitor, guide_id: str, digest: str) -> Response:
    request = pb.GetGuidePhotographRequest(guide=guide_id, sha256=digest)
    _, content = join(visit.api(GuidesStub).GetGuidePhotograph(request))
    return Response(content, media_type=_PICTURE_TYPES[content[:1]])
