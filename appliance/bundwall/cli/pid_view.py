"""Drawings, and the answers about them, for a person at a terminal."""

from collections.abc import Sequence
from textwrap import shorten

from bundwall.cli.terminal import say, table
from bundwall.v1 import drawings_pb2 as pb


def show_list(drawings: Sequence[pb.StoredDrawing]) -> None:
    if not drawings:
        say("No drawing that you may see fits. Add one with `bundwall pid read FILE`.")
        return
    rows = (
        (
            *(drawing.id, sheet.name, sheet.title_block.title, drawing.name, drawing.collection),
            *(sheet.symbols, sheet.doubts, "superseded" if sheet.superseded_by else "current"),
        )
        for drawing in drawings
        for sheet in drawing.sheets
    )
    table(["Id", "Sheet", "Title", "File", "Collection", "Symbols", "Doubts", "Status"], rows)


def show_narrative(content: pb.DrawingContent) -> None:
    drawing = content.drawing
    say(f"{drawing.name} is drawing {drawing.id} in {drawing.collection}.", "bold")
    for sentence in content.narrative:
        say(sentence)
    for sheet in drawing.sheets:
        for caution in sheet.cautions:
            say(f"{sheet.name}: {caution}", "yellow")


def show_graph(content: pb.DrawingContent, all_links: bool) -> None:
    nodes = [node for sheet in content.sheets for node in sheet.nodes]
    edges = [edge for sheet in content.sheets for edge in sheet.edges]
    symbols = [
        (node.id, node.kind, node.shape, node.tag, f"{node.label} {node.leads_to}".strip(), node.doubt)
        for node in nodes
        if all_links or node.doubt or node.kind != "junction"
    ]
    _section("Symbols", ["Id", "Kind", "Shape", "Tag", "Label", "Doubt"], symbols)
    links = [
        (e.id, e.kind, f"{e.source} {'->' if e.directed else '--'} {e.target}", e.line_number, e.doubt)
        for e in edges
        if all_links or e.doubt
    ]
    _section("Links" if all_links else "Doubtful links", ["Id", "Kind", "Ends", "Line", "Doubt"], links)
    made = [
        (c.corrected_at[:16].replace("T", " "), c.corrected_by, c.summary, c.why) for c in content.corrections
    ]
    _section("Corrections", ["When (UTC)", "Who", "What", "Why"], made)


def show_trace(found: pb.FlowTrace) -> None:
    say(found.summary, "bold")
    _items("Upstream, nearest first", found.upstream)
    _items("Downstream, nearest first", found.downstream)
    _items("Joined, but the direction of flow is not known", found.unknown_direction)
    _unsettled(found.open_ends, found.doubts)


def show_isolation(draft: pb.IsolationDraft) -> None:
    say(draft.summary, "bold" if draft.complete else "bold yellow")
    _items("Block valves to close", draft.valves)
    _items("Valves that do not isolate", draft.not_isolating)
    _items("Bypasses outside the boundary", draft.bypasses)
    _items("Also inside the boundary", draft.equipment)
    _unsettled(draft.open_ends, draft.doubts)


def show_changes(compared: pb.DrawingComparison) -> None:
    older, newer = (f"{each.sheets[0].name} ({each.name})" for each in (compared.older, compared.newer))
    say(f"From {older} to {newer}:", "bold")
    for change in compared.changes:
        say(change.text)
    if not compared.changes:
        say("No symbol, connection or line number differs.")
    for caution in compared.cautions:
        say(caution, "yellow")


def show_equipment(file: pb.EquipmentFile) -> None:
    say(file.tag, "bold")
    _items("On drawings", file.drawn)
    inspections = [(e.inspected, e.disposition, e.remaining_life, e.due, e.task) for e in file.inspections]
    _section("Approved inspections", ["Inspected", "Disposition", "Life (y)", "Due", "Task"], inspections)
    passages = [
        (h.evidence.document, h.evidence.clause, shorten(h.evidence.quote, 200)) for h in file.passages
    ]
    _section("In documents", ["Document", "Clause", "Text"], passages)
    if not (file.drawn or inspections or passages):
        say("No current drawing, approved inspection or document that you may see has this tag.")


def _unsettled(open_ends: Sequence[pb.DrawnItem], doubts: Sequence[pb.DrawingDoubt]) -> None:
    _items("Open ends", open_ends)
    _section("Doubts", [""], [[doubt.text] for doubt in doubts])


def _items(heading: str, items: Sequence[pb.DrawnItem]) -> None:
    _section(heading, [""] * 4, [(each.name, each.noun, each.sheet, each.note) for each in items])


def _section(heading: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        say(f"\n{heading}", "bold")
        table(columns, rows)
