"""A document as rows of addressed text, with wrapped lines joined into paragraphs."""

import re
import textwrap
import unicodedata
from dataclasses import dataclass, field, replace
from functools import cached_property

from bundwall.v1.evidence_pb2 import Box, Evidence
from bundwall.v1.intake_pb2 import Cell, Document, Page

_PLAIN = str.maketrans(
    dict.fromkeys("‐‑‒–—−", "-")
    | dict.fromkeys("“”″", '"')
    | dict.fromkeys("‘’′", "'")
    | dict.fromkeys("\u200b\u200c\u200d\ufeff\xad", "")
    | {mark: f"({digit})" for mark, digit in zip("¹²³⁴⁵ᵃᵇᶜ", "12345abc", strict=True)}
    | {"½": " 1/2", "¾": " 3/4", "¼": " 1/4", "º": "°"}
)
_MONTHS = "jan|feb|mar|apr|may|mai|jun|jul|aug|sep|sept|oct|okt|nov|dec|dez"
_ABBREVIATIONS = (
    "no|nos|nr|min|max|nom|req|reqd|thk|approx|ref|rev|cl|cat|insp|prev|orig|meas|dia|sch|pt|loc|eq|corr"
    f"|temp|incl|excl|svc|cal|cert|equip|exam|repl|inst|comm|ret|allow|{_MONTHS}|[a-z]"
)
_SENTENCE_END = re.compile(
    rf"\b(?:{_ABBREVIATIONS})\.|(?:^|(?<=\n))\d\d?\.|\d\.(?= (?:\d|(?:{_MONTHS})))|([.!?])\s+", re.IGNORECASE
)
_LEADER = re.compile(r"(?<=[A-Za-z).#])(?<!\.\.):? ?(?:[._] ?){4,}+:? ?")  # "Class ........ 2"
NEGATION = re.compile(
    r"\b(?:no(?![. ]*\d)|not|never|nil|none|neither|nor|without|free (?:of|from)|clear of|absence|nothing"
    r"|zero)\b|n't",
    re.IGNORECASE,
)
_FULL_LINE = 60
_LONGEST_SENTENCE = 800


@dataclass(frozen=True, eq=False, slots=True)
class Text:
    """A cell's words in plain characters, with their address."""

    text: str
    cell: Cell
    page: Page
    document: Document

    def saying(self, text: str) -> "Text":
        return replace(self, text=text)

    @property
    def box(self) -> Box | None:
        return self.cell.box if self.cell.HasField("box") else None

    def source(self, quote: str = "") -> Evidence:
        return Evidence(
            document=self.document.name,
            sha256=self.document.sha256,
            page=self.page.number,
            box=self.box,
            cell=self.cell.address,
            quote=quote or self.cell.text,
        )


@dataclass(eq=False)
class Strip:
    """A table's row or a printed line. Strips with the same `grid` have their cells in common columns."""

    cells: list[Text]
    grid: int
    margin: bool = False
    wrapped: list[Text] = field(default_factory=list)  # Words that ran on below a row.

    @cached_property
    def filled(self) -> list[Text]:
        return [cell for cell in self.cells if cell.text]

    @property
    def text(self) -> str:
        return " ".join(cell.text for cell in self.filled)


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


def plain(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_PLAIN))
    return _LEADER.sub(": ", re.sub(r"[^\S\n]+", " ", text)).strip()


def one_line(text: str) -> str:
    return " ".join(text.split())


def sentences(text: str) -> list[str]:
    ends = [found.end() for found in _SENTENCE_END.finditer(text) if found[1]]
    pieces = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [part for piece in pieces for part in _bounded(piece) if part]


def _bounded(sentence: str) -> list[str]:
    """Keeps the cost of matching a text with no full stops in step with its length."""
    return [sentence] if len(sentence) <= _LONGEST_SENTENCE else textwrap.wrap(sentence, _LONGEST_SENTENCE)


def strips_of(document: Document) -> list[Strip]:
    strips: list[Strip] = []
    grid = 0
    for page in document.pages:
        line: Strip | None = None
        for block in page.blocks:
            if block.HasField("table"):
                grid, line = grid + 1, None
                for row in block.table.rows:
                    strips.append(Strip([Text(plain(c.text), c, page, document) for c in row.cells], grid))
                continue
            cells = [Text(plain(cell.text), cell, page, document) for cell in block.line.cells]
            if line and _runs_on(line, cells) and not block.line.margin:
                line.cells[0] = _joined(line.cells[0], cells[0])
            elif cells:
                grid += not (line and len(line.cells) == len(cells))
                line = Strip(cells, grid, margin=block.line.margin)
                strips.append(line)
    return strips


def _runs_on(line: Strip, cells: list[Text]) -> bool:
    if len(line.cells) != 1 or len(cells) != 1 or line.margin:
        return False
    above, below = line.cells[0], cells[0]
    if not above.box or not below.box or above.cell.doubt != below.cell.doubt or len(above.text) > 2000:
        return False
    if below.box.y0 - above.box.y1 > 1.2 * (below.box.y1 - below.box.y0) or re.match(
        r"[^.]{1,30}:", below.text
    ):
        return False
    unfinished = not above.text.endswith((".", "!", "?"))
    is_prose = len(re.findall(r"\b[a-z]{2,}", above.text)) >= 5 or above.text.isupper()
    return unfinished and (below.text[:1].islower() or (len(above.text) >= _FULL_LINE and is_prose))


def _joined(above: Text, below: Text) -> Text:
    upper, lower = above.cell.box, below.cell.box
    box = Box(x0=min(upper.x0, lower.x0), y0=upper.y0, x1=max(upper.x1, lower.x1), y1=lower.y1)
    cell = Cell(text=f"{above.cell.text} {below.cell.text}", box=box, doubt=above.cell.doubt)
    return Text(f"{above.text} {below.text}", cell, above.page, above.document)


def overlap(one: Text, other: Text) -> float:
    """The width that two cells have in common; negative for the gap between them."""
    return min(one.cell.box.x1, other.cell.box.x1) - max(one.cell.box.x0, other.cell.box.x0)
