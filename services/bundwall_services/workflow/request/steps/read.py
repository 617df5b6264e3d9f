"""Reading a stored document, an attached file, a scan, a recording or a photograph."""

from pathlib import PurePosixPath

from bundwall.errors import InvalidInput
from bundwall.v1.documents_pb2 import DocumentRequest
from bundwall.v1.inference_pb2 import (
    ChatMessage,
    GenerateRequest,
    Generation,
    Routing,
    TranscribeRequest,
    Transcript,
)
from bundwall.v1.intake_pb2 import Document, ReadRequest
from bundwall.v1.outlines_pb2 import Outline
from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.request.planning.plan import TOOLS
from bundwall_services.workflow.request.state import CAVEATS, Attachment
from bundwall_services.workflow.request.steps.work import OUTLINE, Work
from bundwall_services.workflow.tools.reading import Reading, plain_document

_MOST_TOKENS = 200


def read(work: Work) -> str:
    step = work.step
    outline = work.call(
        "ocr" if step.tool == "ocr" else "read", lambda: _outline(work), {"document": step.input}
    )
    work.keep(f"{OUTLINE}{work.place}", outline.SerializeToString())
    reading = Reading(outline, step.by_model)
    gaps = list(reading.gaps())
    if not outline.clauses:
        raise InvalidInput(
            "NO_TEXT",
            " ".join([f"Nothing could be read in {reading.name}.", *(gap.text for gap in gaps[:3])]),
            "If it is a photograph, ask to have it described.",
        )
    for gap in gaps:
        work.find(CAVEATS, gap)
    return f"{reading.name}: {counted(len(outline.pages), 'page')}"


def outline_of_file(work: Work, path: str) -> Outline:
    seconds = TOOLS[work.step.tool].seconds
    document = _parsed(work, path, seconds)
    work.keep_pages(document)
    outline: Outline = work.services.outlines.OutlineFile(document, timeout=seconds)
    return outline


def _outline(work: Work) -> Outline:
    folder, _, name = work.step.input.partition("/")
    if folder != "documents":
        return outline_of_file(work, work.step.input)
    request = DocumentRequest(name=name)
    outline: Outline = work.services.outlines.OutlineDocument(request, timeout=TOOLS["read"].seconds)
    return outline


def _parsed(work: Work, path: str, seconds: int) -> Document:
    name, content, task = PurePosixPath(path).name, work.content(path), work.task
    inference, routing = work.services.answerer.inference, Routing(task=task.header.id)
    written: Generation | Transcript
    if work.step.tool == "describe":
        message = ChatMessage(role="user", content=task.data.words, images=[content])
        request = GenerateRequest(messages=[message], max_tokens=_MOST_TOKENS, routing=routing)
        purpose, written = "description", inference.Generate(request, timeout=seconds)
        if written.truncated:
            work.warn(f"The description of {name} was cut short at {_MOST_TOKENS} tokens.")
    elif Attachment(name=name).medium == "sound":
        heard = TranscribeRequest(audio=content, routing=routing)
        purpose, written = "transcript", inference.Transcribe(heard, timeout=seconds)
    else:
        document: Document = work.services.intake.Read(
            ReadRequest(name=name, content=content), timeout=seconds
        )
        return document
    task.note_model(purpose, written.model)
    work.step.by_model = True
    return plain_document(name, written.text.strip(), task.header.files[path])
