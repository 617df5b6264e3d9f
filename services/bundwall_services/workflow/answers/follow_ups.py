"""Completes a follow-up from the question before it. Earlier answers play no part, so a document that has
gone cannot come back through one."""

import re

from bundwall_services.workflow.answers.question import REVISION, Notion, Question

_OPENING = re.compile(r"(?:(?:and|but|so|ok(?:ay)?),? )?(?:(?:what|how) about |same for )?", re.I)
_FULL_QUESTION = re.compile(
    r"\b(?:who|whom|whose|what|which|when|where|why|how)\b|^(?:can|is|are|do|does|must|may|should)\b", re.I
)
_POINTS_BACK = re.compile(r"\b(?:it|its|that|this|they|them|their|those|these|one|then|there)\b", re.I)
_MOST_SUBJECTS = 4
_LONGEST = 400  # Characters. A chain of fragments must not grow without end.


def fragment(text: str) -> str:
    """The "Class 2" of "And what about Class 2?". Empty if the text is a question in itself."""
    opening = _OPENING.match(text)
    rest = text[opening.end() if opening else 0 :].rstrip("?. ")
    is_short = len(rest.split()) <= (8 if opening and opening[0] else 3)
    return rest if is_short and rest.isascii() and not _FULL_QUESTION.search(rest) else ""


def complete(new: Question, earlier: Question) -> str:
    if rest := fragment(new.text):
        return _varied(earlier, new, rest)
    subjects = [notion for notion in new.notions if notion.technical]
    points_back = _POINTS_BACK.search(new.text) and not re.search(r"[.?!] ", new.text)
    if not (points_back and len(subjects) <= 1 and not any(notion.equipment for notion in subjects)) and (
        subjects or len(new.notions) > 2
    ):
        return new.text
    carried = [notion for notion in earlier.notions if notion.technical] or list(earlier.notions)
    carried = [old for old in carried if not any(_are_alike(old, each) for each in new.notions)]
    about = [_said(earlier, notion) for notion in carried[:_MOST_SUBJECTS]]
    about += [
        found[0] for found in [REVISION.search(earlier.text)] if found and not REVISION.search(new.text)
    ]
    return f"About {', '.join(about)}. {new.text}" if about else new.text


def _varied(earlier: Question, new: Question, rest: str) -> str:
    """The earlier question, with each new notion in the place of its like."""
    changes, unplaced = {}, False
    for notion in new.notions:
        if old := next((old for old in earlier.notions if _are_alike(old, notion)), None):
            changes[old.words[0].start, old.words[-1].end] = _said(new, notion)
        else:
            unplaced = True
    if revision := REVISION.search(new.text):
        if old_revision := REVISION.search(earlier.text):
            changes[old_revision.span()] = revision[0]
        else:
            unplaced = True
    text = earlier.text
    for (start, end), said in sorted(changes.items(), reverse=True):
        text = text[:start] + said + text[end:]
    return f"{text.rstrip('?')[:_LONGEST]}, {rest}?" if unplaced else text


def _are_alike(one: Notion, other: Notion) -> bool:
    if one.label and other.label:
        return one.label.series == other.label.series
    both_technical = one.technical and other.technical
    return bool(one.equipment and other.equipment) or (
        both_technical and not set(one.forms).isdisjoint(other.forms)
    )


def _said(question: Question, notion: Notion) -> str:
    return question.text[notion.words[0].start : notion.words[-1].end]
