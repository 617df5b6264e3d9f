"""A request to convert one figure. Words that could change its meaning are never passed over."""

import re

from bundwall_services.workflow.request.state import PlanStep, Unclear
from bundwall_services.workflow.tools.units import UNIT, Amount, amounts, fits, pressure_datum

INTO = re.compile(rf"(?i)(?:\b(?:to|in|into|as)|->|→|=)\s*(?P<unit>{UNIT})(?=\W*(?:$|please|and\b|;))")
_HOW_MANY = re.compile(rf"(?i)\bhow many (?P<unit>{UNIT})")
_DIFFERENCE = re.compile(
    r"(?i)\b(?:differen\w+|rise|drop|increase|decrease|delta ?t?|[dΔ]t|change (?:of|in)|span|approach)\b"
)
_IDLE = re.compile(
    r"(?i)a|an|and|are|as|be|calculate|can|change|conver\w+|could|do|does|equals?|equivalent|express|for|from"
    r"|give|how|i|in|into|is|it|make|many|me|much|need|of|our|please|pls|put|s|save|tell|that|the|there|this"
    r"|to|turn|want|what|whats|would|you|word|excel|slides?"
    r"|corrosion|design|flow|length|loss|mass|operating|pressure|rate|reading|set|speed|temp|temperature"
    r"|test|thickness|torque|velocity|volume|wall|weight"
)
_PRESSURE_UNIT = r"(bar|psi|pa|cm[2²])"
_SPELLINGS = {
    rf"{_PRESSURE_UNIT} (?:g|gauge|gage)\b|(cm[2²])g\b": r"\1\2(g)",
    rf"{_PRESSURE_UNIT} ?\(?abs(?:olute)?\b\)?": r"\1(a)",
    r"^(\D*?)\b(?:minus|negative) (?=\d)": r"\1-",
    r"(?<![\w.,])([1-9]\d{0,2})[ \u00a0\u202f](\d{3})(?![\d/])": r"\1\2",
    r"(?<![\w.,])([1-9]\d{0,2})\.(\d{3},\d)": r"\1\2",
    r"(\d) ?(?:ft|foot|feet|') ?(\d+(?:\.\d+)?) ?(?:inch(?:es)?\b|in\b|\")": r"\1 ft + \2 inch",
}


def respelt(text: str) -> str:
    """Signs, thousands and datums, as the calculator takes them."""
    for typed, plain in _SPELLINGS.items():
        text = re.sub(typed, plain, text, flags=re.I)
    return text


def wanted_unit(text: str) -> str:
    text = respelt(text)
    found = _HOW_MANY.search(text) or INTO.search(text)
    return found["unit"] if found else ""


def conversion(text: str) -> PlanStep | None:
    """None if it asks for something else. `text` ends with the answers to what this has asked back."""
    given, unit = amounts(text), wanted_unit(text)
    if not (unit and len(given) == 1 and given[0].unit):
        return None
    amount, answers = given[0], {each.strip(" .").lower() for each in text.split(";")[1:]}
    rest = re.sub(rf"(?<!\w){re.escape(unit)}(?!\w)", " ", f"{text[: amount.start]} {text[amount.end :]}")
    rest = _DIFFERENCE.sub(" ", re.sub(r"(?i); *(?:gauge|absolute)\b", " ", rest))
    strange = [word for word in re.findall(r"\w+", rest) if not _IDLE.fullmatch(word)]
    if re.search(r"[*×÷^+]|\b(?:pi|sqrt)\b|π", rest) or (strange and not fits(amount.unit, unit)):
        return None
    if strange and "yes" not in answers:
        raise Unclear(
            f"Should {amount.text} only be converted to {unit}, whatever “{strange[0]}” means for it?"
            " Answer yes, or give the sum in figures."
        )
    figure = _with_datum(amount, unit, answers)
    if _DIFFERENCE.search(text) and fits(amount.unit, "K"):
        label = f"a difference of {figure} in {unit}"
        return PlanStep(tool="calculate", input=f"{figure} - 0 {amount.unit}", unit=unit, label=label)
    return PlanStep(tool="calculate", input=figure, unit=unit, label=f"{figure} in {unit}")


def _with_datum(amount: Amount, unit: str, answers: set[str]) -> str:
    if pressure_datum(amount.unit) or not pressure_datum(unit) or not fits(amount.unit, unit):
        return amount.text
    for datum in ("gauge", "absolute"):
        if datum in answers:
            return f"{amount.text}({datum[0]})"
    raise Unclear(f"Is {amount.text} gauge or absolute?")
