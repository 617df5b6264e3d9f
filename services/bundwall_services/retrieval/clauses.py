"""Splits a parsed document into its clauses."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from bundwall.v1.documents_pb2 import Clause
from bundwall.v1.intake_pb2 import Cell, Document, Table

Place = tuple[int, ...]
_NUMBER = (
    r"(?:(?P<word>(?i:section|clause|article|rule|part|paragraph|annex|appendix))\s+|§\s*)?"
    r"(?P<number>(?:[A-Z][.-]?)?\d{1,3}(?:[.-]\d{1,3}){0,4}|(?(word)[A-Z]|[A-Z](?=\.\s)))"
)
_NUMBERED = re.compile(
    rf"(?:- (?=\d+\.\d))?{_NUMBER}[.):]?(?:\s+[-–—:]\s+|\s+|$)(?P<rest>(?:[A-Z(\"“].*)?)", re.S
)
_ITEM = re.compile(
    r"[-•●▪–*·]\s|\(?(?:[a-z]|[ivx]{1,4}|\d{1,2})\)\s|(?:[a-z]|\d{1,2})\.\s|(?:\w+ ){0,3}\w+: "
)
_RUN_IN_HEADING = re.compile(r"(?P<heading>[^.:]{3,60}?)(?:[.:]| [–—-])\s+(?P<text>[A-Z(].*)", re.S)
_SENTENCE_WORD = re.compile(r"\b(?:shall|must|is|are|may|will|should|has|have|means)\b")
_UNFINISHED = re.compile(r"(?:\b(?:clauses?|sections?|[Cc]lass|Table|Revision|and|or|to|in|of|under|by)|,)$")
_CONTENTS_ENTRY = re.compile(r"(?:(?:\. ?){4}|…) ?\d{1,4}$")
_UNSEEN = (Cell.HIDDEN, Cell.STRUCK_THROUGH)
VERBATIM = ("code", "json")
# Formats whose lines end where the paper or the window did, not the paragraph.
_WRAPPED = ("pdf", "image", "text", "csv", "xlsx", "")
_LONG_CLAUSE = 5000  # Characters. A longer one is cut again at the headings within it.
_ANNEXES = 1000  # Lettered parts sort after numbered ones.


@dataclass(frozen=True)
class _Piece:
    """A line of text, or a whole table."""

    page: int
    text: str
    doubtful: bool
    is_table: bool = False
    # The file says so, by a style or the size of its type.
    is_heading: bool = False
    is_sheet: bool = False  # It never goes on with the table of the page before.


def visible_text(cell: Cell) -> str:
    return "" if cell.doubt in _UNSEEN else " ".join(cell.text.split())


def split_clauses(document: Document) -> list[Clause]:
    """The first clause is whatever stands before the first heading, and may be empty."""
    if document.format in VERBATIM:
        lines = (cell.text for page in document.pages for block in page.blocks for cell in block.line.cells)
        return [Clause(page=1, text="\n".join(lines))]
    pieces = list(_pieces(document))
    starts = _starts(pieces)
    wrapped = document.format in _WRAPPED
    bounds = [0, *starts, len(pieces)]
    clauses = [_clause("", pieces[: bounds[1]], wrapped=False)]
    for start, end in pairwise(bounds[1:]):
        number, rest = starts[start]
        first = replace(pieces[start], text=rest, is_heading=pieces[start].is_heading and not number)
        clauses.append(_headed_clause(number, [first, *pieces[start + 1 : end]], wrapped))
    return clauses


def _pieces(document: Document) -> Iterator[_Piece]:
    boxed = Counter(_boxed_header(block.table) for page in document.pages for block in page.blocks)
    for page in document.pages:
        for block in page.blocks:
            if block.HasField("table"):
                header = _boxed_header(block.table)
                if not (header and boxed[header] > 1 and page.number > 1):
                    for piece in _table_pieces(page.number, block.table):
                        yield replace(piece, is_sheet=bool(page.title))
            elif not block.line.margin:
                paragraph = " ".join(cell.text for cell in block.line.cells if cell.doubt not in _UNSEEN)
                for text in (" ".join(line.split()) for line in paragraph.splitlines()):
                    if text and not _CONTENTS_ENTRY.search(text[-20:]):
                        is_heading = bool(block.line.heading) and len(text) < 200
                        yield _Piece(page.number, text, _doubtful(block.line.cells), is_heading=is_heading)


def _boxed_header(table: Table) -> str:
    """The text, less its page number, of a table that may be a running header. Otherwise empty."""
    text = " ".join(cell.text for row in table.rows[:6] for cell in row.cells)
    is_header = len(table.rows) <= 6 and re.search(r"\b(?:rev|revision|issue|version|page)\b", text, re.I)
    return re.sub(r"(?:page|sheet)\W*\d+|\d+ (?:of|/) \d+", "#", text, flags=re.I) if is_header else ""


def _doubtful(cells: Sequence[Cell]) -> bool:
    return any(cell.doubt and cell.doubt not in _UNSEEN for cell in cells)


def _table_pieces(page: int, table: Table) -> Iterator[_Piece]:
    rows = [[visible_text(cell).replace("|", "¦") for cell in row.cells] for row in table.rows]
    for index, row in enumerate(table.rows):
        for column, cell in enumerate(row.cells):
            for below in rows[index + 1 : index + cell.row_span]:
                below[column] = rows[index][column]  # Each row must read on its own.
    rows = [row for row in rows if any(row)]
    doubtful = any(_doubtful(row.cells) for row in table.rows)
    if _is_page_layout(rows):
        yield from (_Piece(page, " ".join(filter(None, row)), doubtful) for row in rows)
    elif rows:
        yield _Piece(page, "\n".join(" | ".join(row) for row in rows), doubtful, is_table=True)


def _is_page_layout(rows: list[list[str]]) -> bool:
    """Whether the table only sets clause numbers beside their text."""
    firsts = [row[0] for row in rows if row[0]]
    numbers = [first for first in firsts if re.fullmatch(rf"{_NUMBER}\.?", first)]
    return bool(rows) and (
        len(rows[0]) == 1
        or (len(rows[0]) <= 3 and len(numbers) >= len(firsts) - 1 and any("." in n[:-1] for n in numbers))
    )


def _starts(pieces: list[_Piece]) -> dict[int, tuple[str, str]]:
    """Numbers come first, then the headings that the file marks, then lines that look like headings."""
    marked = _marked_starts(pieces)
    if not (starts := _numbered_starts(pieces)):
        return marked or _heading_starts(pieces)
    # A numbered list under headings is no outline: its numbers stand after the first heading, on no heading.
    is_list = (
        marked
        and min(marked) < min(starts)
        and not any(pieces[i].is_heading or "." in starts[i][0] for i in starts)
    )
    if is_list and len(marked) > 1:
        return marked
    for start, end in pairwise([0, *starts, len(pieces)]):
        if sum(len(piece.text) for piece in pieces[start:end]) > _LONG_CLAUSE:
            starts |= {index: marked[index] for index in range(start + 1, end) if index in marked}
    return dict(sorted(starts.items()))


def _marked_starts(pieces: list[_Piece]) -> dict[int, tuple[str, str]]:
    """A title is a heading too, but stays with the title block under it."""
    starts: dict[int, tuple[str, str]] = {}
    in_front = True
    for index, (before, piece) in enumerate(pairwise(pieces), 1):
        after = pieces[min(index + 1, len(pieces) - 1)]
        in_front = in_front and piece.page == 1 and not before.text.endswith((".", "。"))
        over_labels = after.is_table or after.is_heading or re.match(r"(?:- )?[\w. ]{2,30}:", after.text)
        if piece.is_heading and not (in_front and over_labels):
            starts[index], in_front = ("", piece.text), False
    return starts


def _numbered_starts(pieces: list[_Piece]) -> dict[int, tuple[str, str]]:
    """By position: the clause's number and the rest of its first line."""
    starts: dict[int, tuple[str, str]] = {}
    last: Place = ()
    first_title, last_item = "", 0
    for index, piece in enumerate(pieces):
        match = None if piece.is_table else _NUMBERED.fullmatch(piece.text)
        before = pieces[index - 1].text if index else ""
        if not match or _UNFINISHED.search(before):
            continue
        place, title = _place(match["number"]), match["rest"].lower().rstrip(" .0123456789")
        if title and title == first_title and place <= last and _only_headings(pieces, starts):
            starts, last = {}, ()  # What came before was the table of contents.
        if len(place) == 1 and last and place[0] == last_item + 1 and _is_item(place, last, match["rest"]):
            last_item += 1
        elif _follows(place, last, before.endswith(".") or pieces[index - 1].is_table):
            first_title = first_title if starts else title
            starts[index], last, last_item = (match["number"], match["rest"]), place, 0
    return starts if len(starts) > 1 else {}


