"""The Guides RPCs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from time import monotonic

from bundwall.errors import BundwallError, InvalidInput, NotFound, OverLimit, TimedOut, Unavailable
from bundwall.runtime.access import SHARED_COLLECTION
from bundwall.runtime.calls import current_call, serving
from bundwall.runtime.node import Node
from bundwall.runtime.paging import page_position, page_size, page_token
from bundwall.runtime.transfer import join, split
from bundwall.settings import MEGABYTE
from bundwall.v1 import guides_pb2 as pb
from bundwall.v1 import guides_pb2_grpc
from bundwall.v1.artifact_pb2 import GetFileRequest, PutFileRequest
from bundwall.v1.artifact_pb2_grpc import FilesStub
from bundwall.v1.inference_pb2 import TranscribeRequest
from bundwall.v1.tasks_pb2 import Task
from bundwall.v1.transfer_pb2 import Chunk
from bundwall_services.workflow.answers import Answerer
from bundwall_services.workflow.guide.guides import LONGEST_TEXT, START, Guides, checked
from bundwall_services.workflow.guide.handover import open_handover
from bundwall_services.workflow.guide.progress import log, take_step
from bundwall_services.workflow.guide.records import holder
from bundwall_services.workflow.guide.shelf import TAG
from bundwall_services.workflow.tasks.desk import Desk
from bundwall_services.workflow.tasks.records import NEWEST

_PHOTOGRAPH = re.compile(rb"\xff\xd8\xff|\x89PNG\r\n|RIFF.{4}WEBP", re.S)
_MOST_PHOTOGRAPHS, _LARGEST_PHOTOGRAPH = 20, 20 * MEGABYTE
_SPEECH_SECONDS, _CHAT_SECONDS = 120, 60
_HINTED = 40


class GuidesServicer(guides_pb2_grpc.GuidesServicer):
    def __init__(self, node: Node, guides: Guides, desk: Desk) -> None:
        self._guides = guides
        self._records = guides.records
        self._desk = desk
        self._settings = node.settings
        self._files = FilesStub(node.channel("artifact"))
        self._answerer = Answerer.over(node.channel("retrieval"), node.channel("inference"))

    def StartGuide(self, request: pb.StartGuideRequest, context: object) -> pb.Guide:
        return self._guides.shown(
            self._guides.start(request.situation, request.collection, request.request_id)
        )

    def GetGuide(self, request: pb.GetGuideRequest, context: object) -> pb.Guide:
        return self._guides.shown(self._records.find(request.guide))

    def ListGuides(self, request: pb.ListGuidesRequest, context: object) -> pb.ListGuidesResponse:
        size = page_size(request.page_size)
        found = self._records.page(page_position(request.page_token, NEWEST), size)
        for _, guide in found:
            del guide.steps[:], guide.entries[:]
        token = page_token(found[-1][0]) if len(found) == size else ""
        return pb.ListGuidesResponse(guides=[guide for _, guide in found], next_page_token=token)

    def ChooseProcedure(self, request: pb.ChooseProcedureRequest, context: object) -> pb.Guide:
        return self._guides.shown(self._guides.choose(self._records.find(request.guide), request.choice))

    def TakeStep(self, request: pb.TakeStepRequest, context: object) -> pb.Guide:
        why = checked(request.why, "reason", needed=False)
        with self._records.changing(self._records.find(request.guide)) as stored:
            take_step(stored.guide, request.step, request.answer, why)
        return self._guides.shown(stored)

    def TellGuide(self, request: pb.GuideWords, context: object) -> pb.Guide:
        return self._guides.shown(self._guides.tell(self._records.find(request.guide), request.text))

    def SpeakToGuide(self, requests: Iterator[pb.GuideFile], context: object) -> pb.Guide:
        first, _, audio = self._received(requests)
        found = self._records.find(first.guide) if first.guide else None
        if found and found.guide.steps:
            tags = [tag for step in found.guide.steps for tag in TAG.findall(step.text)]
        else:
            tags = self._guides.shelf.site_tags()
        request = TranscribeRequest(audio=audio, hint=", ".join(list(dict.fromkeys(tags))[:_HINTED]))
        try:
            heard = self._answerer.inference.Transcribe(request, timeout=_SPEECH_SECONDS)
        except BundwallError as error:
            raise type(error)(
                error.reason, error.message, f"{error.remedy} You can type it instead."
            ) from None
        if len(heard.text) > LONGEST_TEXT:
            raise OverLimit("SOUND_TOO_LONG", "That is too much at once.", "Speak for two minutes at most.")
        if found:
            return self._guides.shown(self._guides.tell(found, heard.text, heard.model.name))
        return self._guides.shown(self._guides.start(heard.text, first.collection, heard_by=heard.model.name))

    def AskInGuide(self, request: pb.GuideWords, context: object) -> pb.Guide:
        found, question = self._records.find(request.guide), checked(request.text, "question")
        try:
            with serving(replace(current_call(), deadline=monotonic() + _CHAT_SECONDS)):
                answer = self._answer(found.guide, question)
        except (Unavailable, TimedOut):
            raise Unavailable(
                "NO_CHAT",
                "Chat is not available: search or its models do not answer.",
                "The steps still work.",
            ) from None
        with self._records.changing(found) as stored:
            log(stored.guide, "question", text=question, answer=answer)
        return self._guides.shown(stored)

    def AttachToGuide(self, requests: Iterator[pb.GuideFile], context: object) -> pb.Guide:
        first, name, content = self._received(requests)
        found = self._records.find(first.guide)
        if not _PHOTOGRAPH.match(content):
            raise InvalidInput("UNREADABLE_PICTURE", f"{name} is not a JPEG, PNG or WebP photograph.")
        count = sum(entry.kind == "photograph" for entry in found.guide.entries)
        if count >= _MOST_PHOTOGRAPHS or len(content) > _LARGEST_PHOTOGRAPH:
            raise OverLimit(
                "PICTURE_TOO_LARGE",
                f"A guide keeps {_MOST_PHOTOGRAPHS} photographs, of {_LARGEST_PHOTOGRAPH // MEGABYTE} MB.",
            )
        kept = self._files.Put(PutFileRequest(holder=holder(found.guide), content=content))
        with self._records.changing(found) as stored:
            log(stored.guide, "photograph", text=name, sha256=kept.sha256)
        return self._guides.shown(stored)

    def GetGuidePhotograph(self, request: pb.GetGuidePhotographRequest, context: object) -> Iterator[Chunk]:
        guide = self._records.find(request.guide).guide
        names = {entry.sha256: entry.text for entry in guide.entries if entry.kind == "photograph"}
        if request.sha256 not in names:
            raise NotFound("NO_SUCH_FILE", "The guide has no such photograph.")
        kept = self._files.Get(GetFileRequest(holder=holder(guide).name, sha256=request.sha256))
        return split(names[request.sha256], kept.content)

    def HandOverGuide(self, request: pb.HandOverGuideRequest, context: object) -> Task:
        if earlier := self._desk.started_by(request.request_id):
            return self._desk.describe(earlier)
        recipient = checked(request.recipient, "recipient", needed=False)
        lesson = checked(request.lesson, "lesson", needed=False)
        with self._records.changing(self._records.find(request.guide)) as stored:
            log(stored.guide, "handover", text=recipient, why=lesson)
        task_id = open_handover(
            self._desk, self._guides.shown(stored), stored.salt, request.request_id, START
        )
        return self._desk.describe(task_id)

    def _answer(self, guide: pb.Guide, question: str) -> list[pb.GuideQuote]:
        """Only from what all of the guide's readers may read."""
        collection, document = guide.procedure.collection or SHARED_COLLECTION, guide.procedure.document_id
        step = guide.steps[guide.current - 1].text.partition(".")[0] if guide.current else ""
        setting = step if re.search(r"(?i)\b(?:it|this|that)\b", question) and step else guide.situation
        in_context = f"{setting[:200].replace('?', '.')}. {question}"
        for text, documents in [(question, [document])] * bool(document) + [(in_context, [])]:
            with suppress(NotFound):  # The procedure has been removed.
                answer = self._answerer.answer(text, documents, collection)
                if cited := [each for each in answer.sentences if each.status != "superseded"]:
                    return [pb.GuideQuote(text=each.evidence.quote, citation=each.evidence) for each in cited]
        return []

    def _received(self, requests: Iterator[pb.GuideFile]) -> tuple[pb.GuideFile, str, bytes]:
        first = next(requests, pb.GuideFile())
        return first, *join((each.chunk for each in chain([first], requests)), self._settings)
