"""Cuts a document into passages along its clauses, table rows, pages and definitions."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from bundwall.definitions import definitions
from bundwall.pages import letters, page_cells
from bundwall.v1.documents_pb2 import Clause
from bundwall.v1.intake_pb2 import Block, Cell, Document
from bundwall_services.retrieval.search.suspicion import HIDDEN, suspicion
from bundwall_services.retrieval.search.tags import tags_in

LONGEST = 1000  # Characters: about what an embedder reads.
_LONGEST_HEADING = 200
_LONGEST_CAPTION = 120
_SHORT_ROWS = 200  # Rows without a tag share a passage up to this length.
_SMALL_TABLE = 600  # A clause of this size keeps its table.
_MANY_ROWS = 1000  # Rows of a longer table share passages.
_SENTENCE = re.compile(r".*?(?:[.!?][\"”)]? (?=[A-Z(\"“])|[。!?;]|\n|$)")
_SLICE = re.compile(rf".{{1,{LONGEST}}}(?:$|(?<=[ ,]))|.{{1,{LONGEST}}}", re.S)
_NUMBER_PARTS = re.compile(r"[A-Z]|\d+")


class Passage(NamedTuple):
    page: int
    text: str
    headings: tuple[str, ...]
    clause: str = ""
    doubtful: bool = False
    suspicion: str = ""  # Why it is in quarantine, if it is.
    continues: bool = False  # It goes on with the prose of the passage before.


def cut_passages(document: Document, clauses: Sequence[Clause], title: str) -> list[Passage]:
    top = _path([title or _first_line(document)])
    if document.format == "code":
        seen = list(_code_passages(document))
    else:
        seen = [*_clause_passages(document, clauses, top), *_margin_passages(document, top)]
    checked = [p._replace(suspicion=suspicion(p.text, p.headings)) for p in seen if p.text]
    return [*checked, *_hidden_passages(document, top)]


def _first_line(document: Document) -> str:
    """It stands in for the title of a document that has no title block, unless it is a whole paragraph."""
    blocks = (block for page in document.pages[:1] for block in page.blocks if not block.line.margin)
    text = " ".join(cell.text for cell in next(blocks, Block()).line.cells if not cell.doubt)
    return text if len(text) <= _LONGEST_HEADING and "\n" not in text else ""


def _path(headings: Iterable[str]) -> tuple[str, ...]:
    """Headings are shown with every passage under them, so a planted one is left out."""
    return tuple(dict.fromkeys(h[:_LONGEST_HEADING] for h in headings if h and not suspicion(h)))


def _clause_passages(
    document: Document, clauses: Sequence[Clause], top: tuple[str, ...]
) -> Iterator[Passage]:
    pages, sheets = _PageFinder(document), {page.number: _path([page.title]) for page in document.pages}
    above: list[tuple[str, tuple[str, ...]]] = []
    for clause, following in zip(clauses, [*clauses[1:], Clause()], strict=False):
        above = [each for each in above if _is_under(clause.number, each[0])]
        above.append((clause.number, _path([clause.heading])))
        if not clause.text and _is_under(following.number, clause.number):
            continue
        headings = [heading for _, own in above for heading in own]
        pages.move_to(clause.page)
        for part in _parts(clause, pages):
            path = tuple(dict.fromkeys([*top, *sheets.get(part.page, ()), *headings, *part.headings]))
            yield part._replace(
                text=part.text.strip(), headings=path, clause=clause.number, doubtful=clause.doubtful
            )


def _is_under(number: str, other: str) -> bool:
    own, others = _NUMBER_PARTS.findall(number), _NUMBER_PARTS.findall(other.removesuffix(".0"))
    return 0 < len(others) < len(own) and own[: len(others)] == others


def _parts(clause: Clause, pages: "_PageFinder") -> Iterator[Passage]:
    """The only heading of a part is, for a table's row, the line that introduces the table."""
    whole = "\n".join(filter(None, [clause.heading, clause.text]))
    if len(whole) <= _SMALL_TABLE and pages.peek(whole.rpartition("\n")[2][-60:]) == clause.page:
        yield Passage(clause.page, whole, ())
        return
    before = ""
    for block in "\n\n".join(filter(None, [clause.heading, clause.text])).split("\n\n"):
        if not all(" | " in f" {row} " for row in block.split("\n")):
            before = f"{before}\n{block}" if before else block
            continue
        if before != clause.heading:
            yield from _prose(before, pages)
        last = _SENTENCE.findall(f"\n{before.strip()}")[-2].strip()
        caption = _path([last] if len(last) <= _LONGEST_CAPTION else [])
        yield from (Passage(page, text, caption) for page, text in _rows(block.split("\n"), pages))
        before = ""
    yield from _prose(before, pages)