def _place(number: str) -> Place:
    parts = re.findall(r"[A-Z]|\d+", number)
    place = tuple(int(part) if part.isdigit() else _ANNEXES + ord(part) - ord("@") for part in parts)
    return place[:-1] if len(place) > 1 and place[-1] == 0 else place


def _follows(place: Place, last: Place, after_a_stop: bool) -> bool:
    """Figures start lines too. A clause number moves on from the last by a small step."""
    if not last:
        return all(part <= 1 or part > _ANNEXES for part in place) or len(place) > 1
    if place <= last:
        return False
    shared = next(
        (i for i, pair in enumerate(zip(place, last, strict=False)) if pair[0] != pair[1]), len(last)
    )
    was = last[shared] if shared < len(last) else 0
    step = place[shared] - (max(was, _ANNEXES) if place[shared] > _ANNEXES else was)
    return step <= (10 if after_a_stop else 2) and all(part <= 3 for part in place[shared + 1 :])


def _is_item(place: Place, last: Place, rest: str) -> bool:
    """Whether a number that continues a list inside a clause does so, rather than open the next section."""
    return place[0] != last[0] + 1 or (len(last) > 1 and not _is_heading(rest))


def _only_headings(pieces: list[_Piece], starts: dict[int, tuple[str, str]]) -> bool:
    return all(_is_heading(piece.text) for piece in pieces[min(starts) : max(starts)])


