"""What a question is about, and what kind of answer it wants."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from itertools import takewhile

from bundwall.stems import Word, stems, words
from bundwall.v1.search_pb2 import Expansion
from bundwall_services.workflow.answers.figures import AMOUNT, Label, labels
from bundwall_services.workflow.answers.kinds import KINDS

Spans = Sequence[tuple[int, int]]
FILLER = frozenset(stems((files(__package__) / "filler.txt").read_text(encoding="utf-8")))
EQUIPMENT = frozenset(stems("piping vessel tank pump compressor turbine boiler heater"))
REVISION = re.compile(
    r"\b(?:rev(?:ision)?|issue|edition|version)\.? ?(?P<named>\d+(?:\.\d+)?|(?-i:[A-Z]))\b"
    r"|\b(?:old|older|previous|earlier|former|superseded) (?=(?:\w+ ){0,2}(?:rev|edition|version|procedure))"
    r"(?:revision|rev|edition|version)?",
    re.I,
)
_CHINESE = re.compile(r"[\u3400-\u9fff]")
_SENTENCE = re.compile(r"(?:[^.?!。？]|\.(?!\s))+[.?!。？]*")
_YES_OR_NO = re.compile(
    r"\s*(?:can|could|may|must|should|shall|will|is|are|was|do|does|did|am|has|have)\b", re.I
)
_ASKS_FOR = re.compile(r"\b(?:what|which)(?:['’]s| is| are)?(?: the| our| my)? |\bhow (?:many |much )?", re.I)


@dataclass(frozen=True)
class Notion:
    """A word or phrase of the question, and the forms that a document may give it."""

    words: tuple[Word, ...]
    forms: tuple[tuple[str, ...], ...]  # Stems. The question's own come first.
    technical: bool = False
    label: Label | None = None
    in_focus: bool = False  # It names what is asked for: "which GASKET", "how many LAYERS".
    is_setting: bool = False  # It stands in a sentence that only sets the scene.

    @property
    def equipment(self) -> frozenset[str]:
        return EQUIPMENT.intersection(form[0] for form in self.forms if len(form) == 1)


@dataclass(frozen=True)
class Question:
    text: str
    notions: tuple[Notion, ...]
    kind: str  # A key of KINDS, or empty.
    wants_yes_or_no: bool
    revision: str  # If it names one.
    wants_superseded: bool

    @property
    def is_in_english(self) -> bool:
        """The reranker and the reader know no other language."""
        return not _CHINESE.search(self.text)


def read_question(text: str, expansions: Sequence[Expansion]) -> Question:
    sentences = list(_SENTENCE.finditer(text))
    asking = [each for each in sentences if each[0].endswith(("?", "？"))][:1] or sentences[-1:]
    start, end = asking[0].span() if asking else (0, 0)
    asked = {name: found for name, kind in KINDS.items() if (found := kind.asked.search(text, start, end))}
    opens_with_verb = bool(_YES_OR_NO.match(text, start))
    if opens_with_verb:  # In "Can the one who wrote it sign?", "who" asks nothing.
        asked.pop("person", None)
    kind = min(asked, key=lambda name: asked[name].start(), default="")
    revision = REVISION.search(text)

    # "It has 18 months left" describes the case. A clause that says "18 months" is no likelier for that.
    amounts = [found.span() for found in AMOUNT.finditer(text) if not start <= found.start() < end]
    how = [asked[kind].span()] if kind and asked[kind][0].lower().startswith("how") else []
    focus = _focus(text, start, end)
    notions = {
        (notion.forms[0], notion.label): replace(
            notion, in_focus=notion.words[0] in focus, is_setting=not start <= notion.words[0].start < end
        )
        for notion in _notions(text, expansions, amounts, how)
    }
    return Question(
        text,
        tuple(sorted(notions.values(), key=lambda notion: notion.words[0])),
        kind,
        wants_yes_or_no=opens_with_verb and not kind,
        revision=(revision and revision["named"]) or "",
        wants_superseded=bool(revision and not revision["named"]),
    )


def _notions(text: str, expansions: Sequence[Expansion], amounts: Spans, how: Spans) -> Iterator[Notion]:
    """Labels, then the glossary's phrases, then each word that is left."""
    said = _outside(words(text), [found.span() for found in REVISION.finditer(text)])
    labelled = labels(text)
    for label, (start, end) in labelled.items():
        if own := [word for word in said if start <= word.start < end]:
            yield _notion(own, technical=True, label=label)
    said = _outside(said, list(labelled.values()))
    for expansion in sorted(expansions, key=lambda expansion: -len(stems(expansion.words))):
        own = _locate(stems(expansion.words), said)
        said = [word for word in said if word not in own]
        if len(own) > 1 or (own and own[0].stem not in FILLER and _outside(own, amounts)):
            yield _notion(own, expansion.terms, expansion.technical)
    yield from (_notion([word]) for word in _outside(said, [*amounts, *how]) if word.stem not in FILLER)


def _notion(
    own: Sequence[Word], terms: Sequence[str] = (), technical: bool = False, label: Label | None = None
) -> Notion:
    forms = (tuple(word.stem for word in own), *filter(None, map(stems, terms)))
    return Notion(tuple(own), forms, technical, label)


def _outside(said: Sequence[Word], spans: Spans) -> list[Word]:
    return [word for word in said if not any(start <= word.start < end for start, end in spans)]


def _locate(wanted: Sequence[str], among: Sequence[Word]) -> list[Word]:
    """The most compact run of words with these stems. Others may stand between them."""
    runs = []
    for start in (at for at, word in enumerate(among) if wanted and word.stem == wanted[0]):
        rest = iter(among[start:])
        run = [word for stem in wanted if (word := next((w for w in rest if w.stem == stem), None))]
        if len(run) == len(wanted):
            runs.append(run)
    return min(runs, key=lambda run: run[-1].end - run[0].start, default=[])


def _focus(text: str, start: int, end: int) -> list[Word]:
    found = _ASKS_FOR.search(text, start, end)
    following = [word for word in words(text[:end]) if found and word.start >= found.end()]
    return list(takewhile(lambda word: word.stem not in FILLER, following[:3]))
