"""What differs between two documents: paired clauses, then their sentences, then those sentences' figures."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest

from bundwall.v1.documents_pb2 import Clause, ClauseChange
from bundwall.v1.outlines_pb2 import CompareOutlinesRequest
from bundwall_services.workflow.answers.statements import Statement
from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.deliverables import Claim
from bundwall_services.workflow.request.planning.plan import TOOLS
from bundwall_services.workflow.request.steps.work import Work
from bundwall_services.workflow.tools.reading import Reading, sentences
from bundwall_services.workflow.tools.units import amounts

_FIGURES, _WORDING, _ADDED, _REMOVED = "Changed figures", "Changed wording", "Added", "Removed"
_ORDER = [_FIGURES, _WORDING, _ADDED, _REMOVED]
_MOST_CLAIMS = 1000
_ALIKE = 0.4
Pair = tuple[Statement | None, Statement | None]


def compare(work: Work) -> str:
    older, newer = work.readings()
    request = CompareOutlinesRequest(older=older.outline.clauses, newer=newer.outline.clauses)
    changes = work.services.outlines.CompareOutlines(request, timeout=TOOLS["compare"].seconds).changes
    found = [each for change in changes for each in _differences(change, older, newer)]
    found.sort(key=lambda each: _ORDER.index(each[0]))
    counts = Counter(change.kind for change in changes)
    told = ", ".join(f"{count} {kind}" for kind, count in counts.items())
    outcome = f"From {older.name} to {newer.name}, " + (
        f"{counted(len(changes), 'clause')} differ{'s' * (len(changes) == 1)}: {told}"
        if changes
        else "nothing differs in the text that was read"
    )
    work.find(
        "Overview", Claim(text=f"{outcome}.", kind="calculated", evidence=[older.place(1), newer.place(1)])
    )
    for section, claim in found[:_MOST_CLAIMS]:
        work.find(section, claim)
    if len(found) > _MOST_CLAIMS:
        work.warn(f"Only the first {_MOST_CLAIMS:,} of {len(found):,} differences are listed.")
    return outcome


def _differences(change: ClauseChange, older: Reading, newer: Reading) -> Iterator[tuple[str, Claim]]:
    clause = change.older if change.kind == "removed" else change.newer
    where = " ".join(filter(None, [clause.number and f"§{clause.number}", clause.heading])) or "Opening"
    pairs = list(_pairs(_compared(change.older), _compared(change.newer)))
    titles = [_title(change.older), _title(change.newer)]
    if titles[0] != titles[1] and (change.kind in ("changed", "renumbered") or not pairs):
        before, after = (Statement(title, title) if title else None for title in titles)
        pairs.insert(0, (before, after))
    for before, after in pairs:
        evidence = [older.cite(change.older, before.quote)] if before else []
        evidence += [newer.cite(change.newer, after.quote)] if after else []
        if before and after:
            figures = _changed_figures(before.text, after.text)
            section = _FIGURES if figures else _WORDING
            text = f"{figures}{'. ' * bool(figures)}Was: “{before.text}” Now: “{after.text}”"
        else:
            section, text = (_REMOVED, before.text) if before else (_ADDED, after.text if after else "")
        kind = older.kind if older.heard_or_seen else newer.kind
        yield section, Claim(text=f"{where}: {text}", kind=kind, evidence=evidence)


def _compared(clause: Clause) -> list[Statement]:
    """With the tables' headings that no row repeats, since one may hold a unit."""
    found = sentences(clause)
    said = "\n".join(each.text for each in found)
    lines = (line.strip() for line in clause.text.splitlines() if " | " in line)
    unsaid = (line for line in lines if not all(cell.strip() in said for cell in line.split("|")))
    return [*(Statement(line, line, is_row=True) for line in unsaid), *found]


def _title(clause: Clause) -> str:
    return f"{clause.number} {clause.heading}".strip()


def _pairs(older: list[Statement], newer: list[Statement]) -> Iterator[Pair]:
    """The sentences that are not in both, each beside its other wording if it has one."""
    matcher = SequenceMatcher(None, [each.text for each in older], [each.text for each in newer])
    for verb, start, end, new_start, new_end in matcher.get_opcodes():
        if verb == "equal":
            continue
        olds, news = older[start:end], newer[new_start:new_end]
        if len(olds) == len(news) or not olds or not news:
            yield from zip_longest(olds, news)
            continue
        for old in olds:
            nearest = max(news[:20], key=lambda new: _likeness(old, new), default=None)
            if nearest and _likeness(old, nearest) >= _ALIKE:
                news.remove(nearest)
                yield old, nearest
            else:
                yield old, None
        yield from ((None, new) for new in news)


def _likeness(one: Statement, other: Statement) -> float:
    words, others = (set(re.findall(r"\w+", each.text.lower())) for each in (one, other))
    return len(words & others) / max(len(words | others), 1)


def _changed_figures(before: str, after: str) -> str:
    olds, news = ([amount.text for amount in amounts(text)] for text in (before, after))
    return "; ".join(
        f"{', '.join(olds[start:end])} → {', '.join(news[new_start:new_end])}"
        for verb, start, end, new_start, new_end in SequenceMatcher(None, olds, news).get_opcodes()
        if verb == "replace"
    )
