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
_ORDINALS = {"second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4, "fifth": 5, "5th": 5}
_WEEKDAYS = dict(zip("一二三四五六日", calendar.day_name, strict=True))
_SPANS = {"天": "day", "日": "day", "週": "week", "周": "week", "星期": "week", "月": "month", "年": "year"}
_MONTHS = "|".join(calendar.month_name[1:]).lower()
_TOKEN = re.compile(
    r"(?<![\w.-])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d*\.\d+|\d+)(?:\.\d+)?(?![-_/.]?\d|[a-z]*[-_/]\w|[a-z]+\d)"
    r"|(?=[a-z0-9_/.-]*\d)[a-z0-9]+(?:[-_/.][a-z0-9]+)*|[^\W\d_\u2e80-\u9fff]+|[<>!]=|[^\s?!.:;()\[\]\"'“”「」。_/-]"
)
# Where Chinese has another word order, or spells a date.
_ORDER = [
    (r"(?:第 ?(\d+) ?[號條]?|(\d+) ?號?)(?:生產|產)?線", r" line \1\2 "),  # 三條線 is three lines.
    (rf"({_MONTHS}) *的?第 ?1 ?[週周]", r"first week of \1 "),
    (rf"({_MONTHS}) *的?最後 ?(\d+) ?[週周]", r"last \2 week of \1 "),
    (rf"({_MONTHS}) *的?最後 ?(\d+) ?天", r"last \2 day of \1 "),
    (r"(?:生產|產出)了?(?=(?:多少|幾|最多|最少)[個片件顆的]?(?:不良|良品|廢品|缺陷))", "做"),
    (r"( line \d+) +(?=line \d)", r"\1 and "),
    (r"(\d+) ?號機(?:台|器)?", r" machine \1 "),
    (r"([a-z]) ?型(?!號)", r" type \1 "),
    (r"(?<![a-z\d.-])(\d|[一二三四五六七八九]) ?號?(?=[和與跟及或,] line)", r" line \1 "),
    (r"前 ?(\d+) ?[名大]", r" top \1 "),
    (r"(?:倒數|後) ?(\d+) ?名", r" bottom \1 "),
    (r"倒數第 ?(\d+) ?名?", r" nth \1 bottom "),
    (r"第 ?(\d+) ?名", r" nth \1 top "),
    (r"第 ?(\d+) ?(?=[高低多少差好大小長短])", r" nth \1 最"),
    (r"第 ?(\d\d?) ?[週周]", r" week \1 "),
    (r"([a-z]) ?班(?![別次])", r" shift \1 "),
    (r"除了?([^,的]*?)(?:以外|之外|外)", r" except \1 , "),
    (r"[跟和與]([^,跟和與]{1,14}?)(?:相比|比起來|比較起來|比)(?![率例較重])", r" vs \1 , "),
    (r"(?<=[a-z\d]) ?這(?:個批次|[個批台條])(?!月|星期|[週周季])", " "),
    (r"(top \d+ )不良(?![率數品類項原])", r"\1缺陷"),
    (r"(?:扣掉|扣除|去掉|排除|剔除)([^,的]*?)[之以]?後", r" except \1 , "),
    (r"生產(?=了|多少|幾|數|量|總|最)", "產出"),
    (r"(?:(\d{4}) ?年 ?)?第 ?([1-4]) ?季度?", r" q\2 \1 "),
    (r"(\d{4}) ?年", r" in \1 "),
    (r"(?<=[a-z\d週月年天日]) *(?:起|開始)(?:[到至](?:今天|現在|目前|今)(?:為止)?)?", " onwards "),
    (r"(?<=[a-z\d週月年天日]) *(?:至今|到現在|到目前)(?:為止)?", " onwards "),
    (r"哪(天|月|週|年)", r" which \1"),
    (r"([依按][^,]{1,12}?)來?(?:區分|分組|分)(?=[,?。]|$)", r"\1"),
]


def normalised(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("−", "-").replace("、", ",")
    text = re.sub(
        r"(?:^A|(?<!shift )(?<!type )(?<!line )(?<!grade )(?<!class )\ba)"
        r" (?=[a-z]{3}|[A-Z])(?!(?:and|for|the|last|this|shift|with|line)\b)",
        "",
        text,
    ).lower()
    text = re.sub(r"n't\b", " not", re.sub(r"'s\b", "", text)).replace("≥", ">=").replace("≤", "<=")
    text = re.sub(r"(?<=\d) ?min\b", " minute", text)
    text = re.sub(rf"\b({'|'.join(_WEEKDAYS.values()).lower()})s\b", r"all \1", text)
    text = re.sub(r"(?<=\b(?:avg|min|max))/", ",", text)
    text = re.sub(r"[?;。] *(?=\w)(?!and\b|thank|謝)", " and ", text)  # A second question.
    text = re.sub(rf"\b({'|'.join(_ORDINALS)})[ -](?=\w+st\b)(?!last|past)", _ordinal, text)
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
        if as_number(figure) is not None:
            return figure
        return re.sub(r"[-_/.]", "", word) if re.search("[a-z]", word) else word  # 30-40 is not 3040.
    glossary = _glossary()
    single = re.sub(r"(?<=\w\w)ies$", "y", word)
    single = re.sub(r"(?<=ch|sh|ss)es$|(?<=\wx)es$|(?<=\w\w[^sui])s$", "", single)
    return glossary.get(word) or glossary.get(single, single)


def _ordinal(found: re.Match[str]) -> str:
    return f"nth {_ORDINALS[found[1]]} "


def _translated(text: str) -> str:
    text = re.sub(r"(?<=[哪每])一", "", text).replace("禮拜", "星期").replace("臺", "台")
    text = re.sub("的那一?(?=[批個條台種])", "的", re.sub("平均一(?=[天批])", "平均每", text))
    text = re.sub("哪台(?=最)", "哪台機台", text)
    text = re.sub(rf"({_NUMERAL}|[\d幾哪每]|多少) ?張", r"\1個", text.replace("這一季", "本季"))
    text = re.sub(
        r"([上本這下]個?)?(週|周|星期)([一二三四五六日])(?![號線條共班個大名批種項台十]|[,和與跟及][一二三四五六])",
        _weekday,
        text,
    )
    text = re.sub(
        r"([一二三四五六七八九兩])成([一二三四五六七八九]?)(?![\d一二三四五六七八九號線])",
        r" \1十\2 % ",
        text,
    )
    text = re.sub(r"民國 ?(1\d\d) ?年|(?<!\d)(1\d\d) ?年(?= ?\d\d? ?月)", _minguo_year, text)
    text = re.sub(r"(?<=[近去])半年", "6個月", text)
    text = re.sub(r"(?<![\d/-])(\d\d?/\d\d?)-(?=\d\d?/\d)", r"\1到", text)
    text = re.sub(rf"百分之 ?([\d.]+|{_NUMERAL})", r" \1 % ", text)
    text = re.sub(r"(?<![\d/.-])(1[0-2]|0?[1-9])/(\d\d?)(?![\d/])", r"\1月\2日", text)
    # 前三天 is “the top three days” only after a superlative. Otherwise it is the days before today.
    if not re.search("最(?!近)", text):
        text = re.sub(rf"(?<![之以])前 ?(\d+|{_NUMERAL}) ?個?({'|'.join(_SPANS)})", _previous, text)
    else:
        text = re.sub(rf"(?<![之以])前 ?(\d+|{_NUMERAL}) ?[個種項]?", r"前\1名", text)
    counted = rf"{_NUMERAL}(?=[號線月日天週周個名大筆季年條台]|小時|星期)|(?<=[線前第後]){_NUMERAL}"
    text = re.sub(rf"(?<!上)(?:{counted})", _in_digits, text)
    text = re.sub(r"(\d ?[日號]|\d{4}-\d\d-\d\d) ?以後", r"\1起", text)  # Unlike 之後, it takes in the day.
    text = re.sub(r"((\d+ ?月) ?\d+ ?[日號]? ?[到至~-] ?)(?=\d+ ?[日號](?!線))", r"\1\2", text)
    text = re.sub(r"(?<=月)(\d\d?)(?= ?[到至~-] ?\d+ ?月)", r"\1日", text)
    text = re.sub(r"([今去]年)(\d+ ?月份?(?: ?\d\d? ?[日號](?!線))?)(?! ?[到至~-])", r"\2\1", text)
    text = re.sub(r"(?:(\d{4}) ?年 ?)?(?<!\d)(1[0-2]|0?[1-9]) ?月份?(?: ?(\d\d?) ?[日號](?!線))?", _day, text)
    text = re.sub(rf"(?<![近去來\d])(\d+ ?個?(?:{'|'.join(_SPANS)}))[以之]?內", r"近\1", text)
    text = re.sub(rf"(最近|過去|近|這|未來) ?(\d+) ?個?({'|'.join(_SPANS)})內?", _span, text)
    for pattern, replacement in _ORDER:
        text = re.sub(pattern, replacement, text)
    text = re.sub(r"(?<=[a-z\d週月年天]) *(?:之|以)?前(?! ?\d|天)", " hitherto ", text)
    text = re.sub(r"(?<=[a-z\d週月年天]) *(?:之|以)?後", " thereafter ", text).replace("以來", " onwards ")
    text = _chinese().sub(lambda found: f" {_glossary()[found[0]]} ", text)
    # 一百五 is 150, so a figure that ends like that is left to be asked about.
    text = re.sub(
        _NUMERAL, lambda n: n[0] if re.search("[百千][^十]$", n[0]) else f" {_numeral(n[0])} ", text
    )
    return re.sub(r"([\u2e80-\u9fff])", r" \1 ", text)


def _weekday(found: re.Match[str]) -> str:
    return f"{found[1] + found[2] if found[1] else ''} {_WEEKDAYS[found[3]].lower()} "


def _minguo_year(found: re.Match[str]) -> str:
    return f"{int(found[1] or found[2]) + 1911}年"


def _day(found: re.Match[str]) -> str:
    return f" {found[3] or ''} {calendar.month_name[int(found[2])].lower()} {found[1] or ''} "


def _span(found: re.Match[str]) -> str:
    return f" {'next' if found[1] == '未來' else 'past'} {found[2]} {_SPANS[found[3]]} "


def _previous(found: re.Match[str]) -> str:
    return f" previous {found[1] if found[1].isdigit() else _numeral(found[1])} {_SPANS[found[2]]} "


def _in_digits(found: re.Match[str]) -> str:
    """The 八 of AOI-2八月 must not run on from the code before it."""
    runs_on = re.match(r"[a-z\d]", found.string[found.start() - 1 : found.start()])
    return " " * bool(runs_on) + str(_numeral(found[0]))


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
