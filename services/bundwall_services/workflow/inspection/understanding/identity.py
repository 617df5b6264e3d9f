"""What the report is about: the tag, the kind of equipment, its class and service, and the report's number."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from bundwall.errors import InvalidInput
from bundwall_services.workflow.inspection.report import EquipmentType, Value
from bundwall_services.workflow.inspection.understanding.dates import without_dates
from bundwall_services.workflow.inspection.understanding.labels import Phrase, label_likeness
from bundwall_services.workflow.inspection.understanding.questions import Questions
from bundwall_services.workflow.inspection.understanding.tags import (
    ANY_TAG,
    LINE_NUMBER,
    TANK_TAG,
    VESSEL_TAG,
    folded,
)
from bundwall_services.workflow.inspection.understanding.vocabulary import meanings

Words = Value[str]
_CLASSES = {
    "1": 1,
    "2": 2,
    "3": 3,
    "4": 4,
    "i": 1,
    "ii": 2,
    "iii": 3,
    "iv": 4,
    "one": 1,
    "two": 2,
    "three": 3,
    "four": 4,
}
_CLASS = re.compile(
    r"""(?:(?<![\w./"-])|(?<=class)|(?<=class-)|(?<=cl\.)|(?<=cl)|(?<=cl-))(0?[1-4](?:\.0)?|(?-i:I{1,3}|IV)|one|two|three|four)"""
    r"""(?![\w/"%#]|[.,-]\d|-\w| ?(?:mm|in\b|inch|of\b))""",
    re.IGNORECASE,
)
_NOT_A_TAG = re.compile(
    r"(?:SA|A|API|ASME|B|EN|ISO|DN|NPS|SCH|P|TP|SS|X|H|CO|N)-?\d{1,3}(?:\.\d)?[A-Z]?|\d+(?:MM|MHZ|ST|ND|RD|TH)"
)
_INJECTION = re.compile(r"injection[\s-]*(?:point|quill|circuit|pt)", re.IGNORECASE)
_SURE = 3.0


@dataclass
class TagCandidate:
    value: Words
    score: float
    label: str
    position: int  # Among the phrases.


def _words(text: str, phrase: Phrase) -> Words:
    return Words(value=text, printed=text, source=phrase.origin.source())


def tag_candidates(phrases: list[Phrase], point_ids: set[str]) -> list[TagCandidate]:
    """Best first, one for each distinct tag."""
    best: dict[str, TagCandidate] = {}
    seen: Counter[str] = Counter()
    for position, phrase in enumerate(phrases):
        for tag, label in _tags_in(phrase):
            if tag in point_ids:
                continue
            candidate = TagCandidate(_words(tag, phrase), _tag_score(tag, label, phrase), label, position)
            seen[folded(tag)] += 1
            if folded(tag) not in best or candidate.score > best[folded(tag)].score:
                best[folded(tag)] = candidate
    for key, candidate in best.items():
        candidate.score += 0.5 * (seen[key] > 1)
    return sorted(best.values(), key=lambda candidate: -candidate.score)


def _tags_in(phrase: Phrase) -> Iterator[tuple[str, str]]:
    text = without_dates(phrase.text) if not LINE_NUMBER.search(phrase.text) else phrase.text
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
    means = meanings(label)
    score = (
        3.5
        if LINE_NUMBER.fullmatch(tag)
        else 2.5
        if VESSEL_TAG.fullmatch(tag) or TANK_TAG.fullmatch(tag)
        else 0
    )
    is_field = label_likeness(label) >= 0.5 or ":" in phrase.text
    in_title = "equipment" in meanings(phrase.text) or not phrase.label
    if means & {"other_reference", "calibration", "point"} or (
        "document" in means and is_field and "equipment" not in means
    ):
        return score - (1.5 if score > 3 else 4)
    if "document" in means and "identifier" in means:
        return score - 1
    if "equipment" in means:
        return score + (3.5 if is_field else 2) + 0.5 * ("identifier" in means)
    if "service" in means:
        return score - 2
    return score + (1.5 if means & {"drawing", "identifier"} else 0.5 * (in_title or phrase.text == tag))


def equipment_tag(candidates: list[TagCandidate], scanned: bool, questions: Questions) -> Words | None:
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


def refuse_tank(name: str, phrases: list[Phrase], tag: TagCandidate | None, components: list[str]) -> None:
    if tag and LINE_NUMBER.fullmatch(tag.value.value):
        return
    titles = [
        phrase.whole
        for phrase in phrases
        if "service" not in meanings(phrase.label or phrase.text.partition(":")[0][:20])
    ]
    by_code = any(re.search(r"API\W{0,2}(?:Std\W*)?6(?:53|50|20)|EEMUA\W?159", text) for text in titles)
    by_tag = bool(tag and (TANK_TAG.fullmatch(tag.value.value) or "tank" in meanings(tag.label)))
    by_words = any("tank" in meanings(text) for text in titles) + any(
        "tank" in meanings(part) for part in set(components)
    )
    pressure_code = any(
        re.search(r"API\W?5[17]0|pressure vessel|piping|\bdrum\b|MAWP", text, re.IGNORECASE)
        for text in titles
    )
    is_piping = sum("piping" in meanings(part) for part in components) * 2 > len(components)
    if by_code or ((by_tag or by_words) and not pressure_code and not is_piping):
        raise InvalidInput(
            "TANK_NOT_SUPPORTED",
            f"{name} is a report on a storage tank, and tanks follow other rules (API 653).",
            "Only piping and pressure vessels can be assessed here.",
        )


def equipment_type(
    phrases: list[Phrase], tag: TagCandidate | None, components: list[str], questions: Questions
) -> EquipmentType:
    def lean(text: str) -> int:
        means = meanings(text)
        return ("piping" in means) - ("vessel" in means)

    score = 4 * sum(map(lean, components)) / max(1, len(components))
    score += max(-2, min(2, sum(lean(p.text) for p in phrases[:6] if not p.label and ":" not in p.text)))
    codes = " ".join(phrase.text for phrase in phrases)
    score += 2 * (bool(re.search(r"API\W?570|B31\.", codes)) - bool(re.search(r"API\W?510|VIII|MAWP", codes)))
    if tag:
        score += (
            2 * lean(tag.label)
            + 3 * bool(LINE_NUMBER.fullmatch(tag.value.value))
            - 2 * bool(VESSEL_TAG.fullmatch(tag.value.value))
        )
    kind: EquipmentType = "piping" if score >= 0 else "vessel"
    if abs(score) < 2:
        question = "Is this piping or a pressure vessel?"
        questions.ask(
            "equipment_type", question, read=kind, also=["piping_class"], choices=["piping", "vessel"]
        )
    return kind


def piping_class(phrases: list[Phrase], questions: Questions) -> Value[int] | None:
    found: dict[int, Value[int]] = {}
    for phrase in phrases:
        for match in _CLASS.finditer(without_dates(phrase.text)):
            label = re.split(r"[,;(]|\d{3}(?<!570)", phrase.naming(match.start()))[-1] or phrase.naming(
                match.start()
            )
            means = meanings(label)
            next_to_it = (
                "class" in meanings(" ".join(label.split()[-3:]))
                or match.start() == 0
                or phrase.text[: match.start()].rstrip().endswith(":")
            )
            excluded = "not_class" in means and "570" not in label
            if "class" in means and next_to_it and not excluded:
                number = _CLASSES[match[1].lower().lstrip("0").removesuffix(".0")]
                found.setdefault(
                    number, Value[int](value=number, printed=phrase.text, source=phrase.origin.source())
                )
    chosen = found[min(found)] if found else None
    if len(found) != 1:
        why = (
            "The report gives more than one service class." if found else "The report gives no service class."
        )
        question = f"{why} Which is in the circuit register?"
        questions.about_value("piping_class", chosen, question, choices=["1", "2", "3"])
    return chosen


def injection_point(phrases: list[Phrase], components: list[str], questions: Questions) -> Value[bool] | None:
    for phrase, following in zip(phrases, [*phrases[1:], None], strict=False):
        text = phrase.whole
        if following and following.label == phrase.text:
            continue
        if found := _INJECTION.search(text):
            before, after = text[: found.start()], text[found.end() :]
            denied = re.search(
                r"\b(?:no|not|non|without|nor)\b(?!\.)[^,;]{0,30}$", before, re.IGNORECASE
            ) or re.match(
                r"[\w ()/]{0,20}?\W*\b(?:no|n|none|nil|false|n/?a|not)\b(?!\.? ?\d)", after, re.IGNORECASE
            )
            value = Value[bool](value=not denied, printed=text, source=phrase.origin.source(phrase.text))
            if not denied and re.search(
                r"(?:stream of|near|from|at|after|past|beyond)(?: \w+){0,2} $", before, re.IGNORECASE
            ):
                questions.about_value(
                    "injection_point",
                    value,
                    "Is this circuit registered as an injection point?",
                    ["next_inspection_years"],
                    ["yes", "no"],
                )
            return value
    if any(_INJECTION.search(part) for part in components):
        question = "A location is described as an injection point. Is the circuit registered as one?"
        questions.ask(
            "injection_point", question, read="no", also=["next_inspection_years"], choices=["yes", "no"]
        )
    return None


def _fields(phrases: list[Phrase]) -> Iterator[tuple[str, str, Phrase]]:
    for phrase in phrases:
        label, colon, value = phrase.text.partition(":")
        if colon and value.strip():
            yield label, value.strip(), phrase
        elif phrase.label and not colon:
            yield phrase.label, phrase.text, phrase


def service(phrases: list[Phrase]) -> Words | None:
    for label, value, phrase in _fields(phrases):
        means = meanings(label)
        if (
            "service" in means
            and not means & {"class", "in_service", "date", "quantity"}
            and re.search(r"[A-Za-z]{3}", without_dates(value))
        ):
            return _words(value, phrase)
    return None


def report_number(phrases: list[Phrase]) -> Words | None:
    numbered = [
        (meanings(label), _words(value, phrase))
        for label, value, phrase in _fields(phrases)
        if re.fullmatch(r"\S*\d\S*", without_dates(value).strip())
    ]
    return next(
        (
            value
            for means, value in numbered
            if "document" in means
            and not means & {"previous", "last", "calibration", "label"}
            and len(value.value) > 2
        ),
        None,
    )


def is_certain(tag: TagCandidate) -> bool:
    return tag.score >= _SURE + 1


def distinct(tags: list[TagCandidate]) -> list[str]:
    return list({folded(tag.value.value): tag.value.value for tag in tags}.values())
