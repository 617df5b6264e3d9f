"""What the report is about: the kind of equipment, its class and service, and the report's number."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bundwall_services.workflow.inspection.report import EquipmentType, Value

from .dates import without_dates
from .equipment_tag import TagCandidate
from .labels import Phrase
from .questions import Questions
from .tags import LINE_NUMBER, VESSEL_TAG, is_line_number
from .vocabulary import meanings

_CLASSES = {
    spelling: number
    for series in ("1 2 3 4", "i ii iii iv", "one two three four")
    for number, spelling in enumerate(series.split(), 1)
}
_CLASS = re.compile(
    r"""(?:(?<![\w./"-])|(?<=class)|(?<=class-)|(?<=cl\.)|(?<=cl)|(?<=cl-))(0?[1-4](?:\.0)?|(?-i:I{1,3}"""
    r"""|IV)|one|two|three|four)"""
    r"""(?![\w/"%#]|[.,-]\d|-\w| ?(?:mm|in\b|inch|of\b))""",
    re.IGNORECASE,
)
_OPENS_A_FIELD = re.compile(r"(?:^|[:=])\W*(?:(?:[1-4]|I{1,3})\W+|[A-Z]\w{1,4} / )*$")
_BOX = re.compile(r"([☒☑■✓✔]|\[ ?[xX] ?\])|[☐□]|\[ ?\]")
_INJECTION = re.compile(r"injection[\s-]*(?:point|quill|circuit|pt)", re.IGNORECASE)


def _lean(text: str) -> int:
    """1 towards piping, -1 towards a vessel."""
    means = meanings(text)
    return ("piping" in means) - ("vessel" in means)


def equipment_type(
    phrases: list[Phrase], tag: TagCandidate | None, components: list[str], questions: Questions
) -> EquipmentType:
    titles = sum(
        _lean(p.text) for p in phrases[:6] if ":" not in p.text and "service" not in meanings(p.label)
    )
    codes = " ".join(phrase.text for phrase in phrases)
    score = 4 * sum(map(_lean, components)) / len(components) + 2 * max(-1, min(1, titles))
    score += 2 * bool(re.search(r"API\W?570|B31\.", codes)) - 2 * bool(re.search(r"API\W?510|VIII", codes))
    score += 2 * bool(_classes(phrases))
    if tag:
        name = tag.value.value
        score += 2 * _lean(tag.label) + 3 * is_line_number(name)
        score -= bool(VESSEL_TAG.fullmatch(name)) * (1 if LINE_NUMBER.fullmatch(name) else 2)
    kind: EquipmentType = "piping" if score >= 0 else "vessel"
    if abs(score) < 2:
        question = "Is this piping or a pressure vessel?"
        questions.ask(
            "equipment_type", question, read=kind, also=["piping_class"], choices=["piping", "vessel"]
        )
    return kind


def _classes(phrases: list[Phrase]) -> dict[int, Value[int]]:
    found: dict[int, Value[int]] = {}
    for phrase in phrases:
        text = _without_unticked(without_dates(phrase.text))
        for match in _CLASS.finditer(text):
            naming = replace(phrase, text=text).naming(match.start())
            label = re.split(r"[,;]|\d{3}(?<!570)", naming)[-1] or naming
            # After the label may stand a choice of classes, or a specification: "1 2 3", "A1A / 2".
            before = text[: match.start()]
            is_field = _OPENS_A_FIELD.search(before)
            label = f"{phrase.label} {before}" if is_field and before.strip() and ":" not in before else label
            if _names_class(label if is_field else " ".join(label.split()[-2:])) and not _names_other_class(
                label
            ):
                number = _CLASSES[match[1].lower().lstrip("0").removesuffix(".0")]
                found.setdefault(
                    number, Value[int](value=number, printed=match[0], source=phrase.origin.source())
                )
    return found


def _without_unticked(text: str) -> str:
    """Blanks the boxes of a choice, and the figures beside empty ones. The rest keeps its place."""
    boxes = list(_BOX.finditer(text))
    if not boxes:
        return text
    boxes_lead = bool(text[boxes[-1].end() :].strip())
    edges = [text.rfind(":", 0, boxes[0].start()) + 1, *(box.start() for box in boxes), len(text)]
    for i, box in enumerate(boxes):
        start, end = edges[i + boxes_lead : i + boxes_lead + 2]
        if not box[1]:
            text = text[:start] + _CLASS.sub(_blanks, text[start:end]) + text[end:]
    return _BOX.sub(_blanks, text)


def _blanks(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _names_class(label: str) -> bool:
    means = meanings(label)
    return "class" in means or ("grade" in means and bool(means & {"service", "equipment"}))


def _names_other_class(label: str) -> bool:
    return "not_class" in meanings(label) and "570" not in label


def piping_class(phrases: list[Phrase], questions: Questions) -> Value[int] | None:
    found = _classes(phrases)
    chosen = found[min(found)] if found else None
    if len(found) != 1:
        why = "more than one service class" if found else "no service class"
        question = f"The report gives {why}. Which is in the circuit register?"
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


def service(phrases: list[Phrase]) -> Value[str] | None:
    for label, value, phrase in _fields(phrases):
        means = meanings(label)
        if (
            "service" in means
            and not means & {"class", "in_service", "date", "quantity"}
            and re.search(r"[A-Za-z]{3}", without_dates(value))
        ):
            return phrase.value(value)
    return None


def report_number(phrases: list[Phrase]) -> Value[str] | None:
    numbered = [
        (meanings(label), phrase.value(value))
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
