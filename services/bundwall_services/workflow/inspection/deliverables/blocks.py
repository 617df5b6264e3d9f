"""Short ways to write a DocumentSpec, and the type that shows where each piece of content came from."""

from collections.abc import Iterable, Sequence
from typing import Any

from bundwall.v1.rendering_pb2 import DocumentSpec as Spec
from bundwall_services.workflow.inspection.report import Value

Block = Spec.Block
Cell = Spec.Cell
Paragraph = Spec.Paragraph
Row = Spec.Row
Run = Spec.Run
Piece = Run | str


def read(value: Value[Any], shown: str, *, bold: bool = False) -> Run:
    """Upright if it is the report's; underlined, with a dagger, if a person entered it."""
    return entered(shown, bold=bold) if value.entered else Run(text=shown, bold=bold)


def entered(text: str, *, bold: bool = False) -> Run:
    return Run(text=f"{text}†", underline=True, bold=bold)


def calculated(text: str, *, bold: bool = False) -> Run:
    return Run(text=text, italic=True, bold=bold)


def model_written(text: str) -> Run:
    return Run(text=text, monospace=True)


def strong(text: str) -> Run:
    return Run(text=text, bold=True)


def muted(text: str) -> Run:
    return Run(text=text, muted=True)


def quoted(text: str) -> str:
    return f"“{text}”"


def _runs(pieces: Iterable[Piece]) -> list[Run]:
    return [Run(text=piece) if isinstance(piece, str) else piece for piece in pieces]


def body(*pieces: Piece) -> Paragraph:
    return Paragraph(runs=_runs(pieces))


def small(*pieces: Piece, right: bool = False) -> Paragraph:
    return Paragraph(runs=_runs(pieces), style=Paragraph.SMALL, align_right=right)


def large(*pieces: Piece) -> Paragraph:
    return Paragraph(runs=_runs(pieces), style=Paragraph.LARGE)


def heading(text: str) -> Block:
    return Block(paragraph=Paragraph(runs=_runs([text]), style=Paragraph.HEADING))


def caption(*pieces: Piece) -> Block:
    """Explains what follows it, and stays on the same page."""
    return Block(paragraph=Paragraph(runs=_runs(pieces), style=Paragraph.SMALL, keep_with_next=True))


def cell(*paragraphs: Paragraph, extra_columns: int = 0) -> Cell:
    """Leaves out the paragraphs that have no text."""
    filled = [paragraph for paragraph in paragraphs if any(run.text for run in paragraph.runs)]
    return Cell(paragraphs=filled, extra_columns=extra_columns)


def row(*contents: Cell | Paragraph | Piece, shaded: bool = False) -> Row:
    """Bare text is set in small type."""
    cells = [
        each if isinstance(each, Cell) else cell(each if isinstance(each, Paragraph) else small(each))
        for each in contents
    ]
    return Row(cells=cells, shaded=shaded)


def table(title: str, widths: Sequence[float], rows: Iterable[Row], *headings: Row) -> Block:
    return Block(table=Spec.Table(title=title, widths=widths, headings=headings, rows=rows))


def callout(frame: Spec.Callout.Frame.ValueType, *paragraphs: Paragraph) -> Block:
    return Block(callout=Spec.Callout(frame=frame, paragraphs=cell(*paragraphs).paragraphs))
