"""bundwall pid"""

from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import pid_view, terminal
from bundwall.client import Upload
from bundwall.drawing_graph import ORIGINAL, OVERLAY, PICTURE, WHOLE_FILES, graph_json
from bundwall.errors import InvalidInput
from bundwall.runtime.transfer import join
from bundwall.v1 import drawings_pb2 as pb

app = terminal.group(no_args_is_help=True, help="P&IDs as graphs, and questions about them.")
Name = Annotated[str, typer.Argument(metavar="DRAWING", help="An id, a file name or a drawing number.")]
Tag = Annotated[list[str], typer.Argument(metavar="TAG", help="A tag or a line number, however it is typed.")]
Start = Annotated[str, typer.Option("--drawing", help="Where to start, if several drawings have the tag.")]
Among = Annotated[str, typer.Option("--collection", help="Use only this collection's drawings.")]
Into = Annotated[str, typer.Option("--collection", help="A new one is closed to others until granted.")]
Text = Annotated[str | None, typer.Option()]
_OUT = "Write the graph, GraphML, overlay, narrative and lists here."
_LONG_SECONDS = 600


@app.command()
def read(
    file: Path,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=_OUT)] = None,
    collection: Into = "",
    as_json: terminal.Json = False,
) -> None:
    """Read a P&ID from an image, a PDF or DEXPI XML, and keep it."""
    with terminal.working(f"Reading {file.name}"):
        content = _add(file, collection)
    _give(content, out, as_json)


@app.command()
def sample(
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write each as XML and PNG.")] = None,
    collection: Into = "",
    as_json: terminal.Json = False,
) -> None:
    """Add the fictional plant's three linked sheets, one of them in two revisions."""
    from bundwall.sample import drawings

    with terminal.working("Reading the sample sheets"):
        ids = [_add(Upload(*file), collection).drawing.id for file in drawings.sheets().items()]
    added = [terminal.client().drawings.GetDrawing(pb.DrawingRequest(name=each)).drawing for each in ids]
    if out:
        out.mkdir(parents=True, exist_ok=True)
        for drawing in added:
            _download(drawing.id, ORIGINAL, out / drawing.name)
            _download(drawing.id, PICTURE, (out / drawing.name).with_suffix(".png"))
    _list(added, as_json)
    if not as_json:
        terminal.say(f"Next: bundwall pid isolate {drawings.PUMP}")


@app.command("list")
def list_drawings(
    containing: Annotated[str, typer.Argument(metavar="[TEXT]", help="Part of a name or a tag.")] = "",
    collection: Among = "",
    as_json: terminal.Json = False,
) -> None:
    """List the drawings that you may see."""
    request = pb.ListDrawingsRequest(collection=collection, containing=containing)
    _list(list(terminal.all_pages(terminal.client().drawings.ListDrawings, request, "drawings")), as_json)


@app.command()
def show(
    name: Name,
    links: Annotated[bool, typer.Option("--links", help="Also list junctions and links.")] = False,
    as_json: terminal.Json = False,
) -> None:
    """Show a drawing's symbols, doubts and corrections."""
    content = terminal.client().drawings.GetDrawing(pb.DrawingRequest(name=name))
    if as_json:
        terminal.print_json(graph_json(content))
    else:
        pid_view.show_narrative(content)
        pid_view.show_graph(content, links)


@app.command()
def export(
    name: Name, out: Annotated[Path, typer.Option(metavar="DIR", help=_OUT)], as_json: terminal.Json = False
) -> None:
    """Write a drawing's files, as corrected."""
    _give(terminal.client().drawings.GetDrawing(pb.DrawingRequest(name=name)), out, as_json)


@app.command()
def rm(name: Name, as_json: terminal.Json = False) -> None:
    """Erase a drawing, its corrections and its tags in the search index."""
    drawing = terminal.client().drawings.RemoveDrawing(pb.DrawingRequest(name=name), timeout=_LONG_SECONDS)
    if as_json:
        terminal.print_json(drawing)
    else:
        terminal.say(f"Removed {drawing.name} from {drawing.collection}.")


@app.command()
def trace(tag: Tag, drawing: Start = "", collection: Among = "", as_json: terminal.Json = False) -> None:
    """Show what is upstream and downstream of a tag, across sheets."""
    question = pb.TagQuestion(tag=" ".join(tag), drawing=drawing, collection=collection)
    found = terminal.client().drawings.GetTrace(question)
    terminal.print_json(found) if as_json else pid_view.show_trace(found)


@app.command()
def isolate(tag: Tag, drawing: Start = "", collection: Among = "", as_json: terminal.Json = False) -> None:
    """Draft the list of block valves around a tag, with every doubt and open end."""
    question = pb.TagQuestion(tag=" ".join(tag), drawing=drawing, collection=collection)
    draft = terminal.client().drawings.GetIsolation(question)
    terminal.print_json(draft) if as_json else pid_view.show_isolation(draft)


