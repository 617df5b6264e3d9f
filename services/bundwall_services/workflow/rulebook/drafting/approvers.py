"""Reads who signs for each disposition."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import get_args

from bundwall_services.workflow.inspection.assessment import Disposition
from bundwall_services.workflow.rulebook.drafting.candidates import Candidate
from bundwall_services.workflow.rulebook.drafting.posts import posts_in
from bundwall_services.workflow.rulebook.drafting.statements import Statement, equipment_in
from bundwall_services.workflow.rulebook.wording import classes_in, dispositions_in, pattern

Names = Mapping[str, Disposition]
_APPROVAL = pattern(
    r"approv(?!al note)|sign(?:s|ed|ature|ator\w+|ing|er|-off| off)?\b|authori[sz]|authority|endors|sanction"
)
_DECISION = pattern(
    r"disposition|outcome|decision|verdict|note\b|assessment|recommendation|result|finding|status"
)
_OTHER_MATTER = pattern(
    r"temporary|permanent|weld|like-for-like|extension|defer|postpon|release|restart|return to|permit"
    r"|deviation",
    r"repair (?:plan|method|procedure|work)|this (?:procedure|standard|document)|absen|delegat|purchase",
)
_OTHER_ROLE = pattern(r"prepar|check|review|inform|notif|consult|cop(?:y|ied)|originat|action by|owner|told")
_THE_REST = pattern(r"(?:all|any|every) other|otherwise|the rest")
_ALL = pattern(
    r"(?:all|every|each) (?:\w+ ){0,2}(?:note|assessment|disposition|outcome|decision)|whatever the"
)
_POINTS_BACK = pattern(r"(?:such(?: an?)?|that|this) (?:assessment|note|decision|recommendation|case)")
_CODE_WORD = "Category|Code|Level|Status|Band|Priority"
_CODE_PAIR = re.compile(rf"\b({_CODE_WORD}) (\w) (?:and|or) (\w)\b", re.I)  # "Priority 3 and 4"
_BETWEEN_CLAUSES = re.compile(r", (?:and|while|whereas|but) | (?:while|whereas) ")
_SIGNS = pattern(r"(?:sign|approve|endorse|authori[sz]e)(?:s|e?d)?\b")
_JOINED = re.compile(r",? (?:and|or|with|plus|together with)(?: by)?(?: the)? | ?[/+&,] ?")


def own_names(defining: Mapping[Disposition, list[Statement]]) -> Names:
    """What this plant calls each disposition, such as "Red", from the statements that define them."""
    meanings: dict[str, set[Disposition]] = {}
    for disposition, statements in defining.items():
        for statement in statements:
            marked = re.findall(
                r"[\"“']([\w -]{3,30})[\"”']|\b([A-Z]{3,}(?:[ -][A-Z]{2,})*)\b|^([\w -]{3,30}):",
                statement.quote,
            )
            coded = re.findall(rf"\b(?i:{_CODE_WORD}) [A-Z0-9]\w*", statement.text)
            for name in (statement.headings[0], *statement.labels, *map("".join, marked), *coded):
                for part in filter(None, map(str.strip, re.split(r"[():–—]| - ", name))):
                    meanings.setdefault(part.lower(), set()).add(disposition)
    return {
        name: next(iter(meant))
        for name, meant in meanings.items()
        if len(meant) == 1
        and len(name.split()) <= 4
        and not equipment_in(name)
        and not re.search(r"[ct]mls?$", name)
    }


def read_approvers(statement: Statement, names: Names) -> Iterator[Candidate]:
    table_heading = statement.quote.rpartition("\n")[0]
    framed = f"{statement.context} {table_heading}"
    if not _APPROVAL.search(f"{framed} {' '.join(statement.headings)}") or _OTHER_ROLE.search(
        statement.column
    ):
        return
    if not (statement.cell or statement.lead or _APPROVAL.search(statement.text) or ":" in statement.text):
        return
    for post, words in _posts_with_their_words(statement):
        if _OTHER_MATTER.search(f"{statement.headings[0]} {words}") or classes_in(words):
            continue
        scope = equipment_in(words) & statement.scope or statement.scope
        score = (
            2 * bool(_DECISION.search(framed))
            + bool(_APPROVAL.search(statement.column))
            + (len(equipment_in(words)) == 1)
        )
        named = _named(statement, words, names) or _named_just_before(statement, names)
        if not named and (_THE_REST.search(words) or _ALL.search(words)):
            yield from (Candidate(f"approver.{d}", statement, scope, post, -1) for d in get_args(Disposition))
        for disposition in named or _named_by_heading(statement, names):
            yield Candidate(f"approver.{disposition}", statement, scope, post, score)


def _named(statement: Statement, words: str, names: Names) -> list[Disposition]:
    for text in (*statement.labels, _CODE_PAIR.sub(r"\1 \2 and \1 \3", words)):
        own = [d for name, d in names.items() if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.I)]
        exact = names.get(text.lower())
        parts = re.split(r",| or | and |/", text)
        if found := [exact] if exact else [*own, *(d for part in parts for d in dispositions_in(part)[:1])]:
            return list(dict.fromkeys(found))
    return []


def _named_just_before(statement: Statement, names: Names) -> list[Disposition]:
    """For "Only the Director may sign such an assessment", where the clause has named one disposition."""
    before, found, _ = statement.clause_text.partition(statement.text)
    named = _named(statement, before, names) if found and _POINTS_BACK.search(statement.text) else []
    return named if len(named) == 1 else []


def _named_by_heading(statement: Statement, names: Names) -> list[Disposition]:
    """For a clause that defines one disposition and goes on to say who signs it."""
    heading = statement.headings[0]
    named = [names[heading.lower()]] if heading.lower() in names else dispositions_in(heading)
    return named if len(named) == 1 and _APPROVAL.search(statement.text) and not statement.cell else []


def _posts_with_their_words(statement: Statement) -> Iterator[tuple[str, str]]:
    """Nothing where two posts sign together or either may: the engine asks for exactly one."""
    parts = _BETWEEN_CLAUSES.split(statement.text)
    if (
        not statement.cell
        and len(parts) > 1
        and all(_SIGNS.search(part) and dispositions_in(part) for part in parts)
    ):
        # Each part has its own signer, even one whose title is not recognised.
        for part in parts:
            yield from _posts_with_their_words(replace(statement, text=part))
        return
    text = statement.cell or statement.text
    posts = posts_in(text)
    if any(_JOINED.fullmatch(text[a.end : b.start]) for a, b in pairwise(posts)):
        return
    if statement.cell:
        whole = len(text.split()) <= 7 and not re.search(r" or |[;:]|\.$", text)
        if len(posts) == 1:
            yield text if whole else posts[0].name, f"{', '.join(statement.labels)}, {statement.column}"
        return
    starts, ends = [0, *(post.end for post in posts)], [*(post.start for post in posts), len(text)]
    gaps = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    around = [(post.name, *words) for post, words in zip(posts, pairwise(gaps), strict=True)]
    signers = [
        (post, before, after)
        for post, before, after in around
        if _APPROVAL.search(before[-20:]) or not _OTHER_ROLE.search(f"{before[-20:]} {after[:20]}")
    ]
    if len(signers) == 1:
        yield signers[0][0], text.replace(signers[0][0], "")
    elif signers:
        # A post goes with the words before it if the sentence ends on a post, otherwise with those after it.
        ends_on_post = not dispositions_in(around[-1][2]) and len(around[0][1]) > len("The ")
        yield from ((post, before if ends_on_post else after) for post, before, after in signers)
