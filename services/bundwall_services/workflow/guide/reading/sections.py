"""Finds the headings among the paragraphs, and what each section is for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from bundwall_services.workflow.guide.reading.paragraphs import BULLET, Paragraph
from bundwall_services.workflow.guide.reading.wording import NOTE, WARNING, Role, is_order, role_of

_RUN_IN = re.compile(
    r"(purpose|scope|symptoms|applicability|when to use|use when|rule out|possible causes|references"
    r"|definitions|responsibilities)[.:] (.+)",
    re.I,
)
_DUTY = re.compile(r"\b(?:shall|must|should)\b")
_LOOK_AHEAD = 12


@dataclass
class Section:
    heading: str = ""
    label: str = ""
    role: Role | None = None
    topic: str = ""  # The nearest heading, its own included, that names a subject.
    is_under_topic: bool = True  # And not merely after it.
    paragraphs: list[Paragraph] = field(default_factory=list)

    @property
    def items(self) -> list[Paragraph]:
        """Those of its outermost list."""
        listed = [each for each in self.paragraphs if each.label and not is_aside(each)]
        lettered = [each for each in listed if each.label != BULLET]
        letters = [each for each in lettered if not each.is_numbered]
        pairs = pairwise(lettered)
        resumes = any(
            one.is_numbered and not two.is_numbered and two.label.lower() != "a" for one, two in pairs
        )
        if lettered and lettered[0].label.lower() == "a" and (resumes or len(letters) > len(lettered) / 2):
            return letters
        return [each for each in listed if each.is_numbered] or lettered or listed

    @property
    def is_numbered_list(self) -> bool:
        """And not lines that happen to start with figures, as addresses do."""
        labels = [each.label for each in self.items if each.is_numbered]
        ends = [int(re.split(r"\D", label)[-1]) for label in labels]
        steps_of_one = sum(after in (before + 1, 1) for before, after in pairwise([0, *ends]))
        return bool(labels) and steps_of_one >= len(ends) // 2

    @property
    def gives_orders(self) -> bool:
        items = self.items
        if items and self.role == "steps":
            return True
        if not items:  # Word and Markdown leave no trace of a bullet.
            items = [each for each in self.paragraphs if not is_aside(each)]
        orders = sum(
            each.says_step or "?" in each.text or (is_order(each.text) and " shall " not in each.text)
            for each in items
        )
        is_listed = self.is_numbered_list
        least = 1 if self.role == "steps" or (is_listed and not self.role) else 2
        return orders >= max(least, len(items) * (0.3 if is_listed else 0.5)) and (
            is_listed or self.role in ("steps", None)
        )

    @property
    def lays_down_duties(self) -> bool:
        """As a standard does: "Dampers should be tested"."""
        duties = sum(bool(_DUTY.search(each.text)) for each in self.items)
        return self.role is None and duties >= max(2, len(self.items) / 3)


def is_aside(paragraph: Paragraph) -> bool:
    is_marked = WARNING.match(paragraph.text) or NOTE.match(paragraph.text)
    return paragraph.is_footnote or bool(is_marked and not paragraph.is_numbered)


def read_sections(paragraphs: Sequence[Paragraph]) -> list[Section]:
    paragraphs = list(_with_run_in_headings_apart(paragraphs))
    sections, topic, topic_level = [Section()], "", 0
    for index, paragraph in enumerate(paragraphs):
        following = paragraphs[index + 1 : index + _LOOK_AHEAD]
        if not _is_heading(paragraph, following) or _is_among_steps(paragraph, sections[-1], following):
            sections[-1].paragraphs.append(paragraph)
            continue
        role, level = role_of(paragraph.text), _level(paragraph)
        if role is None:
            topic, topic_level = paragraph.text.rstrip(":"), level
        elif level < topic_level:
            topic, topic_level = "", 0
        is_under = role is None or level > topic_level
        sections.append(Section(paragraph.text.rstrip(":"), paragraph.label, role, topic, is_under))
    return sections


def _with_run_in_headings_apart(paragraphs: Sequence[Paragraph]) -> Iterator[Paragraph]:
    for paragraph in paragraphs:
        if found := _RUN_IN.fullmatch(paragraph.text):
            yield replace(paragraph, text=found[1], heading=paragraph.heading or 6)
            yield replace(paragraph, text=found[2], label="", heading=0)
        else:
            yield paragraph


def _level(heading: Paragraph) -> int:
    if heading.heading:
        return heading.heading
    return heading.label.count(".") + 2 if heading.is_numbered else 2 if heading.text.isupper() else 3


def _is_among_steps(paragraph: Paragraph, section: Section, following: Sequence[Paragraph]) -> bool:
    """ "7. Notification" is a step if nothing stands under it and an order is numbered next to it."""
    if paragraph.heading or not paragraph.is_numbered:
        return False
    after = next(iter(following), None)
    if after and not after.heading and not _counts_on(paragraph, after):
        return False
    before = next((each for each in reversed(section.paragraphs) if each.is_numbered), None)
    if before and _counts_on(before, paragraph):
        return section.gives_orders
    return bool(after and not after.heading and after.text.endswith(".") and is_order(after.text))


def _counts_on(one: Paragraph, two: Paragraph) -> bool:
    stem, dot, last = one.label.rpartition(".")
    return last.isdigit() and two.label == f"{stem}{dot}{int(last) + 1}"


def _is_heading(paragraph: Paragraph, following: Sequence[Paragraph]) -> bool:
    text = paragraph.text
    if paragraph.says_step or is_aside(paragraph) or paragraph.columns or not text:
        return False
    below = next((each for each in following if each.label or each.heading), Paragraph("", 0))
    has_own_numbers = paragraph.is_numbered and below.label.startswith(f"{paragraph.label}.")
    opens_a_list = below.label == "1" and not below.heading
    role = role_of(text)
    if paragraph.heading:
        is_step = paragraph.is_numbered and (is_order(text) or text.endswith("?")) and not role
        return not is_step or has_own_numbers or opens_a_list
    if len(text.split()) > 9 or text[-1] in ".,;?!" or not text[0].isupper() or _DUTY.search(text):
        return False
    if text.lower().startswith("if "):
        return opens_a_list and not paragraph.label and "," not in text
    if role and paragraph.label != BULLET:
        return not paragraph.label.islower() and (not is_order(text) or len(text.split()) <= 2)
    if ":" in text:
        return False
    if has_own_numbers or is_order(text):
        return has_own_numbers
    if paragraph.label:
        is_titled = " " in text and all(word[0].isupper() for word in text.split() if len(word) > 4)
        has_body = bool(following) and not following[0].is_numbered
        return paragraph.is_numbered and (opens_a_list or (is_titled and has_body))
    is_in_capitals = text.isupper() and len(text) > 4 and not any(map(str.isdigit, text))
    return is_in_capitals or (opens_a_list and following[0] is below)
