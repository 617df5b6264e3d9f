"""The words and attachments that point to a kind of request. The examples then correct what each is worth."""

import re
from collections.abc import Sequence
from typing import NamedTuple, get_args

from bundwall_services.workflow.request.planning.conversions import wanted_unit
from bundwall_services.workflow.request.state import Medium
from bundwall_services.workflow.tools.units import amounts

_HINTING, _LIKELY, _TELLING, _SURE = 1, 2, 3, 4


class Cue(NamedTuple):
    label: str  # A label in examples.toml, or how it begins.
    worth: int
    pattern: str


_WORDS = (
    Cue("inspection", _HINTING, r"thickness|ut\b|ultrasonic|survey|gauging|wall|readings|ndt|corro|t-?min"),
    Cue("inspection", _HINTING, r"[ct]mls?\b|circuit|(?:remaining|shortest) life|in service|next inspection"),
    Cue("inspection", _TELLING, r"assess\b|evaluat|disposition|fit(?:ness)?[ -]for|approval note|inspect\b"),
    Cue("question", _LIKELY, r"^(?:what|who|when|where|which|why|how)\b"),
    Cue("question", _LIKELY, r"^(?:is|are|can(?! you| i (?:get|have))|may|must|does|do we|should|shall)\b"),
    Cue("question", _HINTING, r"allowed|permitted|required?|limit|approv|sign|according|rule|m(?:ax|in)imum"),
    Cue("question", _HINTING, r"clause|search|look up|how (?:often|long)|deadline|mention|define"),
    Cue("summary", _TELLING, r"summar|sum up|gist|tl;?dr|overview|recap|abstract|digest|condense|synopsis"),
    Cue("summary", _TELLING, r"rundown|outline|nutshell|short(?:en| version)|highlights|brief|about\W*$"),
    Cue("summary", _TELLING, r"(?:main|key) (?:point|idea|finding|requirement|takeaway)"),
    Cue("summary/briefing", _TELLING, r"slides?\b|deck|presentation|powerpoint|pptx"),
    Cue("comparison", _SURE, r"compar|differ|diff\b|contrast|redline|side by side|discrepan|amended"),
    Cue("comparison", _TELLING, r"versus|vs\b|changed|changes|altered|what.s new"),
    Cue("comparison", _HINTING, r"rev(?:ision)?s?\.? ?\d|revision|version|edition|the(?:se)? two|between"),
    Cue("code", _TELLING, r"(?:de)?bug|refactor|repo(?:sitory)?\b|codebase|unit tests?|patch|docstring"),
    Cue("code", _LIKELY, r"function|code\b|module|exception|api\b|traceback|(?-i:\w+Error\b|[a-z]+_[a-z]+)"),
    Cue("code", _HINTING, r"fix|add\b|rename|rewrite|implement|update|upgrade|migrate|port\b|clean up"),
    Cue("data", _LIKELY, r"count\b|total|average|median|sum of|top \w+|most|highest|lowest|rank|filter"),
    Cue("data", _LIKELY, r"(?:by|per|each) (?:unit|month|week|day|shift|area|tag|type|crew|equipment)"),
    Cue("data", _LIKELY, r"(?:last|this|past) (?:\w+ )?(?:month|quarter|year|week)|(?:since|in) 20\d\d"),
    Cue("data", _TELLING, r"work orders?|downtime|historian|backlog|dataset|pareto|mt[bt][fr]|correlat"),
    Cue("data", _HINTING, r"how many|failures?|costs?\b|spend|logs?\b|overdue|rows|share|frequency"),
    Cue("drawing", _SURE, r"p ?& ?ids?|pid\b|drawing|diagram|flow ?sheet|schematic"),
    Cue("drawing", _LIKELY, r"isolat|trace|upstream|downstream|connect|bypass|feeds|valves?"),
    Cue("drawing", _HINTING, r"(?-i:(?<!-)[A-Z]{1,3}-\d{1,4}[A-Z]?\b)"),
    Cue("guide", _TELLING, r"(?:walk|take|talk|guide|lead) (?:me|us)|steps?\b|checklist|hand-?over"),
    Cue("guide", _SURE, r"what (?:do|should) (?:i|we) do|what (?:now|first|next)"),
    Cue("guide", _LIKELY, r"alarm|tripped|leaking|fire\b|spill|lost\b|emergency|smell|how do (?:i|we)"),
    Cue("other", _TELLING, r"convert|square root"),
    Cue("other/calculation", _HINTING, r"calculat|work out|compute"),
    Cue("other/chart", _SURE, r"plot|chart|graph|histogram|visuali[sz]e"),
    Cue("other/conversion", _TELLING, r"excel|xlsx|spreadsheet|workbook"),
    Cue(
        "other/reading",
        _TELLING,
        r"ocr\b|transcri|type (?:\w+ )?(?:up|out)|read out|describe|text\b|says?\W*$",
    ),
    Cue("other/program", _TELLING, r"(?:^|and |please )(?:run|execute) (?:th|it|a\b)|simulat|use python"),
    Cue("other/program", _HINTING, r"script|python|print"),
)
_PATTERNS = [re.compile(rf"(?<!\w)(?:{cue.pattern})", re.I) for cue in _WORDS]
_ARITHMETIC = re.compile(r"[\d)] ?(?:[*+×÷^]|[-x/] |% of) ?[\d(]")
# In the order of what `cues` gives. With no label, only the examples say what it is worth.
CUES = (
    *_WORDS,
    *(Cue("code" * (medium == "program"), _HINTING, medium) for medium in get_args(Medium)),
    Cue("inspection", -_TELLING, "no file"),
    Cue("comparison", _HINTING, "two files"),
    Cue("other/calculation", _HINTING, "an amount"),
    Cue("other/calculation", _TELLING, "amounts, or a sum"),
    Cue("", 0, "few words"),
)


def cues(text: str, media: Sequence[Medium]) -> list[bool]:
    figures = amounts(text)
    measured = any(figure.unit for figure in figures)
    is_sum = _ARITHMETIC.search(text) or (measured and (len(figures) > 1 or wanted_unit(text)))
    return [
        *(bool(pattern.search(text)) for pattern in _PATTERNS),
        *(medium in media for medium in get_args(Medium)),
        not media,
        len(media) == 2,
        measured,
        bool(is_sum),
        len(text.split()) < 4,
    ]
