"""Reads the title block: a field's value stands after its label, in the label's cell, or in the next cell."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from bundwall.v1.sheets_pb2 import TitleBlock
from bundwall_services.intake.pid.lettering.text import Text, holds, middle, top_to_bottom
from bundwall_services.intake.pid.marks import Box
from bundwall_services.intake.pid.tags.grammar import NAMED_DRAWING, drawing_in
from bundwall_services.intake.scan.pixels import Pixels

NUMBER = r"\.? ?(?:N[O0]|NR|NUMBER|#)"
# How each field is labelled, and what its value looks like.
FIELDS = {
    "number": (rf"(?:DRAWING|DWG|DRG|DOC|DOCUMENT|P&ID){NUMBER}", r"(?=.*\d).{3,40}"),
    "title": (r"(?:DRAWING |DWG\.? )?(?:TITLE|NAME OF DRAWING)", r".{3,200}"),
    "revision": (rf"REV(?:ISI?ON)?(?:{NUMBER})?", r"[A-Z]{0,2}[\d.]{0,5}"),
    "sheet": (rf"(?:SHEET|SHT)(?:{NUMBER})?", r"\d{1,3}\w?( ?(OF|/) ?\d{1,3})?"),
    "date": (r"DATE", r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2,4}"),
}
OTHER_LABELS = r"SCALE|PROJECT|CLIENT|(DRAWN|CHECKED|APPROVED)( ?BY)?"
# The edge of a cell may be read as an I.
LABEL = re.compile(
    rf"[I|]?({'|'.join(label for label, _ in FIELDS.values())}|{OTHER_LABELS})(?![A-Z])[.: ]*", re.I
)
# A date that is too long for its cell runs into the next one's label.
DATE_RUN_ON = re.compile(r"[\d./-]{8,10}(?=[A-Z])")
DIAGRAM = re.compile(r"\bP ?&? ?ID\b|DIAGRAM", re.I)
INK = 190


def read_title_block(texts: Sequence[Text], grey: Pixels) -> TitleBlock:
    height, width = grey.shape
    level = [text for text in texts if not text.vertical or text.text == "1"]  # It reads alike any way up.
    edging = [part for t in level if t.box[1] > 0.7 * height or t.box[0] > 0.8 * width for part in _fields(t)]
    # Nearest the bottom right corner first: a table of revisions has the same labels, farther off.
    edging.sort(key=lambda text: -text.box[0] - 2 * text.box[1])
    found = {
        field: next(
            (value for value in _values(label, edging, grey) if value and re.fullmatch(form, value, re.I)), ""
        )
        for field, (label, form) in FIELDS.items()
    }
    if not found["title"] and any(found.values()):
        corner = [t for t in edging if t.box[0] > 0.6 * width and t.box[1] > 0.75 * height]
        titles = [text for text in corner if DIAGRAM.search(text.text) and len(text.words) > 2]
        found["title"] = max(titles, key=lambda text: text.height).text if titles else ""
    if not found["number"] and (named := NAMED_DRAWING.search(found["title"])):
        found["number"], found["title"] = drawing_in([named[0]]), found["title"].replace(named[0], "").strip()
    found["sheet"] = re.sub(r" ?(OF) ?", r" \1 ", found["sheet"])
    return TitleBlock(**found)


def title_labels(texts: Sequence[Text], grey: Pixels) -> list[Text]:
    """The labels of its cells."""
    height, width = grey.shape
    corner = (text for text in texts if text.box[0] > 0.55 * width and text.box[1] > 0.7 * height)
    return [text for text in corner if LABEL.fullmatch(text.text) or _is_labelled(text.text)]


def _is_labelled(text: str) -> bool:
    return bool((label := LABEL.match(text)) and ":" in label[0])


def _fields(text: Text) -> Iterator[Text]:
    """One row may hold several, as in "DRAWING NO: 4400  REV: 2"."""
    first, *others = text.words
    if (date := DATE_RUN_ON.match(first.text)) and LABEL.match(text.text, date.end()):
        x0, y0, x1, y1 = first.box
        cut = x0 + (x1 - x0) * date.end() / len(first.text)
        yield Text((replace(first, text=date[0], box=(x0, y0, cut, y1)),))
        text = Text((replace(first, text=first.text[date.end() :], box=(cut, y0, x1, y1)), *others))
    start = 0
    for at in range(1, len(text.words)):
        head, tail = Text(text.words[start:at]), Text(text.words[at:])
        if (
            LABEL.match(tail.text)
            and (label := LABEL.match(head.text))
            and (label.end() < len(head.text) or tail.box[0] - head.box[2] > text.height)
        ):
            yield head
            start = at
    yield Text(text.words[start:])


def _values(label: str, texts: list[Text], grey: Pixels) -> Iterator[str]:
    for text in texts:
        if not (labelled := re.match(rf"[I|]?{label}(?![A-Z])[.: ]*", text.text, re.I)):
            continue
        x0, y0, x1, y1 = cell = _cell(text.box, grey)
        x, y = middle(text.box)
        step = text.height / 2
        beside, below = (x1 + step, y - 1, x1 + step + 1, y + 1), (x - 1, y1 + step, x + 1, y1 + step + 1)
        rest = text.text[labelled.end() :]
        boxed = x1 - x0 < grey.shape[1] / 2 and y1 - y0 < grey.shape[0] / 4
        for area in ([cell] if rest else [cell, _cell(beside, grey), _cell(below, grey)]) if boxed else []:
            own = top_to_bottom(other for other in texts if other is not text and holds(area, other.box))
            if rest:
                own = list(takewhile(lambda t: not LABEL.match(t.text), (t for t in own if t.box[3] > y)))
            if area is cell or not (own and LABEL.fullmatch(own[0].text)):  # That is another field's cell.
                yield " ".join([rest, *(other.text for other in own)]).strip()
        yield rest
        # Without rules, a value follows its label on the same row.
        reach = text.box[2], text.box[1], text.box[2] + 4 * text.height, text.box[3]
        following = (t for t in texts if t is not text and holds(reach, (*t.box[:2], t.box[0], t.box[3])))
        yield from (other.text for other in following if not LABEL.match(other.text))


def _cell(box: Box, grey: Pixels) -> Box:
    """Grows the box until each side meets a rule."""
    height, width = grey.shape
    x, y = (
        min(max(round(value), 0), limit - 1)
        for value, limit in zip(middle(box), (width, height), strict=True)
    )
    reach = max(height // 50, 12)
    top, bottom = _between(_ruled(grey, x, reach), y, round(box[1]), round(box[3]))
    across = grey[top + 3 : bottom - 2] < INK
    ruled = across.mean(axis=0) > 0.8 if len(across) else np.zeros(width, bool)
    left, right = _between(ruled, x, round(box[0]), round(box[2]))
    return left, top, right, bottom


def _ruled(grey: Pixels, x: int, reach: int) -> Pixels:
    """The rows in which a rule runs from x, either way."""
    sides = (grey[:, max(x - reach, 0) : x + 1], grey[:, x : x + reach])
    return np.asarray(np.any([(side < INK).all(axis=1) for side in sides], axis=0))


def _between(ruled: Pixels, place: int, start: int, end: int) -> tuple[int, int]:
    rules = np.flatnonzero(ruled)
    before, after = rules[rules < min(start, place)], rules[rules >= max(end, place)]
    return int(before.max(initial=0)), int(after.min(initial=len(ruled)))
