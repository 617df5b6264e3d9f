"""Which steps a fact seems to report as done. In doubt it proposes nothing; a person always confirms."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bundwall.pages import letters
from bundwall.stems import stem, stems
from bundwall.v1.guides_pb2 import GuideStep
from bundwall_services.workflow.answers.question import FILLER
from bundwall_services.workflow.guide.progress import is_plain
from bundwall_services.workflow.guide.reading.wording import VERBS

# Denied, wished, planned, asked, partial, doubted or undone.
_NOT_DONE = re.compile(
    r"\?|n['’]t\b|['’]ll\b|\[unclear\]|\b(?:not|no|never|nor|neither|nobody|none|nothing|cannot|cant|wont"
    r"|isnt|hasnt|havent|didnt|wasnt|arent|couldnt|without|unable|fail\w*|refus\w+|stuck|jammed"
    r"|seized|yet|still|but|however|(?:al)?though|except|far|will"
    r"|shall|should|must|would|could|might|may|can|need\w*|want\w*|going to|about to|gonna|tr(?:y|ied|ying)"
    r"|attempt\w*|be|being|if|when|once|until|unless|before|whether|half\w*|part(?:ly|ially)|almost|nearly"
    r"|barely|hardly|think|thought|believe|maybe|perhaps|probably|unsure|doubt|suppos\w+|seems?|looks?"
    r"|appears?|forgot\w*|instead|please|wrong|check that|make sure|yesterday|normally|usually|earlier"
    r"|percent|re-?opened|restarted|passing|longer|leak\w*|guess|hope\w*|reckon|assum\w+|apparently"
    r"|according|says?|said|get|gets|getting|bit|little|slightly|you|how|(?:called|rang|told) (?:me|us)"
    r"|in a (?:minute|moment|sec\w*)|(?<!\bI )confirm)\b|%|, (?:right|yeah|eh)\W*$"
    r"|(?:^|,)\W*(?:(?:so|ok|okay|and|now|well) )*(?:is|are|was|were|has|have|did|do|does|who|why)\b"
    r"(?! \w+ed\b)",
    re.I,
)
_TAKEN_BACK = re.compile(
    r"\b(?:negative|sorry|correction|disregard|(?:scratch|cancel|ignore) that|I meant?|my mistake)\b", re.I
)
_DONE = {  # Other words for the outcome of a verb.
    "close": "shut",
    "shut": "closed shut",
    "open": "open",
    "start": "running",
    "stop": "shut tripped",
    "call": "rang phoned radioed told informed notified",
    "tell": "told informed notified called",
    "notify": "told informed called",
    "inform": "told notified called",
    "put": "put wearing",
    "take": "took taken",
    "send": "sent",
    "set": "set",
    "reset": "reset",
    "lay": "laid",
    "lead": "led",
}
_OUTCOMES = {verb: set(words.split()) for verb, words in _DONE.items()}
_TAG = re.compile(r"\b[A-Z]{1,4}[- ]?\d{2,5}(?: ?[A-Z](?![\w'’]))?|\b[a-z]{1,4}-?\d{2,5}[a-z]?\b")
_IDLE = FILLER | frozenset(stems("fully done ok okay right confirm confirmed successfully completely all"))
_STATES = frozenset(stems("open close shut start stop run trip"))


class _Clause(NamedTuple):
    words: list[str]
    things: set[str]  # Stems.
    tags: set[str]
    follows_a_tag: bool  # "XV-1 shut" is a report, and "shut XV-1" an order.


def proposed_ticks(fact: str, steps: Sequence[GuideStep]) -> list[int]:
    if _TAKEN_BACK.search(fact):
        return []
    sentences = re.split(r"(?<=[.!?])\s+", fact)
    doubted = [clause for each in sentences if _NOT_DONE.search(each) for clause in _clauses(each)]
    told = [clause for each in sentences if not _NOT_DONE.search(each) for clause in _clauses(each)]
    orders = {step.position: _orders(step) for step in steps}
    fitting = [(clause, _fits(clause, orders, steps)) for clause in told]
    doubted += [clause for clause, fits in fitting if not fits and clause.things & _STATES]
    found: dict[int, set[int]] = {}
    for clause, fits in fitting:
        # "The valve is closed" may mean any of several; and "No, it is not" may follow.
        if len(fits) == 1 and not any(_may_take_back(other, clause) for other in doubted):
            found.setdefault(fits[0][0], set()).add(fits[0][1])
    whole = (steps[at - 1] for at, parts in sorted(found.items()) if len(parts) == len(orders[at]))
    return [step.position for step in whole if step.state == "open" and is_plain(step)]


def _fits(
    fact: _Clause, orders: dict[int, list[_Clause]], steps: Sequence[GuideStep]
) -> list[tuple[int, int]]:
    """Each step's position, and which of its orders. A tag may recur in a step that is already done."""
    fits = [(at, n) for at, own in orders.items() for n, order in enumerate(own) if _reports(fact, order)]
    return [(at, n) for at, n in fits if steps[at - 1].state == "open" or not fact.tags]


def _clauses(text: str) -> Iterator[_Clause]:
    for part in filter(str.strip, re.split(r"[,;]|\b(?:and|but|then)\b", text)):
        rest = _TAG.sub(" ", part)
        tags = {letters(tag) for tag in _TAG.findall(part)}
        yield _Clause(
            re.findall(r"[a-z]+", rest.lower()),
            set(stems(rest)) - _IDLE,
            tags,
            bool(_TAG.match(part.strip())),
        )


def _orders(step: GuideStep) -> list[_Clause]:
    """None for a prohibition, a condition or a list, which no single fact settles."""
    if "\n" in step.text or re.search(r"(?i)\b(?:not|never|don't|if|until)\b", step.text):
        return []
    return [each for each in _clauses(re.sub(r"\. ", ", ", step.text)) if VERBS.intersection(each.words[:1])]


def _reports(fact: _Clause, order: _Clause) -> bool:
    verb = order.words[0]
    outcomes = {
        word
        for at, word in enumerate(fact.words)
        if (word.endswith("ed") and stem(word) == stem(verb))
        or (word in _OUTCOMES.get(verb, ()) and (at or fact.follows_a_tag or word not in VERBS))
    }
    things = fact.things - {stem(word) for word in outcomes}
    if not outcomes or not fact.tags <= order.tags or not things <= order.things:
        return False
    return bool(fact.tags or things)


def _may_take_back(doubted: _Clause, told: _Clause) -> bool:
    if doubted.tags and told.tags:
        return not doubted.tags.isdisjoint(told.tags)
    names_nothing = not doubted.tags and (len(doubted.things) < 2 or "it" in doubted.words)
    return names_nothing or not doubted.things.isdisjoint(told.things - _STATES)