@app.command()
def find(tag: Tag, as_json: terminal.Json = False) -> None:
    """Show a tag's drawings, approved inspections and procedures."""
    file = terminal.client().drawings.GetEquipmentFile(pb.EquipmentFileRequest(tag=" ".join(tag)))
    terminal.print_json(file) if as_json else pid_view.show_equipment(file)


@app.command()
def diff(
    first: Annotated[str, typer.Argument(metavar="[OLDER]")],
    second: Annotated[str, typer.Argument(metavar="NEWER")] = "",
    as_json: terminal.Json = False,
) -> None:
    """Show what changed between two drawings, or since one's earlier revision."""
    request = pb.CompareDrawingsRequest(older=first if second else "", newer=second or first)
    compared = terminal.client().drawings.CompareDrawings(request)
    terminal.print_json(compared) if as_json else pid_view.show_changes(compared)


@app.command()
def correct(
    name: Name,
    node: Annotated[str, typer.Option(help="A node's id or tag.")] = "",
    link: Annotated[str, typer.Option(help="A link's id.")] = "",
    confirm: Annotated[
        bool, typer.Option("--confirm", help="It is right; alone, the whole sheet is.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove")] = False,
    add: Annotated[bool, typer.Option("--add", help="A new node, in --box or on --link.")] = False,
    join: Annotated[tuple[str, str] | None, typer.Option(metavar="NODE NODE", help="A new link.")] = None,
    tag: Text = None,
    kind: Text = None,
    shape: Annotated[str | None, typer.Option(help="A valve is block, control, check or relief.")] = None,
    label: Text = None,
    leads_to: Text = None,
    box: Annotated[tuple[float, float, float, float] | None, typer.Option(metavar="X0 Y0 X1 Y1")] = None,
    flows_to: Annotated[str | None, typer.Option(help="One end of the link, or '' for unknown.")] = None,
    line_number: Text = None,
    number: Annotated[str | None, typer.Option(help="The drawing's number.")] = None,
    revision: Text = None,
    sheet: Text = None,
    title: Text = None,
    page: int = 0,
    why: str = "",
    as_json: terminal.Json = False,
) -> None:
    """Put right a node, a link or the title block. It is kept under your name, and goes in the ledger."""
    given = {"confirm": confirm, "remove": remove, "add_node": add, "add_link": join}
    action, *more = [action for action, chosen in given.items() if chosen] or ["set"]
    if more:
        raise InvalidInput("BAD_CORRECTION", "Give only one of --confirm, --remove, --add and --join.")
    source, target = join or ("", "")
    correction = pb.SheetCorrection(
        action=action,
        page=page,
        node=node,
        link=link,
        source=source,
        target=target,
        tag=tag,
        kind=kind,
        shape=shape,
        label=label,
        leads_to=leads_to,
        box=box,
        flows_to=flows_to,
        line_number=line_number,
        why=why,
        number=number,
        revision=revision,
        sheet=sheet,
        title=title,
    )
    request = pb.CorrectDrawingRequest(name=name, correction=correction)
    content = terminal.client().drawings.CorrectDrawing(request, timeout=_LONG_SECONDS)
    if as_json:
        terminal.print_json(graph_json(content))
    else:
        terminal.say(f"{content.corrections[-1].summary}.")


def _add(file: Path | Upload, collection: str) -> pb.DrawingContent:
    client = terminal.client()
    return client.upload(client.drawings.AddDrawing, pb.AddDrawingRequest(collection=collection), file)


def _list(drawings: list[pb.StoredDrawing], as_json: bool) -> None:
    if as_json:
        terminal.print_json({"drawings": drawings})
    else:
        pid_view.show_list(drawings)


def _give(content: pb.DrawingContent, folder: Path | None, as_json: bool) -> None:
    written = _write(content, folder) if folder else []
    if as_json:
        terminal.print_json(graph_json(content) | {"files": list(map(str, written))})
        return
    pid_view.show_narrative(content)
    for path in written:
        terminal.say(f"Wrote {path}")
    terminal.say(f"Next: bundwall pid show {content.drawing.id}, or pid trace TAG, or pid isolate TAG")


def _write(content: pb.DrawingContent, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    written = [_download(content.drawing.id, file, folder / file) for file in WHOLE_FILES]
    for sheet in content.sheets:
        name = f"page-{sheet.page}-" * (len(content.sheets) > 1) + OVERLAY
        written.append(_download(content.drawing.id, OVERLAY, folder / name, sheet.page))
    return written


def _download(drawing: str, file: str, path: Path, page: int = 0) -> Path:
    request = pb.DownloadDrawingRequest(name=drawing, file=file, page=page)
    path.write_bytes(join(terminal.client().drawings.DownloadDrawing(request, timeout=_LONG_SECONDS))[1])
    return path
