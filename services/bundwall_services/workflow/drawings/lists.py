"""The equipment, valve, instrument and line lists, as a workbook for the artifact service to render."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bundwall.pages import letters
from bundwall.v1.rendering_pb2 import WorkbookSpec as Spec
from bundwall.v1.sheets_pb2 import SheetEdge
from bundwall_services.workflow.deliverables.wording import width_of
from bundwall_services.workflow.drawings.kept import Kept, KeptSheet
from bundwall_services.workflow.drawings.narrative import neighbours
from bundwall_services.workflow.drawings.sheet_graph import SheetGraph, far_end

_NOTICE = "Read from a drawing. Check it against the sheet before use."
Rows = Iterator[list[str]]


def lists(drawing: Kept) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    """Each list's name, headings and rows."""
    for name, (headings, rows_of) in _LISTS.items():
        rows = [[*row, sheet.name] for sheet in drawing.sheets for row in rows_of(sheet)]
        yield name, [*headings, "Drawing"], sorted(rows, key=lambda row: (not row[0], row))


def lists_spec(drawing: Kept) -> Spec:
    about = drawing.about
    changed = max([about.added_at, *(each.corrected_at for each in drawing.content.corrections)])
    spec = Spec(title=f"Lists of {about.name}", author=about.added_by, date=changed[:10], notice=_NOTICE)
    spec.sheets.extend(_sheet(*each) for each in lists(drawing))
    return spec


def _sheet(name: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Spec.Sheet:
    widths = [width_of(list(column)) for column in zip(headings, *rows, strict=True)]
    sheet = Spec.Sheet(name=name, widths=widths, frozen_rows=1)
    sheet.rows.add(cells=[Spec.Cell(text=text, style=Spec.Cell.HEADING) for text in headings])
    for row in rows:
        sheet.rows.add(cells=[Spec.Cell(text=text) for text in row])
    return sheet


def _equipment(sheet: KeptSheet) -> Rows:
    graph = sheet.graph
    for node in sheet.sheet.nodes:
        if graph.is_equipment(node.id) or (
            node.kind == "other" and node.tag and not graph.is_nozzle(node.id)
        ):
            joined = neighbours(graph, node.id)
            yield [
                node.tag,
                graph.noun(node.id),
                node.label,
                joined[0].upper() + joined[1:],
                node.doubt,
                node.id,
            ]


def _valves(sheet: KeptSheet) -> Rows:
    graph = sheet.graph
    for node in sheet.sheet.nodes:
        if node.kind == "valve":
            shape = graph.shape(node.id) or "not known"
            yield [graph.tag(node.id), shape, node.label, graph.line_of(node.id), node.doubt, node.id]


def _instruments(sheet: KeptSheet) -> Rows:
    graph = sheet.graph
    for node in sheet.sheet.nodes:
        if node.kind == "instrument":
            ends = sorted({far_end(edge, node.id) for edge in graph.links[node.id]})
            tied = (_tied_to(graph, node.id, end) for end in ends)
            yield [node.tag, node.label, ", ".join(tied), node.doubt, node.id]


def _tied_to(graph: SheetGraph, instrument: str, end: str) -> str:
    if graph.named_valves.get(instrument) == end:
        return f"{graph.noun(end)} {end}"  # Its name is the instrument's own.
    return (graph.nodes[end].kind == "junction" and graph.line_of(end)) or graph.name(end)


def _lines(sheet: KeptSheet) -> Rows:
    graph = sheet.graph
    lines: dict[str, list[SheetEdge]] = defaultdict(list)
    for edge in sheet.sheet.edges:
        if edge.line_number and edge.id in graph.runs:
            lines[letters(edge.line_number)].append(edge)
    for edges in lines.values():
        flows: dict[str, list[int]] = defaultdict(list)
        for edge in edges:
            for end in (edge.source, edge.target):
                flows[end].append(graph.flow(edge, end))
        ends = {node: ways[0] for node, ways in flows.items() if len(ways) == 1 or graph.is_equipment(node)}
        names = {node: _line_end(graph, node, edges[0].line_number) for node in ends}
        by_way = [", ".join(sorted(names[n] for n in ends if ends[n] == way)) for way in (1, -1, 0)]
        valves = sorted(graph.tag(node) or node for node in flows if graph.nodes[node].kind == "valve")
        doubts = " ".join(dict.fromkeys(edge.doubt for edge in edges if edge.doubt))
        yield [edges[0].line_number, *by_way, ", ".join(valves), doubts]


def _line_end(graph: SheetGraph, node: str, line: str) -> str:
    others = sorted({edge.line_number for edge in graph.pipes(node)} - {line, ""})
    return " and ".join(others) if others and graph.nodes[node].kind == "junction" else graph.name(node)


_LISTS = {
    "Equipment": (("Tag", "Kind", "Description", "Connections", "Doubt", "Id"), _equipment),
    "Valves": (("Tag", "Type", "Description", "Line", "Doubt", "Id"), _valves),
    "Instruments": (("Tag", "Description", "Tied to", "Doubt", "Id"), _instruments),
    "Lines": (("Line number", "From", "To", "Ends of unknown direction", "Valves", "Doubt"), _lines),
}
