"""Files that cannot become one note: tanks, several circuits at once, and what is no thickness report."""

import re

from bundwall.errors import InvalidInput, OverLimit
from bundwall.v1.intake_pb2 import Document

from .equipment_tag import TagCandidate, tag_candidates
from .labels import Phrase
from .locations import Sheet
from .roles import is_worded
from .tags import LINE_NUMBER, TANK_TAG, VESSEL_TAG, folded, is_line_number
from .text import Strip, Text
from .vocabulary import meanings

MOST_CELLS, MOST_CHARACTERS = 200_000, 5_000_000
_OPENING_PHRASES = 200
_TITLE_PHRASES = 6
_OF_WALLS = re.compile(r"ultrason|\b[CT]MLs?\b|\bUT[TMG]?\b|corrosion|API\W?5[17]0", re.IGNORECASE)
_TANK_CODE = re.compile(r"API\W{0,2}(?:Std\W*)?6(?:53|50|20)|EEMUA\W?159")
_UNDER_PRESSURE = re.compile(r"API\W?5[17]0|pressure vessel|piping|\bdrum\b|MAWP", re.IGNORECASE)


def refuse_oversized(document: Document) -> None:
    """Unlike the parsing, this work is not done in a worker that can be killed."""
    blocks = [block for page in document.pages for block in page.blocks]
    lengths = [len(cell.text) for block in blocks for cell in block.line.cells]
    lengths += [len(cell.text) for block in blocks for row in block.table.rows for cell in row.cells]
    if len(lengths) > MOST_CELLS or sum(lengths) > MOST_CHARACTERS:
        raise OverLimit(
            "REPORT_TOO_LARGE",
            f"{document.name} has over {MOST_CELLS:,} cells and lines, or {MOST_CHARACTERS:,} characters.",
            "Send one circuit's or vessel's readings. `bundwall data add` takes a plant's whole table.",
        )


def refuse_other_files(name: str, readings: list[Sheet], phrases: list[Phrase]) -> None:
    headings = [column.heading.text for sheet in readings for column in sheet.columns]
    texts = [*(phrase.text for phrase in phrases[:_OPENING_PHRASES]), *headings]
    of_walls = any("thickness" in meanings(text) or _OF_WALLS.search(text) for text in texts)
    lengths = [
        series
        for sheet in readings
        for series in sheet.series
        if not any("quantity" in column.means for column in series.columns)
    ]
    roles = {series.role for series in lengths if is_worded(series)} - {"ignore"}
    of_equipment = any(LINE_NUMBER.search(text) or "vessel" in meanings(text) for text in texts)
    if lengths and (of_walls or len(roles) >= (2 if of_equipment else 3)):
        return
    title = phrases[:_TITLE_PHRASES]
    if of_walls:
        refuse_tank(name, title, next(iter(tag_candidates(title, set())), None), [])
    raise InvalidInput(
        "NOT_A_THICKNESS_REPORT",
        f"{name} is not a thickness report: no table of wall thickness readings was found in it.",
        "Give a report that lists measuring locations with their readings. If it is one, scan it more "
        "clearly.",
    )


def refuse_tank(name: str, phrases: list[Phrase], tag: TagCandidate | None, components: list[str]) -> None:
    if tag and is_line_number(tag.value.value):
        return
    texts = [p.whole for p in phrases if "service" not in meanings(p.label or p.text.partition(":")[0][:20])]
    by_tag = tag and (TANK_TAG.fullmatch(tag.value.value) or "tank" in meanings(tag.label))
    by_words = any("tank" in meanings(text) for text in {*texts, *components})
    is_piping = sum("piping" in meanings(part) for part in components) * 2 > len(components)
    is_something_else = is_piping or any(map(_UNDER_PRESSURE.search, texts))
    if not is_piping and (
        any(map(_TANK_CODE.search, texts)) or by_tag or (by_words and not is_something_else)
    ):
        raise InvalidInput(
            "TANK_NOT_SUPPORTED",
            f"{name} is a report on a storage tank, and tanks follow other rules (API 653).",
            "Only piping and pressure vessels can be assessed here.",
        )


def refuse_several_circuits(
    name: str, strips: list[Strip], readings: list[Sheet], phrases: list[Phrase]
) -> None:
    for tags in (_tags_above_rows(strips, readings, phrases), *map(_tags_in_rows, readings)):
        distinct = list({folded(tag): tag for tag in tags}.values())
        if len(distinct) > 1:
            raise InvalidInput(
                "SEVERAL_CIRCUITS",
                f"{name} covers more than one line or vessel ({', '.join(distinct[:6])}).",
                "Each needs a note of its own: save each one's readings as a separate file.",
            )


def _tags_in_rows(sheet: Sheet) -> list[str]:
    for column in sheet.columns:
        tags = list(dict.fromkeys(cell.text for cell in column.cells if cell.text))
        is_named = "equipment" in column.means and column.role != "id" and len(tags) < len(column.cells)
        if (
            tags
            and all(
                LINE_NUMBER.fullmatch(tag)
                or (is_named and (VESSEL_TAG.fullmatch(tag) or re.fullmatch(r"\w+-\S*\d\d\S*", tag)))
                for tag in tags
            )
            and (column.role != "id" or "equipment" in column.means)
        ):
            return tags
    return []


def _tags_above_rows(strips: list[Strip], readings: list[Sheet], phrases: list[Phrase]) -> list[str]:
    rows = {row.strip for sheet in readings for row in sheet.table.rows}
    by_cell: dict[Text, list[Phrase]] = {}
    for phrase in phrases:
        by_cell.setdefault(phrase.origin, []).append(phrase)
    tags: list[str] = []
    above: list[Phrase] = []
    for strip in strips:
        if strip not in rows:
            above += [phrase for cell in strip.filled for phrase in by_cell.get(cell, [])]
        elif above:
            tags += [tag.value.value for tag in tag_candidates(above, set())[:1] if tag.is_certain]
            above = []
    return tags
