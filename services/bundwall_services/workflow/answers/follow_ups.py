"""Completes a follow-up from the question before it. Earlier answers play no part, so a document that has
gone cannot come back through one."""

import re

from bundwall_services.workflow.answers.question import REVISION, Notion, Question

_OPENING = re.compile(r"(?:(?:and|but|so|ok(?:ay)?),? )?(?:(?:what|how) about |same for )?", re.I)
_ASKS = re.compile(
    r"\b(?:who|whom|whose|what|which|when|where|why|how)\b|^(?:can|is|are|do|does|must|may|should)\b", re.I
)
_POINTS_BACK = re.compile(r"\b(?:it|its|that|this|they|them|their|those|these|one|then)\b", re.I)
_MOST_CARRIED = 4
_LONGEST = 400  # Characters. A chain of fragments must not grow without end.


def complete(new: Question, earlier: Question) -> str:
    """A question that stands by itself is left as it is."""
    if fragment := _fragment(new.text):
        return _varied(earlier, new, fragment)
    if _stands_alone(new):
        return new.text
    carried = [
        old
        for old in sorted(earlier.notions, key=lambda notion: not notion.technical)
        if old.forms[0][0] != "how" and not any(_are_alike(old, each) for each in new.notions)
    ]
    about = [_said(earlier, notion) for notion in carried[:_MOST_CARRIED]]
    if (revision := REVISION.search(earlier.text)) and not REVISION.search(new.text):
        about.append(revision[0] if revision["named"] else "the old revision")
    return f"About {', '.join(about)}. {new.text}" if about else new.text


def _fragment(text: str) -> str:
    """The "Class 2" of "And what about Class 2?"."""
    rest = _OPENING.sub("", text, count=1)
    is_short = len(rest.split()) <= (8 if rest != text else 3)
    return rest.rstrip("?. ") if is_short and rest.isascii() and not _ASKS.search(rest) else ""


def _stands_alone(question: Question) -> bool:
    terms = [notion for notion in question.notions if notion.technical]
    if len(terms) > 1 or any(each.equipment or each.label or each.is_setting for each in question.notions):
        return True
    return not _POINTS_BACK.search(question.text) and (bool(terms) or len(question.notions) > 2)


def _varied(earlier: Question, new: Question, fragment: str) -> str:
    """The earlier question, with each new notion in the place of its like."""
    changes = {
        (old.words[0].start, old.words[-1].end): _said(new, notion)
        for notion in new.notions
        if (old := next((old for old in earlier.notions if _are_alike(old, notion)), None))
    }
    revision, old_revision = REVISION.search(new.text), REVISION.search(earlier.text)
    if revision and old_revision:
        changes[old_revision.span()] = revision[0]
    text = earlier.text
    for (start, end), said in sorted(changes.items(), reverse=True):
        text = text[:start] + said + text[end:]
    all_placed = len(changes) == len(new.notions) + bool(revision)
    return text if all_placed else f"{text.rstrip('?')[:_LONGEST]}, {fragment}?"


def _are_alike(one: Notion, other: Notion) -> bool:
    if one.label and other.label:
        return one.label.series == other.label.series
    if one.technical and other.technical:
        return bool(one.equipment and other.equipment) or not set(one.forms).isdisjoint(other.forms)
    return one.forms[0] == other.forms[0]


def _said(question: Question, notion: Notion) -> str:
    return question.text[notion.words[0].start : notion.words[-1].end]
