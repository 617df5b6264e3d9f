"""Brings English and Traditional Chinese to one list of plain English words."""

import calendar
import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

from bundwall_services.workflow.count_words import COUNTS

PERIOD = "§"  # Stands where periods.py has cut one out.
_DIGITS = dict(zip("零一二三四五六七八九兩", [*range(10), 2], strict=True))
_TENS = {"十": 10, "百": 100, "千": 1000}
_NUMERAL = "[零一二三四五六七八九兩十百千]+"
_SPANS = {"天": "day", "日": "day", "週": "week", "周": "week", "星期": "week", "月": "month", "年": "year"}
_TOKEN = re.compile(
    r"(?<![\w.-])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d*\.\d+|\d+)(?:\.\d+)?(?![-_/.]?\d|[a-z]*[-_/]\w|[a-z]+\d)"
    r"|(?=[a-z0-9_/.-]*\d)[a-z0-9]+(?:[-_/.][a-z0-9]+)*|[^\W\d_\u2e80-\u9fff]+|[<>!]=|[^\s?!.:;()\[\]\"'“”「」。_/-]"
)
# Where Chinese has another word order, or spells a date.
_ORDER = [
    (r"(?:第 ?)?(\d+) ?(?:號|條)?(?:生產|產)?線", r" line \1 "),
    (r"(\d+) ?號機(?:台|器)?", r" machine \1 "),
    (r"([a-z]) ?型(?!號)", r" type \1 "),
    (r"前 ?(\d+) ?[名大個]", r" top \1 "),
    (r"(?:(\d{4}) ?年 ?)?第 ?([1-4]) ?季度?", r" q\2 \1 "),
    (r"(\d{4}) ?年", r" in \1 "),
    (r"哪(天|月|週|年)", r" which \1"),
]


def normalised(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("−", "-").replace("、", ",")
    text = re.sub(
        r"(?:^A|\ba) (?=[a-z]{3}|[A-Z])(?!(?:and|for|the|last|this|shift|with|line)\b)", "", text
    ).lower()
    text = re.sub(r"n't\b", " not", re.sub(r"'s\b", "", text)).replace("≥", ">=").replace("≤", "<=")
    text = re.sub(r"(?<=\d) ?min\b", " minute", text)
    text = re.sub(rf"\b({'|'.join(COUNTS)})\b", lambda found: str(COUNTS[found[1]]), text)
    return " ".join((_translated(text) if re.search("[\u4e00-\u9fff]", text) else text).split())


def tokens(text: str) -> list[str]:
    return [word for found in _TOKEN.findall(text) for word in _plain(found).split()]


@lru_cache(50_000)
def words(text: str) -> tuple[str, ...]:
    return tuple(tokens(normalised(text)))


def name_words(name: str) -> tuple[str, ...]:
    return words(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", name).upper())


def unit_words(unit: str) -> tuple[str, ...]:
    return words({"min": "minute", "h": "hour", "d": "day"}.get(unit.lower(), unit))


def as_number(word: str) -> float | None:
    return float(word) if re.fullmatch(r"-?\d{0,15}\.?\d+", word) and len(word) < 30 else None


def _plain(word: str) -> str:
    if re.search(r"\d", word):
        figure = word.replace(",", "")
        return figure if as_number(figure) is not None else re.sub(r"[-_/.]", "", word)
    glossary = _glossary()
    single = re.sub(r"(?<=\w\w)ies$", "y", word)
    single = re.sub(r"(?<=ch|sh|ss)es$|(?<=\wx)es$|(?<=\w\w[^sui])s$", "", single)
    return glossary.get(word) or glossary.get(single, single)


def _translated(text: str) -> str:
    text = re.sub(r"(?<=[哪每])一", "", text)
    # 前三天 is “the top three days” only after a superlative. Otherwise it is the days before today.
    if not re.search("最(?!近)", text):
        text = re.sub(rf"(?<![之以])前 ?(\d+|{_NUMERAL}) ?個?({'|'.join(_SPANS)})", _previous, text)
    counted = rf"{_NUMERAL}(?=[號線月日天週周個名大筆季年條台]|小時|星期)|(?<=[線前第]){_NUMERAL}"
    text = re.sub(rf"(?<!上)(?:{counted})", lambda found: str(_numeral(found[0])), text)
    text = re.sub(r"((\d+ ?月) ?\d+ ?[日號]? ?[到至~-] ?)(?=\d+ ?[日號](?!線))", r"\1\2", text)
    text = re.sub(r"(?<=月)(\d\d?)(?= ?[到至~-] ?\d+ ?月)", r"\1日", text)
    text = re.sub(r"(?:(\d{4}) ?年 ?)?(?<!\d)(1[0-2]|0?[1-9]) ?月份?(?: ?(\d\d?) ?[日號](?!線))?", _day, text)
    text = re.sub(rf"(最近|過去|近|未來) ?(\d+) ?個?({'|'.join(_SPANS)})內?", _span, text)
    for pattern, replacement in _ORDER:
        text = re.sub(pattern, replacement, text)
    text = re.sub(r"(?<=[a-z\d週月年天]) *(?:之|以)?前(?! ?\d|天)", " hitherto ", text)
    text = re.sub(r"(?<=[a-z\d週月年天]) *(?:之|以)?後", " thereafter ", text).replace("以來", " onwards ")
    text = _chinese().sub(lambda found: f" {_glossary()[found[0]]} ", text)
    return re.sub(r"([\u2e80-\u9fff])", r" \1 ", text)


def _day(found: re.Match[str]) -> str:
    return f" {found[3] or ''} {calendar.month_name[int(found[2])].lower()} {found[1] or ''} "


def _span(found: re.Match[str]) -> str:
    return f" {'next' if found[1] == '未來' else 'past'} {found[2]} {_SPANS[found[3]]} "


def _previous(found: re.Match[str]) -> str:
    return f" previous {found[1] if found[1].isdigit() else _numeral(found[1])} {_SPANS[found[2]]} "


def _numeral(text: str) -> int:
    total = digits = 0
    for sign in text:
        if sign in _TENS:
            total, digits = total + (digits or 1) * _TENS[sign], 0
        else:
            digits = digits * 10 + _DIGITS[sign]
    return total + digits


@cache
def _glossary() -> dict[str, str]:
    lines = Path(__file__).with_name("glossary.txt").read_text(encoding="utf-8").splitlines()
    entries = [line.split(": ") for line in lines if not line.startswith("#")]
    return {word: meaning for meaning, spellings in entries for word in [meaning, *spellings.split()]}


@cache
def _chinese() -> re.Pattern[str]:
    return re.compile(
        "|".join(sorted((word for word in _glossary() if not word.isascii()), key=len, reverse=True))
    )
