"""Questions about P&IDs: the attached ones, which are read and not kept, or else the stored ones."""

from collections.abc import Iterable, Sequence
from functools import partial

from bundwall.errors import NotFound
from bundwall.pages import letters
from bundwall.v1.drawings_pb2 import DrawingDoubt, DrawnItem
from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.deliverables import Claim, Column, Table
from bundwall_services.workflow.drawings.answers import listed
from bundwall_services.workflow.drawings.comparison import compare
from bundwall_services.workflow.drawings.isolation import isolate
from bundwall_services.workflow.drawings.kept import Kept
from bundwall_services.workflow.drawings.lists import lists
from bundwall_services.workflow.drawings.narrative import narrative
from bundwall_services.workflow.drawings.plant import Plant, Subject
from bundwall_services.workflow.drawings.shelf import Shelf
from bundwall_services.workflow.drawings.tracing import trace
from bundwall_services.workflow.drawings.wording import tags_named
from bundwall_services.workflow.request.state import open_collections
from bundwall_services.workflow.request.steps.work import Work

_HINT = "Give it as it is printed. `bundwall pid list` shows the stored drawings."


def trace_tags(work: Work) -> str:
    plant, told = Plant(_shelf(work)), []
    for subject in _subjects(work, plant):
        found = trace(plant, subject)
        for way, items in (("upstream", found.upstream), ("downstream", found.downstream)):
            if way in work.step.input:
                told.append(
                    _set_out(work, subject, f"{way.capitalize()} of {subject.name}, nearest first", items)
                )
        if found.unknown_direction:
            _set_out(work, subject, "Joined, but the direction of flow is not known", found.unknown_direction)
        _unsettled(work, found.open_ends, found.doubts)
    return " ".join(told)


def isolate_tags(work: Work) -> str:
    plant, told = Plant(_shelf(work)), []
    for subject in _subjects(work, plant):
        draft = isolate(plant, subject)
        told.append(draft.summary)
        work.find(subject.name, Claim(text=draft.summary, kind="calculated"))
        for heading, items in {
            "Block valves to close": draft.valves,
            "Valves that do not isolate": draft.not_isolating,
            "Bypasses outside the boundary": draft.bypasses,
            "Also inside the boundary": draft.equipment,
        }.items():
            if items:
                _set_out(work, subject, heading, items)
        _unsettled(work, draft.open_ends, draft.doubts)
    return " ".join(told)


def list_symbols(work: Work) -> str:
    drawings = _drawings(work, shelf := _shelf(work))
    for drawing in drawings:
        for sheet in drawing.sheets:
            work.find(drawing.about.name, Claim(text=" ".join(narrative(sheet)), kind="calculated"))
            for caution in (*shelf.status_cautions(sheet), *sheet.sheet.warnings):
                work.warn(f"{sheet.name}: {caution}")
        for name, headings, rows in lists(drawing):
            if rows:
                claim = Claim(text=f"{name}: {len(rows)} listed.", kind="calculated")
                work.find(drawing.about.name, claim).table = _table(name, headings, rows)
    return next(narrative(drawings[0].sheets[0]))


def compare_drawings(work: Work) -> str:
    *older, newer = _drawings(work, shelf := _shelf(work))
    compared = compare(shelf, older[-1] if older and work.task.data.attachments else None, newer)
    was, now = compared.older.sheets[0].name, compared.newer.sheets[0].name
    told = f"From {was} to {now}: {counted(len(compared.changes), 'change')}."
    for text in (told, *(change.text for change in compared.changes)):
        work.find("Changes", Claim(text=text, kind="calculated"))
    for caution in compared.cautions:
        work.warn(caution)
    return told


def _shelf(work: Work) -> Shelf:
    library, request = work.services.drawings, work.task.data
    if not request.attachments:
        stored = work.call("search", library.shelf, {"query": request.text}).drawings
        return Shelf([each for each in stored if each.about.collection in open_collections(work.task)])
    reads = {
        each.path: partial(library.read, each.name, work.content(each.path), "")
        for each in request.attachments
    }
    return Shelf([work.call("read", read, {"document": path})[0] for path, read in reads.items()])


def _subjects(work: Work, plant: Plant) -> list[Subject]:
    if tags := tags_named(plant, work.task.data.words):
        return [plant.subject(tag) for tag in tags]
    raise NotFound("NO_SUCH_TAG", "No current drawing open to this task has the tag that was named.", _HINT)


def _drawings(work: Work, shelf: Shelf) -> Sequence[Kept]:
    """Those attached, or else the current ones whose number, or one of whose tags, is named."""
    if work.task.data.attachments:
        return shelf.drawings
    plant, words = Plant(shelf), work.task.data.words
    keys = {letters(tag) for tag in tags_named(plant, words, drawings=True)}
    sheets = [each for each in plant.sheets if letters(each.block.number) in keys]
    if sheets := sheets or [each for each in plant.sheets if keys & (each.tags | each.lines)]:
        return list(dict.fromkeys(sheet.drawing for sheet in sheets))
    raise NotFound("NO_SUCH_DRAWING", "No current drawing open to this task has that number or tag.", _HINT)


def _set_out(work: Work, subject: Subject, heading: str, items: Sequence[DrawnItem]) -> str:
    text = f"{heading}: {listed([each.name for each in items]) or 'nothing was read'}."
    finding = work.find(subject.name, Claim(text=text, kind="calculated"))
    if items:
        rows = ([each.name, each.noun, each.sheet, each.note] for each in items)
        finding.table = _table(heading, ["Name", "Kind", "Drawing", "Note"], rows)
    return text


def _table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    return Table(title=title, columns=[Column(name=each) for each in headings], rows=[[*row] for row in rows])


def _unsettled(work: Work, open_ends: Iterable[DrawnItem], doubts: Iterable[DrawingDoubt]) -> None:
    """As caveats, which a reviewer cannot leave out."""
    for end in open_ends:
        work.warn(f"Open end at {end.name} on {end.sheet}: {end.note}.")
    for doubt in doubts:
        work.warn(doubt.text)
