"""What every sentence must pass before it is shown."""

import re

from bundwall.stems import stems
from bundwall_services.workflow.answers.figures import figures, labels

_JOINING = frozenset(stems("a an the is are be it its of to for by in on at that this which has have"))
_NAME = re.compile(r"\b(?!(?:The|An?) )[A-Z][a-z]+(?: (?:of )?[A-Z][a-z]+)+")
_LEAST_KEPT = 0.75
_TURNS = re.compile(  # Words that turn a rule's sense. They must all stay, in their order.
    r"\b(?:not?|never|nobody|without|unless|except|only|if|or|may|less(?:er)?|more|least|most|above|below|over|"
    r"under|before|after|within|until|higher|lower|prohibited|forbidden)\b|n['’]t\b|\bcannot\b",
    re.I,
)


class Unsupported(Exception):
    """Says why, and never quotes the text."""


def check_quote(sentence: str, quote: str, passage: str) -> None:
    position = 0
    for line in quote.splitlines():
        position = passage.find(line, position)
        if position < 0:
            raise Unsupported("its quote is not in the source")
    if not quote.strip() or not set(figures(sentence)) <= set(figures(quote)):
        raise Unsupported("it has a number, unit or tag that its quote lacks")


def check_wording(sentence: str, statement: str, context: str) -> None:
    """A model may rearrange a statement, and add words from its headings. It may claim nothing else.

    So a wording that nobody foresaw is dropped, and the document's own words are shown."""
    if figures(sentence) != figures(statement) or labels(sentence).keys() != labels(statement).keys():
        raise Unsupported("it drops, adds or reorders a figure")
    if _NAME.findall(sentence) != _NAME.findall(statement):
        raise Unsupported("it drops or swaps a name")
    if _TURNS.findall(sentence.lower()) != _TURNS.findall(statement.lower()):
        raise Unsupported("it changes a condition, a comparison or a negation")
    said, known = set(stems(sentence)) - _JOINING, set(stems(statement)) - _JOINING
    if not said <= known | set(stems(context)) | set(stems("must shall")):
        raise Unsupported("it has words that its source lacks")
    if len(said & known) < _LEAST_KEPT * len(known):
        raise Unsupported("it leaves out much of its source")
