"""Which of the codes on a report is the tag of its line or vessel."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from bundwall_services.workflow.inspection.report import Value

from .dates import without_dates
from .labels import Phrase, label_likeness
from .questions import Questions
from .tags import ANY_TAG, LINE_NUMBER, TANK_TAG, VESSEL_TAG, folded
from .vocabulary import meanings

_NOT_A_TAG = re.compile(
    r"(?:SA|A|API|ASME|B|EN|ISO|DN|NPS|SCH|P|TP|SS|X|H|CO|N)-?\d{1,3}(?:\.\d)?[A-Z]?|\d+(?:MM|MHZ|ST|ND|RD"
    r"|TH)"
)
_LOOSE_TAG = re.compile(r"""(?=.*\d\d)(?:[A-Z\d"]{1,5}(?:[ -][A-Z\d"]{1,5}){1,5}|[a-z\d"]+(?:-[a-z\d]+)+)""")
_SURE = 3.0


@dataclass
class TagCandidate:
    value: Value[str]
    score: float
    label: str

    @property
    def is_certain(self) -> bool:
        return self.score >= _SURE + 1


def tag_candidates(phrases: list[Phrase], point_ids: set[str]) -> list[TagCandidate]:
    """Best first, one for each distinct tag."""
    best: dict[str, TagCandidate] = {}
    seen: Counter[str] = Counter()
    for phrase in phrases:
        for tag, label in _tags_in(phrase):
            if tag in point_ids:
                continue
            candidate = TagCandidate(phrase.value(tag), _tag_score(tag, label, phrase), label)
            seen[folded(tag)] += 1
            if folded(tag) not in best or candidate.score > best[folded(tag)].score:
                best[folded(tag)] = candidate
    for key, candidate in best.items():
        candidate.score += 0.5 * (seen[key] > 1)
    return sorted(best.values(), key=lambda candidate: -candidate.score)


def _tags_in(phrase: Phrase) -> Iterator[tuple[str, str]]:
    text = without_dates(phrase.text) if not LINE_NUMBER.search(phrase.text) else phrase.text
    label, _, value = text.rpartition(": ") if text.count(": ") == 1 else (phrase.label, "", text)
    if (
        _LOOSE_TAG.fullmatch(value)
        and meanings(label) & {"equipment", "quantity"} == {"equipment"}
        and not LINE_NUMBER.search(value)
    ):
        yield value, label
        return
    matches = list(LINE_NUMBER.finditer(text))
    matches += ANY_TAG.finditer(LINE_NUMBER.sub(lambda found: " " * len(found[0]), text))
    after = 0
    for found in sorted(matches, key=lambda match: match.start()):
        tag = re.sub(r" ?- ?", "-", found[0])
        label = phrase.naming(found.start(), after)
        has_both = re.search(r"\d", tag) and re.search(r"[A-Z]", tag)
        is_whole_field = (
            tag == phrase.text and "identifier" in meanings(label) and len(tag) > 3 and re.search(r"\d", tag)
        )
        if (has_both or is_whole_field) and len(tag) > 3 and not _NOT_A_TAG.fullmatch(tag):
            yield tag, " ".join(label.split()[-4:])
            after = found.end()


def _tag_score(tag: str, label: str, phrase: Phrase) -> float:
    if _NOT_A_TAG.fullmatch(tag.replace(" ", "-")):
        return 0.0
    is_line = bool(LINE_NUMBER.fullmatch(tag))
    score = 3.5 if is_line else 2.5 if VESSEL_TAG.fullmatch(tag) or TANK_TAG.fullmatch(tag) else 0.0
    means = meanings(label)
    is_field = (
        ":" in phrase.text or label_likeness(phrase.label) > 0.5 or (phrase.label and phrase.text == tag)
    )
    if means & {"other_reference", "calibration"} or means & {"point", "equipment"} == {"point"}:
        return score - (0.5 if is_line else 4)
    if meanings(" ".join(label.split()[-2:])) & {"neighbour"}:
        return score - 2
    if (
        means & {"document", "survey"}
        and "identifier" in means
        and ("document" in means or "equipment" not in means)
    ):
        return score - 3
    if not is_field:
        # A title, or a sentence.
        titled = meanings(phrase.text) & {"equipment", "thickness", "document", "survey"}
        return score + (_SURE if "equipment" in means or (titled and phrase.text.endswith(tag)) else 0.5)
    if "equipment" in means:
        return score + 3.5 + 0.5 * ("identifier" in means)
    if means & {"service", "document"}:
        return score - (2 if "service" in means or is_line else 4)
    return score + (1.5 if means & {"drawing", "identifier"} else 0.5)


def equipment_tag(candidates: list[TagCandidate], scanned: bool, questions: Questions) -> Value[str] | None:
    if not candidates or candidates[0].score <= 0:
        questions.about_value("equipment_tag", None, "No line number or equipment tag was found. What is it?")
        return None
    best = candidates[0]
    rivals = [other.value.value for other in candidates[1:] if best.score - other.score < 1.5]
    tag = best.value.value
    if rivals or best.score < _SURE:
        question = "Which line or equipment is this report about?"
        questions.about_value("equipment_tag", best.value, question, choices=[tag, *rivals[:8]])
    elif scanned and re.search(
        r"\d[OIl]\d|-[OIl]\d{2}|\d{2}[Ol](?:-|$)|^[OIl]\d|^\dO-|-0[A-Z]+-|-[A-Z]0-|-[A-Z][IlO][A-Z]$", tag
    ):
        questions.about_value(
            "equipment_tag", best.value, "The scan may have confused a letter and a digit in the tag."
        )
    return best.value