def _prose(text: str, pages: "_PageFinder") -> Iterator[Passage]:
    sentences = [piece for sentence in _SENTENCE.findall(text) for piece in _SLICE.findall(sentence)]
    parts = (
        (page, part) for page, on_page in groupby(sentences, pages.find) for part in _packed(list(on_page))
    )
    return (Passage(page, part, (), continues=at > 0) for at, (page, part) in enumerate(parts))


def _rows(rows: list[str], pages: "_PageFinder") -> Iterator[tuple[int, str]]:
    """Each under the table's headings. A title across the table counts as part of them."""
    titles = next(
        (at for at, row in enumerate(rows[:4]) if sum(map(bool, row.replace(" ", "").split("|"))) > 1), 0
    )
    count = min(titles + 1, len(rows) - 1)
    heading = "".join(f"{row}\n" for row in rows[:count])
    if len(heading) > LONGEST:
        heading, count = "", 0
    for page, on_page in groupby(rows[count:], pages.find):
        lines = [piece for row in on_page for piece in _SLICE.findall(f"{row}\n")]
        yield from (
            (page, heading + part) for part in (_packed if len(rows) > _MANY_ROWS else _grouped)(lines)
        )


def _grouped(rows: Sequence[str]) -> Iterator[str]:
    group, is_open = "", False
    for row in rows:
        is_plain = not tags_in(row)
        if group and not (is_open and is_plain and len(group) + len(row) <= _SHORT_ROWS):
            yield group
            group = ""
        group, is_open = group + row, is_plain
    yield group


def _packed(pieces: Sequence[str]) -> Iterator[str]:
    """Joins pieces into as few parts as fit, of about equal length."""
    total = sum(map(len, pieces))
    enough = total / (total // (LONGEST + 1) + 1)
    part = ""
    for piece in pieces:
        if part and (len(part) >= enough or len(part) + len(piece) > LONGEST * 1.2):
            yield part
            part = ""
        part += piece
    yield part


def _lines_packed(lines: Iterable[str]) -> Iterator[str]:
    pieces = [piece for line in lines for piece in _SLICE.findall(f"{line}\n")]
    return filter(None, (part.strip("\n") for part in _packed(pieces)))


def _code_passages(document: Document) -> Iterator[Passage]:
    for page in document.pages:
        lines = [line for cell in page_cells(page) for line in cell.text.split("\n")]
        for names, body in definitions(lines):
            path = _path([document.name, *names])
            yield from (Passage(page.number, text, path) for text in _lines_packed(body))


def _margin_passages(document: Document, top: tuple[str, ...]) -> Iterator[Passage]:
    """Running headers and footers, each once: a data sheet may name its equipment nowhere else."""
    known: set[str] = set()
    for page in document.pages:
        new = []
        for block in page.blocks:
            if block.line.margin:
                text = " ".join(cell.text for cell in block.line.cells if cell.doubt != Cell.HIDDEN)
                wording = re.sub(r"(?i)\b(?:page|sheet|of)\b|(?<![\w-])\d+\b|\W", "", text)
                if wording and wording not in known:
                    known.add(wording)
                    new.append(text)
        yield from (Passage(page.number, text, top) for text in _lines_packed(new))


def _hidden_passages(document: Document, top: tuple[str, ...]) -> Iterator[Passage]:
    for page in document.pages:
        hidden = (cell.text for cell in page_cells(page) if cell.doubt == Cell.HIDDEN and cell.text.strip())
        yield from (Passage(page.number, text, top, suspicion=HIDDEN) for text in _lines_packed(hidden))


class _PageFinder:
    """A clause knows only where it starts. This follows its text through the pages, always forward."""

    _OPENING = 40
    _REACH = 8000  # It grows with each miss in a row, to get past what the clauses leave out.
    _MOST_MISSES = 40

    def __init__(self, document: Document) -> None:
        self._numbers = [page.number for page in document.pages]
        texts = [letters("".join(cell.text for cell in page_cells(page))) for page in document.pages]
        self._whole, self._starts = "".join(texts), [0, *accumulate(map(len, texts))][:-1]
        self._position = self._misses = 0

    def move_to(self, page: int) -> None:
        self._position, self._misses = self._starts[bisect_right(self._numbers, page) - 1], 0

    def peek(self, text: str) -> int:
        position, page = self._position, self.find(text)
        self._position = position
        return page

    def find(self, text: str) -> int:
        """The page on which it starts. Text that is not found is taken to be where the last was."""
        opening = letters(text[: 3 * self._OPENING])[: self._OPENING]
        reach = self._REACH * (1 + self._misses if len(opening) == self._OPENING else 1)
        start = self._whole.find(opening, self._position, self._position + reach)
        self._misses = min(self._misses + 1, self._MOST_MISSES) if start < 0 else 0
        at = self._position if start < 0 else start
        self._position = at + (start >= 0 and bool(opening))
        return self._numbers[bisect_right(self._starts, at) - 1]
