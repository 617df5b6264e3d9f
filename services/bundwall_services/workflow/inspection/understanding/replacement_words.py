"""Whether a sentence says that a pressure part has been replaced."""

import re

from .dates import dates_in
from .figures import figures_in

_PART = (
    r"spool|elbow|pipe|piece|pup|section|component|part|fitting|nozzle|head|plate|insert|tee|reducer|bend"
    r"|length"
)
_REPLACED = re.compile(
    r"replac(?:ed|ement)|\brepl\b|renew(?:ed|al)|chang(?:ed|e)[ -]?out|swapped|exchanged|substituted"
    r"|cut[ -]out|re-?spooled"
    rf"|re-?piped|re-?fabricated|rebuilt|(?:new|fresh)\s?(?:\w+ )?(?:{_PART})|(?:fitted|installed"
    rf"|welded in) new"
    rf"|newly (?:fitted|installed)|(?:{_PART})s? (?:was |were |is )?(?:changed|new\b)|like[ -]for[ -]like"
    rf"|erneuert",
    re.IGNORECASE,
)
NOT_DONE = re.compile(
    r"\b(?:to be|be|should|shall|must|will|recommend\w*|advis\w+|plan\w*|propos\w+|consider\w*|schedul(?:ed"
    r"|e for)|due|pending"
    r"|await\w*|requir(?:es|ed)\b(?! (?:thick|wall|min))|needs?|needed|not|never|none|nothing|if|next"
    r"|on order|ordered)\b"
    r"|\bno\b(?![. ]*\d)|(?:replacement|renewal) (?:thick|wall|limit|thk|min|level|value|point|criteri"
    r"|thresh)",
    re.IGNORECASE,
)
_NOT_PRESSURE_PART = re.compile(
    r"insulation|lagging|cladding|plug|gasket|bolt|stud|paint|coating|probe|cable|batter|gauge\b|couplant"
    r"|support|shoe|clamp"
    r"|label|sticker|earthing|ladder|grating|demister|tray|report|revision|certificate|wrap|sealant|jacket"
    r"|packing|(?:relief|safety) valve|\bpsv\b|steam trap|transmitter|thermowell|catalyst|internals",
    re.IGNORECASE,
)


def says_replaced(text: str) -> bool:
    for clause in re.split(r"[;.] ", text):
        found = _REPLACED.search(clause)
        if not found:
            continue
        near = clause[max(0, found.start() - 40) : found.end() + 25]
        has_date = any(printed.precision == "day" for printed in dates_in(clause))
        undone = NOT_DONE.search(
            clause[: found.end()] if has_date and found[0].lower().endswith("ed") else clause
        )
        other_thing = _NOT_PRESSURE_PART.search(near) and not re.search(
            rf"\b(?:{_PART})\b(?! support)", near, re.I
        )
        covering = re.search(
            rf"(?:{_NOT_PRESSURE_PART.pattern})\w* (?:\w+ ){{0,2}}$", clause[: found.start()], re.I
        )
        if not undone and not other_thing and not (covering and not figures_in(clause)):
            return True
    return False
