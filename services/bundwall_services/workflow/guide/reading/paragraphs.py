"""Puts printed lines and table rows back into paragraphs, each with the label that it had in its list."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import median

from bundwall.v1.intake_pb2 import Cell, Line, Page, Table
from bundwall_services.workflow.guide.reading.ways import is_case
from bundwall_services.workflow.guide.reading.wording import NOTE, WARNING, is_order, role_of

BULLET = "-"
_FIGURES = r"(?:[A-Z][.-]?)?\d{1,3}(?:\.\d{1,3}){0,4}"
_LABEL = re.compile(
    rf"(?:[☐□] ?|\[ ?\] )?(?:(?P<word>(?i:step)) ?(?P<step>{_FIGURES})(?:\s*[.):–—-]\s*|\s+(?=[A-Z])|$)"
    rf"|[(\[]?(?!\d{{3}})(?P<figures>{_FIGURES})(?:[.)\]:](?:\s+|$|(?=[A-Z][a-z]))|\s+[–—-]\s+|\s+(?=[A-Z(\"“]))"
    r"|\(?(?P<letter>[A-Za-z]|[ivx]{2,4})[.)]\s+"
    r"|[-•●▪■◦–*·☐□\x7f\uf0a7\uf0b7]\s+(?:\[ ?\] )?|\[ ?\] )"
)
_UNFINISHED = re.compile(r"\b(?:steps?|sections?|clauses?|to|of|in|at|for|the|than|extension|[Tt]able)$")
_LABELLED_VALUE = re.compile(r"[A-Z][\w ]{1,30}:(?: |$)|(?i:if (?:yes|no|not)\b|(?:yes|no) ?[:→–—-])")
_ACTION_COLUMN = re.compile(r"\b(?:actions?|instructions?|tasks?|activity|what to do|description)\b", re.I)
UNSEEN = (Cell.HIDDEN, Cell.STRUCK_THROUGH)


@dataclass
class Paragraph:
    text: str
    page: int
    label: str = ""  # "3", "4.2", "a" or BULLET.
    heading: int = 0
    doubtful: bool = False
    says_step: bool = False  # Its label was "Step 3".
    is_footnote: bool = False
    columns: list[str] = field(default_factory=list)  # The rest of its table row, each under its heading.

    @property
    def is_numbered(self) -> bool:
        return self.label[-1:].isdigit()


def read_paragraphs(pages: Sequence[Page]) -> list[Paragraph]:
    found: list[Paragraph] = []
    last: Paragraph | None = None  # What the next printed line may go on with.
    names: list[str] = []
    for page in pages:
        lines = [block.line for block in page.blocks if block.line.cells and not block.line.margin]
        printed = [line for line in lines if line.cells[0].HasField("box")]
        right = max((line.cells[-1].box.x1 for line in printed), default=0)
        feet, before = _footnotes_top([] if page.scanned else printed), None
        for block in page.blocks:
            line = block.line
            if block.HasField("table"):
                found += _rows(block.table, page.number, names)
                last = None
            elif line.margin or not (text := _seen(line.cells)):
                continue
            elif not line.cells[0].HasField("box"):
                found += _typed(text, page.number, line.heading, _doubtful(line.cells))
            elif line.cells[0].box.y0 >= feet:
                if text.isdigit() or not found:
                    found.append(Paragraph("", page.number, is_footnote=True))
                _extend(found[-1], text, _doubtful(line.cells))
            elif last and _goes_on(last, text, line, before, right):
                _extend(last, text, _doubtful(line.cells))
                before = line
            else:
                found.append(last := _labelled(text, page.number, line.heading, _doubtful(line.cells)))
                before = line
    return _with_bare_labels_joined(found)


def _seen(cells: Sequence[Cell]) -> str:
    return " ".join(cell.text for cell in cells if cell.doubt not in UNSEEN).strip()


def _doubtful(cells: Sequence[Cell]) -> bool:
    return any(cell.doubt and cell.doubt not in UNSEEN for cell in cells)


def _labelled(text: str, page: int, heading: int = 0, doubtful: bool = False) -> Paragraph:
    text = " ".join(text.split())
    if not (mark := _LABEL.match(text)):
        return Paragraph(text, page, "", heading, doubtful)
    label = (mark["step"] or mark["figures"] or mark["letter"] or BULLET).removesuffix(".0")
    label = str(int(label)) if label.isdigit() else label
    return Paragraph(text[mark.end() :], page, label, heading, doubtful, says_step=bool(mark["word"]))


def _extend(paragraph: Paragraph, text: str, doubtful: bool) -> None:
    gap = "" if not paragraph.text or re.search(r"\w-$", paragraph.text[-2:]) else " "
    paragraph.text += gap + " ".join(text.split())
    paragraph.doubtful |= doubtful


def _opens(text: str, before: str) -> bool:
    """A figure that ends "go to step" on the next line is no label."""
    marked = _LABEL.match(text) or WARNING.match(text) or NOTE.match(text)
    return bool(marked and not _UNFINISHED.search(before[-12:]))


def _typed(text: str, page: int, heading: int, doubtful: bool) -> list[Paragraph]:
    """A paragraph of a text file may hold a whole list, and its lines may be wrapped."""
    found: list[Paragraph] = []
    for line in filter(None, map(str.strip, text.splitlines())):
        before = found[-1].text if found else ""
        stands_alone = _LABELLED_VALUE.match(line) or (role_of(line) and line[0].isupper() and len(line) < 40)
        if not found or _opens(line, before) or stands_alone or (role_of(before) and not found[-1].label):
            found.append(_labelled(line, page, heading, doubtful))
        elif line.strip("=-_"):
            _extend(found[-1], line, doubtful)
    return found


def _goes_on(last: Paragraph, text: str, line: Line, before: Line | None, right: float) -> bool:
    if line.heading != last.heading:
        return False
    if before is None:  # The top of a page.
        return (text[0].islower() and not _LABEL.match(text)) or bool(_UNFINISHED.search(last.text[-12:]))
    box, above = line.cells[0].box, before.cells[-1].box
    height = max(box.y1 - box.y0, above.y1 - above.y0)
    if _opens(text, last.text) or (len(line.cells) > 1 and _LABEL.fullmatch(f"{line.cells[0].text} ")):
        # "(2) after each test" may only happen to start a line, in the middle of a sentence.
        return text[0] == "(" and last.text.endswith((",", " and", " or")) and box.y0 - above.y1 < height / 3
    if text[0].islower() or _UNFINISHED.search(last.text[-12:]):
        return True
    first_word = (box.x1 - box.x0) * (len(text.split()[0]) + 2) / max(len(line.cells[0].text), 1)
    was_full = above.x1 + first_word > right and above.x1 - before.cells[0].box.x0 > 0.3
    return was_full and box.y0 - above.y1 < 0.7 * height and not _LABELLED_VALUE.match(text)


def _footnotes_top(lines: Sequence[Line]) -> float:
    """Where small, lone figures begin at the foot of the page."""
    boxes = [line.cells[0].box for line in lines]
    usual = median(box.y1 - box.y0 for box in boxes) if boxes else 0
    tops = (
        box.y0
        for line, box in zip(lines, boxes, strict=True)
        if _seen(line.cells).isdigit() and box.y0 > 0.5 and box.y1 - box.y0 < 0.7 * usual
    )
    return next(tops, float("inf"))


def _rows(table: Table, page: int, names: list[str]) -> Iterator[Paragraph]:
    """`names` holds the last headings of a table of steps, which may go on without them on the next page."""
    columns = enumerate(zip(*(row.cells for row in table.rows), strict=True))
    margin = next((at for at, column in columns if _seen(column)), 0)  # A sheet may begin at column B.
    orders = sum(any(is_order(_seen([cell])) for cell in row.cells[margin + 1 :]) for row in table.rows[1:])
    has_orders = orders >= max(2, (len(table.rows) - 1) / 3)  # Then each row is a step, however it is worded.
    for index, row in enumerate(table.rows):
        cells, doubtful = [_seen([cell]) for cell in row.cells[margin:]], _doubtful(row.cells)
        filled = list(filter(None, cells))
        first = _labelled(f"{cells[0].rstrip('.')}. ", page) if filled else Paragraph("", page)
        is_numbered = first.is_numbered and not first.text
        if len(names) != len(cells):
            names.clear()
        if len(filled) < 2 and not (names and filled and not cells[0]):
            yield from _typed("".join(filled), page, 0, doubtful)
        elif WARNING.match(cells[0]) or NOTE.match(cells[0]):
            yield _pair(filled, page, doubtful)
        elif not is_numbered and all(len(cell) < 40 for cell in cells) and _heads_steps(cells, index):
            names[:] = [" ".join(cell.split()) for cell in cells]
        elif is_numbered or (names and not cells[0]):
            yield from _step_row(first.label if is_numbered else "", cells, names, page, doubtful)
        elif names and has_orders and all(len(cell.split()) == 1 for cell in filled[1:]):
            yield replace(_pair(filled, page, doubtful), label=BULLET)  # As in a checklist: "Burner: OFF".
        elif names and (has_orders or first.label or any(is_order(cell) for cell in cells)):
            yield from _step_row(BULLET, ["", *cells], ["", *names], page, doubtful)
        else:
            names.clear()
            yield _pair(filled, page, doubtful)


def _pair(cells: Sequence[str], page: int, doubtful: bool) -> Paragraph:
    return _labelled(f"{cells[0].rstrip(':')}: {'; '.join(cells[1:])}", page, 0, doubtful)


def _heads_steps(cells: Sequence[str], index: int) -> bool:
    names_steps = re.fullmatch(r"(?i)step(?: no\.?| #)?|no\.?|#|item", cells[0])
    names_actions = any(_ACTION_COLUMN.search(cell) and not cell.endswith(".") for cell in cells)
    return bool(names_steps or (index < 2 and names_actions))


def _step_row(label: str, cells: list[str], names: list[str], page: int, doubtful: bool) -> list[Paragraph]:
    places = range(1, len(cells))
    named = [at for at in places if names and _ACTION_COLUMN.search(names[at])]
    named = [at for at in named if not is_case(f"{names[at]}:", plain=True)]
    action = max(named or places, key=lambda at: (is_order(cells[at]), len(cells[at])))
    first, *rest = _typed(cells[action], page, 0, doubtful) or [Paragraph("", page)]
    if label and first.label and (label != BULLET or not first.is_numbered):
        first, rest = Paragraph("", page, doubtful=doubtful), [first, *rest]
    first.label = first.label or label
    first.columns = [
        (f"{names[at]}: " if names and names[at] else "") + " ".join(cells[at].split())
        for at in places
        if at != action and any(map(str.isalnum, cells[at]))
    ]
    return [first, *rest]


def _with_bare_labels_joined(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """ "Step 3" or "WARNING" may stand on a line of its own, above its text."""
    joined: list[Paragraph] = []
    for paragraph in paragraphs:
        last = joined[-1] if joined else paragraph
        word = WARNING.match(last.text) or NOTE.match(last.text)
        is_bare = not last.text or (word and not last.text[word.end() :].strip(" :!"))
        if joined and is_bare and not paragraph.label and not paragraph.heading:
            last.text += ":" * (last.text.isalpha() and not last.text.isupper())  # Or it would be prose.
            _extend(last, paragraph.text, paragraph.doubtful)
            last.columns += paragraph.columns
        else:
            joined.append(paragraph)
    return [each for each in joined if each.text or each.is_numbered or each.columns]
