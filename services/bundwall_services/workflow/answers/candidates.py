"""How each passage that search found fits the words of a question."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from bundwall.revisions import revision_key
from bundwall.stems import places, stems, words
from bundwall.v1.inference_pb2 import AnswerSpans
from bundwall.v1.search_pb2 import Hit
from bundwall_services.workflow.answers.figures import Label, labels
from bundwall_services.workflow.answers.kinds import gives
from bundwall_services.workflow.answers.question import EQUIPMENT, FILLER, Notion, Question
from bundwall_services.workflow.answers.statements import Statement, statements

_ELSEWHERE = 0.7  # The worth of a notion that stands in another sentence of the passage.
_IN_PART = 0.8  # And of a phrase whose words stand apart.
_UNKNOWN = 0.5  # A word that neither the glossary nor any passage has is often just a turn of speech.
_FEWEST_PASSAGES = 20  # With fewer, how rare a word is among them says little.


class Text:
    def __init__(self, text: str) -> None:
        self.text = text
        self._words = words(text)
        self._stems = [word.stem for word in self._words]
        self.stems = set(self._stems)
        self.labels = labels(text).keys()

    def has(self, notion: Notion) -> float:
        """From 0 to 1."""
        if notion.label:
            return float(notion.label in self.labels)
        if self.wording(notion):
            return 1
        own = [stem for stem in notion.forms[0] if stem not in FILLER]
        return _IN_PART * sum(stem in self.stems for stem in own) / len(own) if own else 0

    def wording(self, notion: Notion) -> str:
        """This text's own words for it."""
        for form in notion.forms:
            for start in places(form, self._stems) if self.stems.issuperset(form) else ():
                return self.text[self._words[start].start : self._words[start + len(form) - 1].end]
        return ""


@dataclass
class Candidate:
    question: Question
    hit: Hit
    statements: list[Statement]
    weights: dict[Notion, float] = field(default_factory=dict)  # The rarer among the candidates, the more.
    absent: frozenset[Notion] = frozenset()  # No candidate has them.
    relevance: float | None = None  # The reranker's logit.
    span: AnswerSpans.Span | None = None  # The reader's answer, in `shown.text`.

    @cached_property
    def headings(self) -> Text:
        return Text(". ".join(filter(None, self.hit.headings)))

    @cached_property
    def shown(self) -> Text:
        """What the models read."""
        return Text(" ".join([f"{self.headings.text}.", *(each.text for each in self.statements)]))

    @cached_property
    def found(self) -> dict[Notion, float]:
        return {notion: self.shown.has(notion) for notion in self.question.notions}

    @cached_property
    def found_in(self) -> list[dict[Notion, float]]:
        """For each statement, what it says itself."""
        texts = [Text(statement.text) for statement in self.statements]
        return [{notion: text.has(notion) for notion in self.question.notions} for text in texts]

    def cover(self, position: int) -> float:
        """The weight of the question's notions that a statement has, with its headings and its neighbours."""
        sources = (self.found_in[position], self._in_headings, self._in_prose)
        return sum(weight * max(each[notion] for each in sources) for notion, weight in self.weights.items())

    @cached_property
    def _in_headings(self) -> dict[Notion, float]:
        return {notion: self.headings.has(notion) for notion in self.question.notions}

    @cached_property
    def _in_prose(self) -> dict[Notion, float]:
        prose = Text(" ".join(each.text for each in self.statements if not each.is_row))
        return {notion: _ELSEWHERE * prose.has(notion) for notion in self.question.notions}

    @property
    def has_fitting_heading(self) -> bool:
        own = Text(self.hit.headings[-1] if len(self.hit.headings) > 1 else "")
        return any(own.has(notion) == 1 and not notion.equipment for notion in self.question.notions)

    def gives_kind(self, position: int) -> bool:
        return not self.question.kind or gives(self.question.kind, self.statements[position].text)

    @cached_property
    def best(self) -> int:
        """The statement of the kind asked for that covers most."""
        return max(range(len(self.statements)), key=lambda at: (self.gives_kind(at), self.cover(at)))

    @property
    def is_about_other_equipment(self) -> bool:
        asked = frozenset().union(*(notion.equipment for notion in self.question.notions))
        return bool(asked and EQUIPMENT & self.headings.stems and not asked & self.shown.stems)

    @property
    def is_about_a_kindred_term(self) -> bool:
        """Asked about a pneumatic test, which no passage has, it speaks of another test."""
        phrases = (n for n in self.absent if n.technical and not n.is_setting and len(n.forms[0]) > 1)
        own = Text(self.statements[self.best].text).stems | self.headings.stems
        return any(
            notion.forms[0][-1] in own and self.shown.stems.isdisjoint(notion.forms[0][:-1])
            for notion in phrases
            if not notion.label
        )

    def reworded(self, technical_only: bool) -> str:
        """The question, with this passage's own words for what they share."""
        changes: list[tuple[int, int, str]] = []
        for notion in self.question.notions:
            wording = self.shown.wording(notion)
            may_change = notion.technical if technical_only else notion.forms[0][0] != "how"
            if wording and may_change and stems(wording) != notion.forms[0]:
                first, *rest = notion.words
                changes += [(first.start, first.end, wording), *((w.start, w.end, "") for w in rest)]
        text = self.question.text
        for start, end, wording in sorted(changes, reverse=True):
            text = text[:start].removesuffix("-" * (not wording)) + wording + text[end:]
        return " ".join(text.split())

    @property
    def pointed_at(self) -> int | None:
        """The statement in which the reader's answer ends, unless that is of the wrong kind."""
        ends = accumulate(
            (len(each.text) + 1 for each in self.statements), initial=len(self.headings.text) + 1
        )
        position = bisect_left(list(ends), self.span.end) - 1 if self.span else -1
        return position if position >= 0 and self.gives_kind(position) else None

    @property
    def lead(self) -> int:
        """The statement that holds the answer. The reader is poor at tables."""
        pointed_at = self.pointed_at
        if (
            pointed_at is None
            or self.statements[pointed_at].is_row
            or not (self.span and self.span.margin > 0)
        ):
            return self.best
        return pointed_at


