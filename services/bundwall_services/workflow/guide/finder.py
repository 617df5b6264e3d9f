"""Which procedure fits a situation. One is begun only when it fits well and nothing else comes near."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from bundwall.errors import BundwallError
from bundwall.pages import letters
from bundwall.stems import places, stems
from bundwall.v1.search_pb2 import Expansion
from bundwall_services.workflow.answers.question import FILLER
from bundwall_services.workflow.guide.shelf import TAG, Candidate

# How alike a situation and each of some texts are in meaning, as cosines.
Likeness = Callable[[str, Sequence[str]], list[float]]
MOST_CHOICES = 4
QUESTIONS = (
    "What can you see, hear or smell?",
    "Which equipment or place? Give its tag if you can.",
    "Is anyone hurt, and how?",
)
_VAGUE = FILLER | frozenset(
    stems(
        "help problem trouble issue wrong bad badly strange odd emergency urgent alarm situation incident"
        " quick quickly procedure step guide walk talk next first hello hi yes ok okay sure unit plant work"
        " fault look"
    )
)
_ANY_TAG = re.compile(TAG.pattern, re.I)
_MOST_WEIGHED, _MOST_SENTENCES = 40, 8
# Scores run from 0 to about 1. A standard shares words with most situations, and seldom is what is wanted.
_BEGIN, _OFFER, _LEAD, _AGAINST_DUTIES = 0.5, 0.27, 0.1, 0.15
_A_MANUAL = re.compile(r"\b(?:manual|handbook|cards|first.aid)\b", re.I)
_FIRST_AID = re.compile(r"first.aid|medical|injur|casualt", re.I)
_SOMEONE_HURT = re.compile(
    r"\b(?:(?:my|his|her|their) (?:face|eye|arm|hand|leg|foot|feet|head|neck|chest|skin)s?"
    r"|fingers?|thumb|wrist|thigh|ankle|hurt|injured)\b",
    re.I,
)


@dataclass
class Finding:
    sure: Candidate | None = None
    choices: list[Candidate] = field(default_factory=list)
    too_vague: bool = False


def own_words(situation: str) -> list[str]:
    return [stem for stem in dict.fromkeys(stems(situation)) if stem not in _VAGUE]


def find(
    situation: str, expansions: Sequence[Expansion], candidates: Sequence[Candidate], likeness: Likeness
) -> Finding:
    ranked, by_meaning = rank(situation, expansions, candidates, likeness)
    close = [each for score, each in ranked if score >= max(_OFFER, ranked[0][0] - _LEAD)][:MOST_CHOICES]
    if not close:
        return Finding(too_vague=len(own_words(situation)) < 2)
    score, best = ranked[0]
    aid = [each for _, each in ranked if _FIRST_AID.search(each.document_title)]
    if aid and best is not aid[0] and _SOMEONE_HURT.search(situation):
        # Where it happened may be said in more words than the injury.
        return Finding(choices=[best, *aid][:MOST_CHOICES])
    if best.routine.part and not _coverage(_less_title(situation, best), expansions, best):
        # "First aid" names the manual, and none of its cards.
        parts = [each for _, each in ranked if each.document.id == best.document.id and each not in close]
        return Finding(choices=[*close, *parts][:MOST_CHOICES])
    is_plain = len(close) == 1 and by_meaning and not _names_other_equipment(situation, best)
    if is_plain and score >= _BEGIN:
        return Finding(sure=best)
    return Finding(choices=close)


def rank(
    situation: str, expansions: Sequence[Expansion], candidates: Sequence[Candidate], likeness: Likeness
) -> tuple[list[tuple[float, Candidate]], bool]:
    """The best first, and whether the embedder had its say."""
    covered = [(_coverage(situation, expansions, each), each) for each in candidates]
    covered = sorted(covered, key=lambda pair: (pair[1].routine.only_duties, -pair[0]))[:_MOST_WEIGHED]
    texts = list(dict.fromkeys(text for _, each in covered for text in _descriptions(each)))
    terms = [term for each in expansions if each.technical for term in each.terms[:1]]
    alike: dict[str, float] = {}
    with suppress(BundwallError):
        # A glossary's term may mislead: skin blisters as well as steel does.
        wordings = dict.fromkeys([situation, ", ".join([situation, *terms])])
        readings = [likeness(wording, texts) for wording in wordings]
        alike = {text: max(found) for text, *found in zip(texts, *readings, strict=True)}
    scored = []
    for coverage, each in covered:
        cosines = [alike.get(text, 0.6 * coverage) for text in _descriptions(each)]
        score = 0.4 * cosines[0] + 0.35 * max(cosines) + 0.35 * coverage
        score -= _AGAINST_DUTIES * each.routine.only_duties
        score = max(
            score, _OFFER * bool(_said_tags(situation) & _tags(each) or _has_initials(situation, each))
        )
        scored.append((score + 0.4 * _is_named(situation, each), each))
    return _whole_or_parts(sorted(scored, key=lambda pair: -pair[0]), alike), bool(alike)


def _title(candidate: Candidate) -> str:
    return (candidate.routine.part or candidate.document_title).lower()


def _descriptions(candidate: Candidate) -> list[str]:
    """All of it in short, its title, and each sentence on when it applies."""
    routine, title = candidate.routine, _title(candidate)
    sentences = [each[:300] for text in routine.about for each in re.split(r"(?<=\.)\s+", text)]
    opening = " ".join([*sentences[:3], *(step.text for step in routine.steps[:3])])
    if routine.only_duties:
        return [title]
    whole = f"{candidate.procedure.title.lower()}. {opening}"
    return [whole[:500], title, *sentences[:_MOST_SENTENCES]]


def _coverage(situation: str, expansions: Sequence[Expansion], candidate: Candidate) -> float:
    """The share of the situation's words that it has, or has terms for. Words of its steps count half."""
    routine = candidate.routine
    front = stems(" ".join([candidate.document_title, routine.part, *routine.about[:_MOST_SENTENCES]]))
    texts = [step.text[:300] for step in routine.steps[:40]] + [each.text for each in routine.rule_out]
    body = stems(" ".join(texts))
    tags = _said_tags(situation)
    words = own_words(_ANY_TAG.sub("", situation))
    forms: list[list[tuple[str, ...]]] = [
        [(word,), *(stems(term) for each in expansions if word in stems(each.words) for term in each.terms)]
        for word in words
    ]

    def has(among: Sequence[str], wanted: Sequence[tuple[str, ...]]) -> bool:
        return any(next(places(form, among), None) is not None for form in wanted if form)

    found = sum(1 if has(front, each) else 0.5 * has(body, each) for each in forms)
    found += 2 * sum(1 if tag in "".join(front) else 0.7 * (tag in _tags(candidate)) for tag in tags)
    return found / max(len(words) + 2 * len(tags), 2)


