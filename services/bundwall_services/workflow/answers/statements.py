"""Divides a passage into what can be quoted alone: sentences, short lists, and table rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from bundwall_services.workflow.answers.figures import figures, labels

LONGEST = 600  # Characters. Text with no sentences, such as JSON on one line, is cut here.
_CELLS = " | "
_FIELD = re.compile(r"[^|]+ \| [^|(]*\d[^|]*")  # A name and its value, so this table has no headings.
_ITEM = re.compile(r"(?:[-•*–▪]|\(?[a-z0-9]{1,3}[.)])\s")
_STOP = re.compile(
    r"(?<![ .][A-Z]\.)(?<!\b[Nn]o\.)(?<!\b(?:[Ff]ig|[Rr]e[fv]|e\.g|i\.e)\.)"
    r"(?<=[.?!])\s+(?=[A-Z“\"(•])|(?<=[。？！])"
)
_PIECE = re.compile(rf"\S.{{0,{LONGEST}}}(?=\s|$)|\S{{1,{LONGEST}}}", re.S)


@dataclass(frozen=True)
class Statement:
    text: str
    quote: str  # Each of its lines stands in the passage.
    is_row: bool = False


def statements(passage: str, headings: Sequence[str] = ()) -> list[Statement]:
    """A heading that opens the passage is none, but one such as "Class 2" is said with the first."""
    lines = [line.strip() for line in passage.strip().splitlines()]
    opens_with_heading = len(lines) > 1 and lines[0] in headings and not lines[0].endswith((".", "。", ":"))
    heading = lines.pop(0) if opens_with_heading else ""
    found = _divided(lines)
    if found and labels(heading):
        found[0] = Statement(f"{heading}: {found[0].text}", f"{heading}\n{found[0].quote}", found[0].is_row)
    return found


def _divided(lines: list[str]) -> list[Statement]:
    found: list[Statement] = []
    for shape, group in groupby(lines, _shape):
        block = list(group)
        if shape == "table" and _FIELD.fullmatch(block[0]):
            found += [Statement(row.replace(_CELLS, ": ", 1), row, is_row=True) for row in block]
        elif shape == "table" and len(block) > 1:
            found += [_row(block[0], row) for row in block[1:]]
        elif shape == "list" and found and found[-1].text.endswith(":"):
            found += _list(found.pop().quote, block)
        else:
            found += [Statement(sentence, sentence) for line in block for sentence in _sentences(line)]
    return found


def _shape(line: str) -> str:
    return "table" if _CELLS in line else "list" if _ITEM.match(line) else "prose"


def _sentences(line: str) -> Iterator[str]:
    for sentence in _STOP.split(line):
        yield from _PIECE.findall(sentence)


def _row(headings: str, row: str) -> Statement:
    """The headings are quoted too if they give the row's figures their units."""
    names, cells = headings.split(_CELLS), row.split(_CELLS)
    pairs = (f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=False) if cell)
    text = "; ".join(pairs).removesuffix(".") + "." if len(names) == len(cells) else row
    return Statement(text, f"{headings}\n{row}" if figures(headings) else row, is_row=True)


def _list(opening: str, items: list[str]) -> list[Statement]:
    parts = [items] if len(opening) + sum(map(len, items)) <= LONGEST else [[item] for item in items]
    return [Statement(" ".join([opening, *part]), "\n".join([opening, *part])) for part in parts]