def candidates(question: Question, hits: Sequence[Hit]) -> list[Candidate]:
    """Empty if the question names one of a series, such as Class 4, that the documents go past."""
    asked = {notion.label for notion in question.notions if notion.label}
    found = list(_quotable(question, hits, asked))
    known = {label for hit in hits for label in _labels_above(hit) | labels(hit.evidence.quote).keys()}
    known |= {label for each in found for label in each.shown.labels}
    if any(_passes_over(known, {label}) for label in asked):
        return []
    total = max(len(found), _FEWEST_PASSAGES)
    having = {notion: sum(each.found[notion] == 1 for each in found) for notion in question.notions}
    weights = {
        notion: math.log((total + 1) / max(count, 1)) * (1 if count or notion.technical else _UNKNOWN)
        for notion, count in having.items()
    }
    for each in found:
        each.weights, each.absent = weights, frozenset(notion for notion in having if not having[notion])
    return found


def _quotable(question: Question, hits: Sequence[Hit], asked: set[Label]) -> Iterator[Candidate]:
    for hit in hits:
        above = _labels_above(hit)
        # What stands nearer decides: a sentence about Class 2 may lie under a heading about Class 1.
        kept = [
            each
            for each in statements(hit.evidence.quote, hit.headings)
            if not _passes_over(own := set(labels(each.text)), asked) and not _passes_over(own | above, asked)
        ]
        if kept and not _is_other_revision(question, hit):
            yield Candidate(question, hit, kept)


def _labels_above(hit: Hit) -> set[Label]:
    return set(labels(" ".join(hit.headings)))


def _is_other_revision(question: Question, hit: Hit) -> bool:
    if not hit.evidence.revision:
        return False
    if question.revision:
        return revision_key(hit.evidence.revision) != revision_key(question.revision)
    return question.wants_superseded and hit.status != "superseded"


def _passes_over(named: set[Label], asked: set[Label]) -> bool:
    """It names others of a series, and none of those asked about."""
    return bool({label.series for label in named} & {label.series for label in asked}) and not named & asked
