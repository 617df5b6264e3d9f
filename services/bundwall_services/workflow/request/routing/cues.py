"""The words and attachments that point to one kind of request. The classifier learns what each is worth."""

import re
from collections.abc import Sequence
from typing import get_args

from bundwall_services.workflow.request.state import Medium
from bundwall_services.workflow.tools.units import amounts

_CUES = [
    re.compile(rf"(?<!\w)(?:{cue})", re.I)
    for cue in (
        r"thickness|ut\b|ultrasonic|[ct]mls?\b|survey|gauging|wall|readings|ndt|corro",
        r"assess|evaluat|disposition|fit(?:ness)?[ -]for|approval note|draft"
        r"|next inspection|inspect\b|process\b",
        r"summar|gist|tl;?dr|overview|recap|abstract|digest|condense|synopsis|rundown"
        r"|outline|nutshell|shorten"
        r"|(?:main|key) (?:point|idea|finding|requirement|takeaway)|highlights|brief",
        r"slides?\b|deck|presentation|powerpoint|pptx|briefing",
        r"compar|differ|diff\b|versus|vs\b|contrast|redline|side by side|changed|changes"
        r"|amend|what.s new|match\b",
        r"rev(?:ision)?s?\.? ?\d|revision|version|edition|these two|the two|both",
        r"bug|refactor|function|repo(?:sitory)?\b|code(?:base)?\b|module|method"
        r"|unit tests?|patch|exception|api\b"
        r"|docstring|implement|traceback|\w+Error\b|[a-z]+_[a-z]+\b|\w+\.py\b|(?:failing|add|write) tests?",
        r"fix|add\b|rename|rewrite|remove|replace\b|update|upgrade|migrate|clean up",
        r"how many|count|total|average|mean\b|median|sum of|top \w+|most|highest|lowest"
        r"|rank|pareto|mt[bt][fr]",
        r"(?:by|per|each) (?:unit|month|week|year|day|shift|area|tag|type|crew|equipment|contractor)"
        r"|(?:last|this|past) (?:\w+ )?(?:month|quarter|year|week)|(?:since|in) 20\d\d",
        r"work orders?|downtime|failures?|historian|records|backlog|costs?\b|spend"
        r"|logs?\b|dataset|overdue|rows",
        r"p ?& ?ids?|pid\b|drawing|diagram|flow ?sheet|schematic",
        r"isolat|trace|upstream|downstream|connect|bypass|feeds|valves",
        r"(?-i:\b[A-Z]{1,3}-\d{2,4}[A-Z]?\b)(?<![A-Z]-[A-Z]{3}-\d{3})",
        r"(?:walk|take|talk|guide|lead) (?:me|us)|step[ -]by[ -]step|checklist|hand-?over|next steps?"
        r"|what (?:do|should) (?:i|we) do|what now|how do (?:i|we)",
        r"alarm|tripp?|leaking|fire\b|spill|lost\b|emergency|smell|going off"
        r"|start(?:ing)?[ -]?up|shut\w*[ -]?down",
        r"convert|calculat|work out|compute|square root",
        r"plot|chart|graph|histogram|visuali[sz]e",
        r"excel|xlsx|spreadsheet|workbook|extract|tables?\b",
        r"ocr\b|transcri|type (?:\w+ )?(?:up|out)|read (?:out|th)|written|describe|the text|says?\W*$",
        r"run\b|execute|script|python|simulat|print",
        r"^(?:what|who|when|where|which|why|how)\b",
        r"^(?:is|are|can|may|must|does|do|should|shall)\b",
        r"allowed|permitted|required?|limit|approv|sign|procedure|according|rule|maximum"
        r"|minimum|how (?:often|long)",
        r"(?-i:[A-Z]{2,5}-[A-Z]{2,5}-\d+)",
    )
]
_ARITHMETIC = re.compile(r"[\d)] ?(?:[*/+×÷^]|[-x] |% of) ?[\d(]")


def cues(text: str, media: Sequence[Medium]) -> list[bool]:
    measured = sum(bool(amount.unit) for amount in amounts(text))
    return [
        *(bool(cue.search(text)) for cue in _CUES),
        *(medium in media for medium in get_args(Medium)),
        not media,
        len(media) == 2,
        measured > 0,
        measured > 1 or bool(_ARITHMETIC.search(text)),
        len(text.split()) < 4,
    ]
