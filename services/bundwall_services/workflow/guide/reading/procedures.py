"""The procedures in one document. A manual holds several; the sections of most documents make up one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.guides_pb2 import GuideQuote, GuideStep
from bundwall.v1.intake_pb2 import Page
from bundwall_services.workflow.guide.reading.paragraphs import Paragraph, read_paragraphs
from bundwall_services.workflow.guide.reading.sections import Section, read_sections
from bundwall_services.workflow.guide.reading.steps import mark_doubt, quote, read_steps
from bundwall_services.workflow.guide.reading.timers import read_timer
from bundwall_services.workflow.guide.reading.ways import link
from bundwall_services.workflow.guide.reading.wording import TELEPHONE, WARNING

_SEVERITY = re.compile(
    r"\b(?:severity|priority|urgency|criticality|(?:risk|hazard|emergency|alert|response) "
    r"(?:level|rating|class|category))(?: level)?[:;] ([^;|]{1,60}?)(?=[;|]|\.?$|\. | [A-Z][\w ]{1,20}:)",
    re.I,
)
_TITLE_BLOCK = re.compile(r"(?!(?:use|applies|trigger|alarm|when)\b)[\w .]{2,30}: .{0,60}$", re.I)
_OCCASION = re.compile(
    r"\b(?:start-? ?up|shut-? ?down|normal|emergency|loss|failure|trip|fire|leak|spill|high|low)\b", re.I
)
_MOST_JOINED = 150
_LONGEST_CONTACT = 200


@dataclass
class Routine:
    """A procedure as the guide takes it: a whole document, or a part that stands by itself."""

    part: str  # Its heading. Empty for the whole document.
    steps: list[GuideStep]
    about: list[str]  # What the document says of when it applies.
    severity: str
    rule_out: list[GuideQuote]
    contacts: list[GuideQuote]
    only_duties: bool  # It says what shall be so, and gives no orders.
    other_parts: list[str] = field(default_factory=list)
    may_be_several: bool = False  # Its parts count from 1 or name occasions, so may be alternatives.


def read_routines(pages: Sequence[Page], source: Evidence) -> list[Routine]:
    """`source` names the document. The whole, if it can be one procedure, comes first."""
    sections = read_sections(read_paragraphs(pages))
    acting = [each for each in sections if each.gives_orders and each.role not in ("warnings", "rule_out")]
    acting = acting or [each for each in sections if each.gives_orders]
    chosen = {id(each) for each in acting} | {id(each) for each in sections if each.lays_down_duties}
    if acting:  # However its items are worded, a list among the steps is not left out.
        after = sections[sections.index(acting[0]) :]
        chosen |= {id(each) for each in after if not each.role and each.is_numbered_list}
    groups = _groups([each for each in sections if id(each) in chosen])
    if not groups:
        return []
    whole = _routine("", [each for group in groups for each in group], sections, source)
    left_out = (each for each in sections if id(each) not in chosen and not each.role)
    end = max(at for at, each in enumerate(sections) if id(each) in chosen)
    beyond = {id(each) for each in sections[end + 1 :] if each.paragraphs}
    whole.other_parts = [
        each.heading for each in left_out if each.heading and (each.is_numbered_list or id(each) in beyond)
    ]
    if len(groups) == 1:
        return [whole]
    topics = {each.topic for group in groups for each in group}
    headings = Counter(each.heading for each in sections)
    common = [
        each
        for each in sections
        if id(each) not in chosen
        and (each.topic not in topics or not (each.is_under_topic or headings[each.heading] > 1))
    ]
    parts = []
    for group in groups:
        own = {each.topic for each in group}
        related = [each for each in sections if each.topic in own]  # First, so that its own severity counts.
        related += [each for each in common if each.topic not in own and each.role != "steps"]
        parts.append(_routine(group[0].topic or group[0].heading, group, related, source))
        parts[-1].other_parts = [other[0].topic or other[0].heading for other in groups if other is not group]
    for part in parts:
        part.only_duties |= whole.only_duties and not any(each.role == "steps" for each in acting)
    if _jumps_between(whole, parts):
        return [whole]
    each_has_a_severity = all(_severity(group) for group in groups)
    if each_has_a_severity or whole.only_duties or len(whole.steps) > _MOST_JOINED:
        return parts
    restarts = sum(part.steps[0].number in ("1", "a", "") for part in parts)
    whole.may_be_several = restarts > 1 or sum(bool(_OCCASION.search(part.part)) for part in parts) > 1
    return [whole, *parts]


def _groups(sections: Sequence[Section]) -> list[list[Section]]:
    groups = [[first] for first in sections[:1]]
    for before, section in pairwise(sections):
        last, first = before.items[-1:], section.items[:1]
        counts_on = (
            last and first and last[0].label.isdigit() and first[0].label == str(int(last[0].label) + 1)
        )
        if section.topic == before.topic or counts_on:
            groups[-1].append(section)
        else:
            groups.append([section])
    return groups


def _jumps_between(whole: Routine, parts: Sequence[Routine]) -> bool:
    marks = sum(len(step.marks) for part in parts for step in part.steps)
    return marks > sum(len(step.marks) for step in whole.steps) and not whole.only_duties


def _routine(part: str, acting: Sequence[Section], related: Sequence[Section], source: Evidence) -> Routine:
    taken = {id(each) for each in acting}
    steps = _steps_with_prose(related, taken, source)
    others = [each for each in related if id(each) not in taken]
    general = [
        (paragraph, section)
        for section in others
        for paragraph in section.paragraphs
        if _guards_others(paragraph, section)
    ]
    own = list(steps[0].warnings)
    del steps[0].warnings[:]
    steps[0].warnings.extend([*(quote(each, source, section.label) for each, section in general), *own])
    for each, _ in general:
        mark_doubt(steps[0], each)
    link(steps)
    _mark_gaps(steps)
    for step in steps:
        if timer := read_timer(step.text):
            step.timer.CopyFrom(timer)
    leads = [note.text for note in steps[0].notes if not _TITLE_BLOCK.match(note.text)]
    stated = [each.text for section in others if section.role == "about" for each in section.paragraphs]
    if not stated and not leads:  # What stands under the title will have to do.
        front = (each.text for section in others[:2] if not section.role for each in section.paragraphs)
        stated = [text for text in front if len(text.split()) > 6 and not _TITLE_BLOCK.match(text)][:3]
    return Routine(
        part=part,
        steps=steps,
        about=leads + stated,
        severity=_severity(related),
        rule_out=[quote(each, source, section.label) for each, section in _under("rule_out", others)],
        contacts=list(_contacts(others, source)),
        only_duties=sum(each.gives_orders for each in acting) < len(acting) / 2,
    )


def _guards_others(paragraph: Paragraph, section: Section) -> bool:
    """For a section that gives no steps. A warning in a list that is left out goes with that list."""
    has_own_list = section.role is None and section.is_numbered_list
    return section.role == "warnings" or bool(WARNING.match(paragraph.text) and not has_own_list)


def _steps_with_prose(sections: Sequence[Section], acting: set[int], source: Evidence) -> list[GuideStep]:
    """Prose among the steps becomes notes on the step before it, and its warnings guard the step after."""
    steps: list[GuideStep] = []
    warnings: list[GuideQuote] = []
    end = max(at for at, each in enumerate(sections) if id(each) in acting)
    for at, section in enumerate(sections):
        if id(section) in acting:
            own = read_steps(section, source)
            while warnings:
                own[0].warnings.insert(0, warnings.pop())
            steps += own
            continue
        guards = (each for each in section.paragraphs if steps and _guards_others(each, section))
        warnings += [quote(each, source, section.label) for each in guards]
        if steps and (section.role == "steps" or (section.role is None and at < end)):
            steps[-1].notes.extend(quote(each, source, section.label) for each in section.paragraphs)
    return steps


def _mark_gaps(steps: Sequence[GuideStep]) -> None:
    for before, step in pairwise(steps):
        (stem, _, last), (same_stem, _, now) = before.number.rpartition("."), step.number.rpartition(".")
        if stem == same_stem and last.isdigit() and now.isdigit() and int(now) > int(last) + 1:
            step.marks.append(
                f"The numbers go from {before.number} to {step.number}. See if the page has more."
            )


def _severity(sections: Sequence[Section]) -> str:
    texts = (each.text for section in sections for each in section.paragraphs if not each.is_numbered)
    return next((found[1] for text in texts if (found := _SEVERITY.search(text))), "")


def _under(role: str, sections: Sequence[Section]) -> list[tuple[Paragraph, Section]]:
    found = ((each, section) for section in sections if section.role == role for each in section.paragraphs)
    return [(each, section) for each, section in found if not each.text.endswith(":")]


def _contacts(sections: Sequence[Section], source: Evidence) -> Iterator[GuideQuote]:
    for section in sections:
        for each in section.paragraphs:
            is_listed = section.role == "contacts" and re.search(r"\d", each.text)
            if is_listed or (len(each.text) < _LONGEST_CONTACT and TELEPHONE.search(each.text)):
                yield quote(each, source, section.label)
