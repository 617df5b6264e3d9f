"""Over a wall below its minimum, a conclusion in words that are not understood is put to a person."""

from bundwall_services.workflow.inspection.report import Report, Statement

from .answers import SAYS_FIT, one_of
from .labels import Phrase
from .questions import Questions
from .text import pattern

_HEADING = pattern(
    r"^(?:\w+\W+)?(?:summary|conclusion|verdict|assessment|evaluation|recommendation|opinion|outcome|finding"
    r"|judge?ment|decision|disposition|result|status)s?(?: of \w+)?\s?(?::|$)"
)
_OPINION = pattern(
    r"\b(?:recommend\w*|conclu\w+|opinion|overall|normal|negligible|minor|slight|good|well|fine|fit|safe\w*"
    r"|continu\w+|another|further|remain\w*|life|happy|confiden\w+|worr\w+|reliab\w+|usable)\b"
)
_ADVERSE = pattern(
    r"\b(?:below|under|thin\w*|repair\w*|replac\w+|renew\w*|urgent\w*|immediate\w*|attention|isolat\w+"
    r"|shut\w*|unfit|unsafe|not (?:fit|safe|acceptable)|fail\w*|reject\w*|severe|forwarded|engineer\w*)\b"
)


def settle_claim(report: Report, phrases: list[Phrase], questions: Questions) -> None:
    claims = report.said("satisfactory")
    unclear = _unclear_conclusion(phrases)
    if SAYS_FIT in questions.answers:
        if one_of(SAYS_FIT, questions.answers[SAYS_FIT], ("yes", "no")) == "no":
            report.statements = [statement for statement in report.statements if statement not in claims]
        elif not claims and unclear:
            report.statements.append(unclear)
    elif unclear and not claims and _is_below_minimum(report):
        questions.ask(
            SAYS_FIT,
            f'A wall is below its minimum, and the report says: "{unclear.text}" '
            "Does that call the equipment fit?",
            field="flags",
            read="no",
            choices=["yes", "no"],
            source=unclear.source,
        )


def _is_below_minimum(report: Report) -> bool:
    return any(
        point.current_mm and point.required_mm and point.current_mm.value <= point.required_mm.value
        for point in report.points
    )


def _unclear_conclusion(phrases: list[Phrase]) -> Statement | None:
    for before, phrase in zip([None, *phrases], phrases, strict=False):
        length = sum(word.isalpha() for word in phrase.text.split())
        is_labelled = _HEADING.match(phrase.label) or (
            ":" in phrase.text[:-1] and _HEADING.match(phrase.text)
        )
        is_headed = before and _HEADING.fullmatch(before.text) and length >= 3
        is_opinion = length >= 4 and _OPINION.search(phrase.text)
        if (
            (is_labelled or is_headed or is_opinion)
            and not phrase.margin
            and not _ADVERSE.search(phrase.text)
        ):
            return Statement(kind="satisfactory", text=phrase.text, source=phrase.origin.source(phrase.text))
    return None
