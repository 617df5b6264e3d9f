"""Shows a parsed page with a cited place marked, the same for a task's report and a stored document."""

import re
from collections.abc import Sequence
from itertools import accumulate

from bundwall.errors import NotFound
from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.intake_pb2 import Cell, CropRequest, Page
from bundwall.v1.intake_pb2_grpc import IntakeStub
from bundwall.v1.pages_pb2 import PagePicture, PageView

_OPENING = 40  # Characters: enough to know a quote that runs over the end of its page.


def page_number(at: Evidence, name: str, pages: int) -> int:
    if not 0 <= at.page <= pages:
        raise NotFound("NO_SUCH_PAGE", f"{name} has no page {at.page}.", f"It has {pages}.")
    return at.page or 1


def view_page(name: str, pages: int, page: Page, at: Evidence) -> PageView:
    cells = page_cells(page)
    view = PageView(document=name, pages=pages, page=page)
    view.has_picture = page.scanned or any(cell.HasField("box") for cell in cells)
    if at.HasField("box"):
        view.marked_boxes.append(at.box)
        return view
    addressed = [index for index, cell in enumerate(cells) if at.cell and cell.address == at.cell]
    view.marked_cells.extend(addressed or _quoting(cells, at.quote))
    view.marked_boxes.extend(cells[index].box for index in view.marked_cells if cells[index].HasField("box"))
    return view


def draw_page(intake: IntakeStub, content: bytes, page: Page) -> PagePicture:
    whole = CropRequest.Region(page=page.number, rotation=page.rotation)
    return PagePicture(jpeg=intake.Crop(CropRequest(content=content, regions=[whole])).images[0])


def page_cells(page: Page) -> list[Cell]:
    cells: list[Cell] = []
    for block in page.blocks:
        cells += [*block.line.cells, *(cell for row in block.table.rows for cell in row.cells)]
    return cells


def _quoting(cells: Sequence[Cell], quote: str) -> list[int]:
    """A quote from a table is its heading and one row, which need not be neighbours: so, line by line."""
    texts = [letters(cell.text) for cell in cells]
    whole, ends = "".join(texts), list(accumulate(map(len, texts)))
    marked: list[int] = []
    position = 0
    for wanted in filter(None, map(letters, quote.splitlines())):
        start = whole.find(wanted, position)
        if start < 0 and (start := whole.find(wanted[:_OPENING], position)) < 0:
            continue
        position = start + len(wanted)
        marked += [
            index
            for index, (text, end) in enumerate(zip(texts, ends, strict=True))
            if text and end > start and end - len(text) < position
        ]
    return marked


def letters(text: str) -> str:
    """Line breaks, hyphens and cell borders differ between a page and a quote from it."""
    return re.sub(r"[\W_]+", "", text.casefold())
