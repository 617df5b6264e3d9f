"""Roundabout English, said plainly. Only questions go through this, and never a table's names or values."""

import re

from bundwall_services.workflow.count_words import NUMBER_WORDS

_SPAN = "(?:day|week|month)"
_EACH = {"day": "daily", "week": "weekly", "month": "monthly"}
_GROUP = "(?:line|shift|product|lot|batch|machine)"
_OUTCOME = r"(?:good|bad|scrap|defect(?:s|ive)?|reject(?:s|ed)?|ng|failures|failed)"
# After these, “top line” or “top defect” is the start of a longer name.
_KINDS = r"type|reason|cause|mode|categor|code|count|rate|\d|(?!this|was|is)\w+s\b"
_PLAINLY = [
    (r"\b(i|we|you)['’](?:d|m|ve|re)\b", r"\1"),
    (r"\bw/o\b", "without"),
    (r"\bw/ ", "with "),
    (rf"\b(units|pcs|parts|rejects|defects|output) ?/(?= ?{_SPAN}\b(?! shift))", r"\1 per "),
    (r"\b(units|parts|rejects|defects) a day\b(?! shift| ago)", r"\1 on average per day"),
    (rf"\b({_GROUP}|station) ?(?:#|no\.|number) ?(?=[a-z]?\d)", r"\1 "),
    (r"(?:number one|\bno\. ?1|#1) (?=defect|fault|cause|reason|reject|scrap|fail)", "top 1 "),
    (r"\bbreak ((?:\w+ ){1,4})(?:down|out) (?=by|per)", r"\1"),
    (rf"\bat (?:the )?({_GROUP}) level\b", r"by \1"),
    (r"\bon an? (daily|weekly|monthly|per[ -]\w+) basis\b", r"\1"),
    (r"\b(?:on|in) (?:a typical|an average) (day|lot|batch)\b(?! shift)", r"on average per \1"),
    (r"\b(pass|passed|fail|failed|rejected)(?: at| in| the)? (?:inspection|qc)\b(?! \w*(?<!thi)s\b)", r"\1"),
    (
        r"\b((?:did|do|does) (?:[\w-]+ ){1,3})(?<!the )(?<!a )(?:log|record|report)\b(?! have| show| say)",
        r"\1have",
    ),
    (rf"\b((?:many|much) {_OUTCOME} (?:(?!and|vs|per|of|as)\w+ ){{0,5}})produced?\b", r"\1made"),
    (rf"\bproduce[sd]?(?= (?:the )?(?:most|fewest|least|more|fewer) {_OUTCOME}\b)", "made"),
    (r"\b(?:down|stopped) for maintenance\b", "in maintenance"),
    (r"^order\b(?= the| all| \w+s by)", "sort"),
    (r"\b(?:a|any) single(?= (?:day|week|month|lot|batch)\b)|\bany one\b", "one"),
    (r"\bzero(?= (?:failures|rejects)\b)", "exactly 0"),
    (r"(yield(?: of)? [\d.]+ ?%|% yield) or better\b", r"\1 or more"),
    (r"\bup (?:to|until) and including\b", "until"),
    (r"(?<=s)/(?=(?:line|shift|lot|batch)\b)", " per "),
    (r"\b(did|does) (\S+(?: \d+)?) break down\b(?! by| per)", r"\1 \2 go down"),
    (r"\bwith (?:and|vs\.?|versus) without\b", "by"),
    (r"^((?:out )?of (?:all )?(?:the )?(?:units|parts)) inspected\b(?=.*(?:fail|pass|reject))", r"\1"),
    (
        r"(percent(?:age)? of (?:the |all )?)(?:inspected units|units inspected)(?=.*(?:fail|pass|reject))",
        r"\1units",
    ),
    (r"\bthis past\b", "past"),
    (r"\bsince (?=(?:mon|tues|wednes|thurs|fri|satur|sun)day\b)", "since last "),
    (rf"\btop (?=(?:{_GROUP}|defect|fault)(?: (?:type|reason|cause))?(?: (?!{_KINDS})|\W*$))", "top 1 "),
    (
        r"\b(?:causes|caused|causing) (?:the )?most(?: of)?(?: the| our)?(?= rejects| scrap| defects)",
        "most common cause of",
    ),
    (r"\bseparate (?=(?:\w+ )?(?:incidents|events|times|stoppages)\b)", ""),
    (r"\b((?:other than|except|excluding) \w+) (?=did\b)", r"\1, "),
    (
        r"^(?!.*(?:compar|differ|vary|distrib|split|spread|break|each))((?:what|how m).*) (?=across all)",
        r"\1 overall ",
    ),
    (r"^(?!.*\b(?:each|per|by|top)\b)(what (?:are|were) the) (?=most (?:common|frequent) )", r"\1 top "),
    (r"\b(below|above|under|over|than) zero\b", r"\1 0"),
    (r"\bmaintenance (?:stops|periods|sessions)\b", "maintenance events"),
    (r"(?<=s) (?:on|in|for) which\b", " where"),
    (
        r"\bhow (?:has|have|did|does|is) (.+) (?:chang|evolv|develop|mov)(?:ed?|ing)\b(?! from| between)",
        r"trend \1",
    ),
    (r"(?<!\bin )(?<!\bin the )(?<!date )\brange of(?! -?\d)", "minimum and maximum of"),
    (r"\b(?:a )?couple of(?= (?:day|week|month)s)", "2"),
    (r"\b(last|past) fortnight\b", r"\1 2 weeks"),
    (r"\b(last|this) wk\b", r"\1 week"),
    (r"\b(last|this) (?:mo|mth)\b", r"\1 month"),
    (r"\b(jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.(?= ?\d| [a-z])", r"\1 "),
    *(
        (rf"\b{span}[ -](?:over|on)[ -]{span}\b|\b{span}-(?:by|to)-{span}\b", each)
        for span, each in _EACH.items()
    ),
    *(
        (rf"\b(top|bottom|worst|best|last|past) {word} (?=[a-z]+s\b)", rf"\1 {number} ")
        for word, number in NUMBER_WORDS.items()
    ),
    *(
        (rf"\b(?:the )?(?:{word}) quarter\b", f"q{number}")
        for number, word in enumerate(("first|1st", "second|2nd", "third|3rd", "fourth|4th"), 1)
    ),
]


def said_plainly(question: str) -> str:
    for said, meant in _PLAINLY:
        question = re.sub(said, meant, question, flags=re.I)
    return question
