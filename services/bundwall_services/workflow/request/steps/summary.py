"""A summary in the document's own sentences, drawn evenly from all of it; and the text in full."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

from bundwall.stems import stems
from bundwall_services.workflow.answers.question import FILLER
from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.deliverables import Claim
from bundwall_services.workflow.request.planning.wishes import wanted_slides
from bundwall_services.workflow.request.state import CAVEATS
from bundwall_services.workflow.request.steps.passages import Part, Passage, sections
from bundwall_services.workflow.request.steps.tables import grid_table
from bundwall_services.workflow.request.steps.work import Work
from bundwall_services.workflow.tools.reading import Reading
from bundwall_services.workflow.tools.units import amounts

T = TypeVar("T")
_SHARE, _FEWEST_SENTENCES, _MOST_SENTENCES, _MOST_SECTIONS = 0.25, 8, 80, 50
_BULLETS, _LONGEST_BULLET = 5, 150
_MOST_QUOTED, _MOST_NAMED = 1000, 5
_LEANS_BACK = re.compile(
    r"(?:It|Its|This|These|They|Their|That|Those|Such|Otherwise|However|Then|In \w+ other)\b"
)
_BINDING = re.compile(r"\b(?:shall|must|prohibited|forbidden|recommend\w*|conclu\w+|caused?|found)\b", re.I)


def summarise(work: Work) -> str:
    readings = work.readings()
    for_slides = any(step.tool == "write_pptx" for step in work.task.data.plan)
    slides = max((wanted_slides(work.task.data.words) - 2) // len(readings), 1)  # Less cover and sources.
    for reading in readings:
        parts = sections(reading)
        worth = _worth(parts, for_slides)
        if (
            for_slides
            and len(parts) > 1
            and parts[0].heading == "Opening"
            and reading.outline.document.number
        ):
            # The title block goes, and what binds stays.
            parts[0].passages = [each for each in parts[0].passages if _BINDING.search(each.statement.text)]
            parts = [part for part in parts if part.passages]
        for part in parts:
            part.passages = [each for each in part.passages if not _is_scrap(each)] or part.passages
        total = sum(len(part.passages) for part in parts)
        share = min(max(_SHARE, _FEWEST_SENTENCES / max(total, 1)), _MOST_SENTENCES / max(total, 1))
        quoted: set[int] = set()
        for part in _regrouped(parts, slides) if for_slides else _merged(parts, _MOST_SECTIONS):
            count = _BULLETS if for_slides else max(round(len(part.passages) * share), 1)
            heading = f"{reading.name}: {part.heading}" if len(readings) > 1 else part.heading
            for stretch in _split(part.passages, count):
                quoted.add(id(best := max(stretch, key=worth)))
                work.find(heading, best.claim(reading, heading))
        if passed_over := [part for part in parts if quoted.isdisjoint(map(id, part.passages))]:
            work.find(CAVEATS, _unquoted(reading, passed_over))
    names = " and ".join(reading.name for reading in readings)
    cited = sum(each.section != CAVEATS for each in work.step.findings)
    return f"{names} in {counted(cited, 'cited statement')}"


def _unquoted(reading: Reading, parts: Sequence[Part]) -> Claim:
    names = "; ".join(part.heading[:40] for part in parts[:_MOST_NAMED])
    more = f"; and {len(parts) - _MOST_NAMED:,} more" * (len(parts) > _MOST_NAMED)
    text = f"Sections of {reading.name} that were read, but found no room, include: {names}{more}."
    return Claim(text=text, kind="missing", evidence=[reading.place(parts[0].passages[0].clause.page)])


def quote(work: Work) -> str:
    readings = work.readings()
    for reading in readings:
        set_out(work, reading)
    described = any(step.tool == "describe" for step in work.task.data.plan)
    what = "A model's description" if described else "The text"
    return f"{what} of {' and '.join(reading.name for reading in readings)}"


def set_out(work: Work, reading: Reading) -> None:
    passages = [(part.heading, passage) for part in sections(reading) for passage in part.passages]
    for heading, passage in passages[:_MOST_QUOTED]:
        finding = work.find(heading, passage.claim(reading, heading))
        if passage.rows:
            finding.table = grid_table(heading, passage.rows, finding.claim.evidence, typed=False)
            finding.claim.text = passage.lead or f"A table of {counted(len(passage.rows), 'row')}."
    if len(passages) > _MOST_QUOTED:
        page = passages[_MOST_QUOTED][1].clause.page
        work.warn(f"{reading.name} is set out only up to page {page}. `bundwall read` shows all of a file.")


def _is_scrap(passage: Passage) -> bool:
    """A letterhead, a label or a signature."""
    text = passage.statement.text
    return not text.endswith((".", "。")) and len(stems(text)) < 5


def _worth(parts: Sequence[Part], for_slides: bool) -> Callable[[Passage], float]:
    """High for a sentence that stands alone, is about what the document is about, and binds or measures."""

    def content(passage: Passage) -> set[str]:
        return set(stems(passage.statement.text)) - FILLER

    uses = Counter(stem for part in parts for passage in part.passages for stem in content(passage))
    most = math.log(max(uses.values(), default=1) + 1)

    def worth(passage: Passage) -> float:
        text, words = passage.statement.text, content(passage)
        return (
            sum(math.log(uses[stem]) for stem in words) / most / max(len(words), 6)
            + 0.4 * any(amount.unit for amount in amounts(text))
            + 0.3 * bool(_BINDING.search(text))
            + (0.8 if passage.clause.number else 0.2) * passage.opens_clause  # It has the condition.
            + 0.4 * bool(passage.lead or (passage.rows and not for_slides))
            - 0.6 * bool(_LEANS_BACK.match(text))
            - 0.8 * (not text.endswith((".", "。")))
            - for_slides * max(len(text) + len(passage.clause.heading) - _LONGEST_BULLET, 0) / 100
        )

    return worth


def _split(items: Sequence[T], count: int) -> list[Sequence[T]]:
    count = min(count, len(items))
    return [items[len(items) * place // count : len(items) * (place + 1) // count] for place in range(count)]


def _merged(parts: Sequence[Part], most: int) -> list[Part]:
    return [
        Part(_heading(group), [passage for part in group for passage in part.passages])
        for group in _split(parts, most)
    ]


def _heading(group: Sequence[Part]) -> str:
    if len(group) == 1:
        return group[0].heading
    names = [re.sub(r"^\d+ ", "", part.heading) for part in group]
    return " · ".join(names) if len(names) <= 4 else f"From “{names[0]}” to “{names[-1]}”"


def _regrouped(parts: list[Part], count: int) -> list[Part]:
    """Just so many parts, if there are sentences enough."""
    parts = _merged(parts, count)
    while 0 < len(parts) < count:
        place = max(range(len(parts)), key=lambda at: len(parts[at].passages))
        if len(halves := _split(parts[place].passages, 2)) < 2:
            break
        heading = parts[place].heading
        parts[place : place + 1] = [Part(f"{heading} ({n})", list(half)) for n, half in enumerate(halves, 1)]
    return parts