def _heading_starts(pieces: list[_Piece]) -> dict[int, tuple[str, str]]:
    """For a document without numbers: short lines that stand over a sentence or a table."""
    return {
        index: ("", piece.text)
        for index, (piece, after) in enumerate(pairwise(pieces))
        if index
        and not piece.is_table
        and piece.text[0].isupper()
        and _is_heading(piece.text)
        and not re.search(r":|\d{2}", piece.text)
        and (after.is_table or (after.text[0].isupper() and not _is_heading(after.text)))
    }


def _is_heading(text: str) -> bool:
    return (
        len(text.split()) <= 9 and not text.endswith((".", ",", ";", ":")) and not _SENTENCE_WORD.search(text)
    )


def _headed_clause(number: str, pieces: list[_Piece], wrapped: bool) -> Clause:
    page = pieces[0].page
    if not pieces[0].text and pieces[1:] and not pieces[1].is_table:
        pieces = pieces[1:]  # The number stood on a line of its own.
    first, heading = pieces[0], ""
    run_in = _RUN_IN_HEADING.fullmatch(first.text)
    runs_on = len(pieces) > 1 and pieces[1].text[0].islower() and not _ITEM.match(pieces[1].text)
    if first.is_heading:
        heading, pieces = first.text, pieces[1:]
    elif run_in and len(run_in["heading"].split()) <= 7 and _is_heading(run_in["heading"]):
        heading, pieces = run_in["heading"], [_Piece(page, run_in["text"], first.doubtful), *pieces[1:]]
    elif _is_heading(first.text) and not runs_on and not _UNFINISHED.search(first.text):
        heading, pieces = first.text, pieces[1:]
    clause = _clause(number, pieces, wrapped)
    clause.heading, clause.page = heading, page
    return clause


def _clause(number: str, pieces: list[_Piece], wrapped: bool) -> Clause:
    parts: list[str] = []
    for index, piece in enumerate(pieces):
        parts += _joined(pieces[index - 1], piece, wrapped) if index else [piece.text]
    page = pieces[0].page if pieces else 1
    return Clause(number=number, page=page, text="".join(parts), doubtful=any(p.doubtful for p in pieces))


def _joined(before: _Piece, piece: _Piece, wrapped: bool) -> list[str]:
    if before.is_table and piece.is_table and piece.page > before.page and not piece.is_sheet:
        heading, (first, _, rest) = before.text.partition("\n")[0], piece.text.partition("\n")
        if first.count("|") == heading.count("|"):  # The table goes on, with or without its heading.
            return ["\n", rest if first == heading else piece.text]
    if before.is_table or piece.is_table:
        return ["\n\n", piece.text]
    mid_sentence = (
        _UNFINISHED.search(before.text[-20:]) and piece.text[0].isalnum() and ")" not in piece.text[:4]
    )
    if not wrapped or before.text.endswith(":") or (_ITEM.match(piece.text) and not mid_sentence):
        return ["\n", piece.text]
    return ["" if re.search(r"\w-$", before.text[-2:]) else " ", piece.text]