def _less_title(situation: str, candidate: Candidate) -> str:
    titled = stems(f"{candidate.document_title} {candidate.document.number}")
    return " ".join(word for word in situation.split() if not set(stems(word)) <= set(titled))


def _said_tags(situation: str) -> set[str]:
    return {letters(tag) for tag in _ANY_TAG.findall(situation)}


def _tags(candidate: Candidate) -> set[str]:
    routine = candidate.routine
    texts = [candidate.document_title, routine.part, *routine.about, *(each.text for each in routine.steps)]
    return {letters(tag) for text in texts for tag in TAG.findall(text)}


def _has_initials(situation: str, candidate: Candidate) -> bool:
    """Such as "IA", for the loss of instrument air."""
    initials = "".join(word[0] for word in _title(candidate).split()).upper()
    return any(each in initials for each in re.findall(r"\b[A-Z]{2,4}\b(?!-?\d)", situation))


def _is_named(situation: str, candidate: Candidate) -> bool:
    number = letters(candidate.document.number)
    return len(number) > 4 and not number.isdigit() and number in letters(situation)


def _names_other_equipment(situation: str, candidate: Candidate) -> bool:
    """A procedure for P-101 is not begun for P-205 without asking."""
    said = _said_tags(situation)
    titled = TAG.search(f"{candidate.document_title} {candidate.routine.part}")
    known = any(tag.startswith(own) or own.startswith(tag) for tag in said for own in _tags(candidate))
    return bool(said and titled and not known and not _is_named(situation, candidate))


def _whole_or_parts(
    ranked: Sequence[tuple[float, Candidate]], alike: dict[str, float]
) -> list[tuple[float, Candidate]]:
    """A part leaves steps out, so it stands for its document only if its heading fits clearly better."""
    kept = []
    for document in dict.fromkeys(each.document.id for _, each in ranked):
        own = [pair for pair in ranked if pair[1].document.id == document]
        whole = next((each for _, each in own if not each.routine.part), None)
        parts = [pair for pair in own if pair[1] is not whole]
        if not whole or not parts:
            kept += own
            continue
        lead = alike.get(_title(parts[0][1]), 0) - alike.get(_title(whole), 0)
        is_manual = whole.routine.may_be_several or _A_MANUAL.search(whole.document_title)
        if is_manual and (lead > 0 or _A_MANUAL.search(whole.document_title)):
            kept += parts
        elif is_manual or lead > 2 * _LEAD:
            kept += [(own[0][0], whole), *((score + own[0][0] - parts[0][0], each) for score, each in parts)]
        else:
            kept.append((own[0][0], whole))
    return sorted(kept, key=lambda pair: -pair[0])
