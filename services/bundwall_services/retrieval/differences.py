"""What changed between two revisions, clause by clause. A clause is followed through renumbering."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher

from bundwall.v1.documents_pb2 import Clause, ClauseChange

Stretch = ClauseChange.Stretch
_ALIKE = 0.5  # The share of their words that two wordings of one clause have in common.
# Comparing costs the product of two lengths, so longer texts are compared in larger pieces.
_MOST_PAIRS = 1_000_000
_PIECES = (
    re.compile(r"[^\n]*\n|[^\n]+"),
    re.compile(r".*?(?:[.;。]\s+|\n)|.+"),
    re.compile(r"[\u4e00-\u9fff]|[^\s\u4e00-\u9fff]+|\s+"),
)


def compare_clauses(older: Sequence[Clause], newer: Sequence[Clause]) -> list[ClauseChange]:
    """In the newer one's order, each removed clause where it stood."""
    pairs = _pair(older, newer)
    new_place = {old: new for new, old in pairs.items()}
    placed, place = [], -1
    for index, clause in enumerate(older):
        place = new_place.get(index, place)
        if index not in new_place:
            placed.append((place + 0.5, _change("removed", clause, None)))
    for index, clause in enumerate(newer):
        before = older[pairs[index]] if index in pairs else None
        if before is None:
            placed.append((index, _change("added", None, clause)))
        elif _wording(before) != _wording(clause):
            placed.append((index, _change("changed", before, clause)))
        elif before.number != clause.number:
            placed.append((index, _change("renumbered", before, clause)))
    return [change for _, change in sorted(placed, key=lambda each: each[0])]


def _whole(clause: Clause | None) -> str:
    return "\n".join(filter(None, [clause.heading, clause.text])) if clause else ""


def _wording(clause: Clause) -> str:
    return " ".join(_whole(clause).split())


def _pair(older: Sequence[Clause], newer: Sequence[Clause]) -> dict[int, int]:
    """By a newer clause's place, that of the older one which it continues."""
    pairs: dict[int, int] = {}

    def pair_by(key: Callable[[Clause], Hashable]) -> None:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index in sorted(set(range(len(older))) - set(pairs.values())):
            waiting[key(older[index])].append(index)
        for index, clause in enumerate(newer):
            if index not in pairs and key(clause) and waiting[key(clause)]:
                pairs[index] = waiting[key(clause)].popleft()

    pair_by(lambda clause: (clause.number, _wording(clause)))
    pair_by(_wording)
    pair_by(lambda clause: clause.heading and (clause.number, clause.heading.casefold()))
    pair_by(lambda clause: clause.heading.casefold())
    _pair_alike(older, newer, pairs)
    # Under another heading, the same number is another clause.
    pair_by(lambda clause: not clause.heading and (clause.number,))
    return pairs


def _pair_alike(older: Sequence[Clause], newer: Sequence[Clause], pairs: dict[int, int]) -> None:
    taken = set(pairs.values())
    olds = {i: set(_wording(clause).split()) for i, clause in enumerate(older) if i not in taken}
    news = {i: set(_wording(clause).split()) for i, clause in enumerate(newer) if i not in pairs}
    if len(olds) * len(news) > _MOST_PAIRS:
        return
    scores = [
        (len(a & b) / max(len(a | b), 1), new, old) for new, a in news.items() for old, b in olds.items()
    ]
    for _, new, old in sorted((score for score in scores if score[0] >= _ALIKE), reverse=True):
        if new not in pairs and old not in taken:
            pairs[new] = old
            taken.add(old)


def _change(kind: str, older: Clause | None, newer: Clause | None) -> ClauseChange:
    change = ClauseChange(kind=kind, older=older, newer=newer)
    for stretch in _stretches(_whole(older), _whole(newer), 0):
        if change.stretches and change.stretches[-1].kind == stretch.kind:
            change.stretches[-1].text += stretch.text
        elif stretch.text:
            change.stretches.append(stretch)
    return change


def _stretches(older: str, newer: str, depth: int) -> Iterator[Stretch]:
    """Lines first, then the sentences of those that differ, then their words."""
    olds, news = (
        (_PIECES[depth].findall(text) for text in (older, newer)) if depth < len(_PIECES) else ([], [])
    )
    if not 0 < len(olds) * len(news) <= _MOST_PAIRS * (1 if depth else 100):
        yield from (Stretch(kind="removed", text=older), Stretch(kind="added", text=newer))
        return
    for verb, a, a_end, b, b_end in SequenceMatcher(None, olds, news).get_opcodes():
        if verb == "equal":
            yield Stretch(kind="same", text="".join(news[b:b_end]))
        else:
            yield from _stretches("".join(olds[a:a_end]), "".join(news[b:b_end]), depth + 1)
