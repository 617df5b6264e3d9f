"""The steps of one section. Every paragraph ends up in a step, or as a warning or note on one."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.guides_pb2 import GuideQuote, GuideStep
from bundwall_services.workflow.guide.reading.paragraphs import BULLET, Paragraph
from bundwall_services.workflow.guide.reading.sections import Section, is_aside
from bundwall_services.workflow.guide.reading.ways import is_case
from bundwall_services.workflow.guide.reading.wording import WARNING, is_order

DOUBTFUL = "It was read from a poor scan. Check it against the page."
_HAZARD_COLUMN = re.compile(r"[^:]{0,20}(?:warning|caution|hazard|danger|safety|precaution)[^:]{0,20}:", re.I)


def quote(paragraph: Paragraph, source: Evidence, clause: str = "") -> GuideQuote:
    quoted = GuideQuote(text=paragraph.text, citation=source)
    quoted.citation.MergeFrom(Evidence(page=paragraph.page, clause=clause, quote=paragraph.text))
    return quoted


def read_steps(section: Section, source: Evidence) -> list[GuideStep]:
    paragraphs = _listed(section)
    starts = _starts(paragraphs)
    steps: list[GuideStep] = []
    waiting: list[tuple[Paragraph, bool]] = []  # For the next step, and whether each is a warning.
    last = Paragraph("", 0)

    def flush() -> None:
        for each, is_warning in waiting:
            (steps[-1].warnings if is_warning else steps[-1].notes).append(quote(each, source, section.label))
            mark_doubt(steps[-1], each)
        waiting.clear()

    for index, paragraph in enumerate(paragraphs):
        is_item = paragraph.label not in ("", BULLET)
        if index in starts:
            steps.append(_step(last := paragraph, starts[index], section, source))
            flush()
        elif is_aside(paragraph) or not steps:
            waiting.append((paragraph, bool(WARNING.match(paragraph.text))))
            if steps and not waiting[-1][1] and len(waiting) == 1:  # A note may go with either step.
                flush()
        elif waiting and not is_item and not is_case(paragraph.text):
            waiting.append((paragraph, waiting[-1][1]))
        elif _is_part_of(paragraph, last):
            steps[-1].text += f"\n{_with_label(paragraph)}"
            _add_columns(steps[-1], paragraph, source)
            flush()
        else:
            waiting.append((paragraph, False))
            flush()
    if steps:
        flush()
    for step in steps:
        step.citation.quote = step.text = step.text.strip()
    return steps


def _is_part_of(paragraph: Paragraph, step: Paragraph) -> bool:
    """Other prose only explains the step."""
    is_unfinished = step.heading or not step.text.endswith((".", "!"))
    is_listed = paragraph.label or paragraph.columns or paragraph.text[:1].islower()
    return bool(is_unfinished or is_listed or is_order(paragraph.text) or is_case(paragraph.text))


def _with_label(paragraph: Paragraph) -> str:
    return paragraph.text if paragraph.label in ("", BULLET) else f"{paragraph.label}) {paragraph.text}"


def _listed(section: Section) -> list[Paragraph]:
    """With the bullets that the parser does not give, and the numbers that Markdown works out."""
    paragraphs, items = section.paragraphs, section.items
    if not items:
        orders = (at for at, each in enumerate(paragraphs) if is_order(each.text) or "?" in each.text)
        first = next(at for at in orders if not is_aside(paragraphs[at]))
        return [
            each
            if at < first or (at > first and is_case(each.text, plain=True))
            else replace(each, label=BULLET)
            for at, each in enumerate(paragraphs)
        ]
    # Where a colon may open an inner list, the numbers cannot be known.
    if {each.label for each in items} == {"1"} and not any(each.text.endswith(":") for each in items):
        numbers = {id(each): str(number) for number, each in enumerate(items, 1)}
        return [replace(each, label=numbers.get(id(each), each.label)) for each in paragraphs]
    return paragraphs


def _starts(paragraphs: Sequence[Paragraph]) -> dict[int, str]:
    """By place, the label of each paragraph that starts a step."""
    items = set(map(id, Section(paragraphs=list(paragraphs)).items))
    numbered = {at: each.label for at, each in enumerate(paragraphs) if id(each) in items}
    named = {at: label for at, label in numbered.items() if paragraphs[at].says_step}
    places, starts = list(named or numbered), {}
    outer, at = "", 0
    while at < len(places):
        run = 0
        while at + run < len(places) and numbered[places[at + run]] == str(run + 1):
            run += 1
        after = numbered[places[at + run]] if at + run < len(places) else ""
        if (outer.isdigit() and after == str(int(outer) + 1)) or ("." in outer and "." in after):
            at += run  # An inner list, after which the outer one goes on.
        elif outer.isdigit() and run > int(outer) and paragraphs[places[at - 1]].text.endswith(":"):
            at += int(outer)  # Under step 2, an inner 1 and 2 seem to go on with step 3.
        starts[places[at]] = outer = numbered[places[at]]
        at += 1
    return starts


def _step(paragraph: Paragraph, label: str, section: Section, source: Evidence) -> GuideStep:
    number = "" if label == BULLET else label
    under = f"{section.label}, step {number}" if number and section.label else section.label
    clause = number if "." in number or not section.label else under
    step = GuideStep(
        number=number,
        text=paragraph.text,
        citation=quote(paragraph, source, clause).citation,
        section=f"{section.label} {section.heading}".strip(),
        state="open",
    )
    _add_columns(step, paragraph, source)
    return step


def _add_columns(step: GuideStep, row: Paragraph, source: Evidence) -> None:
    for column in row.columns:
        cell = quote(replace(row, text=column), source, step.citation.clause)
        cell.citation.quote = column.partition(": ")[2] or column
        is_warning = _HAZARD_COLUMN.match(column) or WARNING.match(cell.citation.quote)
        (step.warnings if is_warning else step.notes).append(cell)
    mark_doubt(step, row)


def mark_doubt(step: GuideStep, paragraph: Paragraph) -> None:
    if paragraph.doubtful and DOUBTFUL not in step.marks:
        step.marks.append(DOUBTFUL)
