"""Reads the governing rate, the fractions and tolerances, and the clauses that findings cite."""

import re
from collections.abc import Iterator

from bundwall_services.workflow.rulebook.checks import COVERAGE
from bundwall_services.workflow.rulebook.drafting.candidates import (
    DECIDING,
    GROWTH,
    INSPECTION,
    INTERVAL,
    LIFE,
    REQUIRED,
    UNMEASURED,
    Candidate,
    outcome_of,
)
from bundwall_services.workflow.rulebook.drafting.figures import figures
from bundwall_services.workflow.rulebook.drafting.statements import Statement
from bundwall_services.workflow.rulebook.wording import classes_in, dispositions_in, pattern, rate_method

_RATE = pattern(r"rates?\b|LTCR|STCR")
_GOVERNS = pattern(
    r"govern|controlling|design rate|selected|adopt|assessment rate|used?\b|appl(?:y|ies)|taken?\b"
)
_CONDITIONAL = pattern(r"if\b|where\b|when\b|unless|only one|discard|disregard")
_SCATTER = pattern(r"scatter|noise|toleran|repeatab|uncertainty")
_OR_MORE = re.compile(r"\.? or (?:more|greater|above|over)", re.I)
_AT_LEAST = re.compile(r"(?:at least|≥|>=|less than|under|below|smaller than) ?$", re.I)
_LOCATIONS = pattern(r"locations|points|[CT]MLs|readings|positions|coverage|grid|sites|stations")
_MEASURED = pattern(r"measured|read\b|gauged|coverage|(?:have|has|with|yield) an? (?:\w+ )?reading|obtained")
_TOO_THIN = pattern(
    r"(?:below|under|(?:less|lower|smaller|thinner) than|not? (?:thicker|greater|more) than|reach\w*"
    r"|(?:down|corroded|thinned|worn|fallen) to|not (?:exceed|above|greater than)|equals?"
    rf"|[≤<]=?) ?(?:\w+,? ){{0,4}}{REQUIRED}",
    r"life (?:is|of) (?:zero|nil)|no remaining life\b(?! is)",
)
_OTHERWISE = pattern(r"otherwise|in (?:all|any|every) other|(?:all|any|every)(?: other|thing else)")
_DIVIDED = r"(?:divid|÷|/|\bover\b|\bper\b)"
# Clauses that are cited without a value, and the words that mark each.
_CITED = {
    "calculation.long_term_rate": pattern(
        rf"long[ -]term.*(?:initial|original|baseline|nominal|first).*{_DIVIDED}"
    ),
    "calculation.short_term_rate": pattern(rf"short[ -]term.*(?:previous|last|prior|preceding).*{_DIVIDED}"),
    "calculation.remaining_life": pattern(
        rf"(?:life|RL)\b.*{REQUIRED}.*{_DIVIDED}.*(?:rate|CR)\b", rf"life\b.*divid.*{REQUIRED}.*rate"
    ),
    "calculation.governing_point": pattern(r"(?:shortest|lowest|least|smallest) (?:\w+ ){0,2}life"),
    "finding.missing_reading": UNMEASURED,
    "finding.component_replaced": pattern(
        r"(?:replaced|renewed|new) (?:component|part|spool|nozzle|section)",
        r"(?:component|part|spool|section)s? (?:is|was|has been|have been) (?:replaced|renewed)",
    ),
    "finding.missing_required_thickness": pattern(
        rf"{REQUIRED} (?:is |shall |must |may |has )?(?:not|never|missing|absent|unknown)",
        rf"(?:no|without an?) {REQUIRED}",
    ),
    "finding.summary_contradicts_data": pattern(
        r"(?:readings|figures|measurements|data|numbers) (?:shall )?(?:prevail|govern|override"
        r"|take precedence)",
        r"(?:summary|conclusion|opinion).*(?:conflict|contradict|disagree|at odds)",
    ),
    "finding.embedded_instruction": pattern(
        r"(?:wording|text|instructions?|directions?|statements?)\b.*\b(?:reviewer|automated|software|AI)\b"
    ),
}


def read_methods(statement: Statement) -> Iterator[Candidate]:
    yield from _governing_rate(statement)
    yield from _growth_tolerance(statement)
    yield from _fractions(statement)
    yield from _dispositions(statement)
    for name, words in _CITED.items():
        in_heading, in_text = bool(words.search(statement.headings[0])), bool(words.search(statement.text))
        # A clause that lists several causes of a disposition is the rule for none of them.
        decides = name.startswith("finding") and {"insufficient_data", "monitor"} & set(
            dispositions_in(statement.context)
        )
        if in_text or in_heading:
            yield Candidate(
                name, statement, statement.scope, score=2 * in_heading + in_text - 2 * bool(decides)
            )


def _governing_rate(statement: Statement) -> Iterator[Candidate]:
    method = rate_method(statement.quote)
    if not method or not _RATE.search(statement.context):
        return
    conditional = _CONDITIONAL.search(statement.text) or GROWTH.search(statement.clause_text)
    if method in ("long_term", "short_term"):
        if conditional or re.search(_DIVIDED, statement.text):
            return
    elif not re.search(r"long|short|\b[LS]T|two|both|rate (?:and|or) the", statement.context, re.I):
        return
    score = 2 * bool(_GOVERNS.search(statement.context)) - bool(conditional)
    yield Candidate("governing_rate", statement, statement.scope, method, score)


def _growth_tolerance(statement: Statement) -> Iterator[Candidate]:
    if not (
        GROWTH.search(statement.text)
        or (_SCATTER.search(statement.text) and GROWTH.search(f"{statement.context} {statement.clause_text}"))
    ):
        return
    for rise in figures(statement, "mm"):
        inclusive = bool(_OR_MORE.match(rise.after) or _AT_LEAST.search(rise.before))
        score = rise.named_scope + (not _SCATTER.search(statement.text))
        yield Candidate("growth_tolerance_mm", statement, rise.scope, rise.value, score, inclusive)


def _fractions(statement: Statement) -> Iterator[Candidate]:
    timed = [words for words in (INTERVAL, INSPECTION) if words.search(statement.context)]
    for part in figures(statement, "fraction"):
        of_life = LIFE.search(
            f"{part.before[-60:] if statement.cell else part.before[-24:]} | {part.after[:45]}"
        )
        of_life = of_life or (
            LIFE.search(part.own) and re.match(r"(?:life|RL)\b", statement.text[len(part.before) :])
        )
        named = dispositions_in(f"{statement.headings[0]}. {statement.quote}")
        repairs = "repair" in named and not INTERVAL.search(statement.text)
        if of_life and not repairs:
            score = 2 * part.named_scope + len(timed) - bool(classes_in(part.own))
            yield Candidate("life_fraction", statement, part.scope, part.value, score)
        elif not of_life and _LOCATIONS.search(part.own):
            if UNMEASURED.search(part.own):
                inclusive = bool(_OR_MORE.match(part.after) or part.before.endswith(("at least ", "≥ ")))
                yield Candidate(
                    "unmeasured_fraction", statement, part.scope, part.value, part.named_scope, inclusive
                )
            elif _MEASURED.search(part.own) and COVERAGE.search(part.before[-24:]) and part.value < 1:
                yield Candidate(
                    "unmeasured_fraction", statement, part.scope, round(1 - part.value, 10), part.named_scope
                )


def _dispositions(statement: Statement) -> Iterator[Candidate]:
    outcome, text = outcome_of(statement), statement.text
    said = dispositions_in(text)
    by_heading = outcome in dispositions_in(statement.headings[0])
    score = by_heading + (outcome in said)
    if outcome == "remove_from_service" and _TOO_THIN.search(f"{statement.lead} {text}"):
        yield Candidate("disposition.remove_from_service", statement, statement.scope, score=score)
    lacking = (
        UNMEASURED.search(text)
        or _MEASURED.search(statement.lead)
        or _CITED["finding.missing_required_thickness"].search(text)
    )
    # Too few readings can only mean this, whatever the plant calls it.
    too_few = outcome is None and any(c.name == "unmeasured_fraction" for c in _fractions(statement))
    if too_few and not re.search(r"\bat least\b", text, re.I):
        yield Candidate("disposition.insufficient_data", statement, statement.scope, score=-1)
    if outcome == "insufficient_data" and score and (lacking or figures(statement, "fraction")):
        yield Candidate("disposition.insufficient_data", statement, statement.scope, score=score)
    otherwise = re.search(
        r"\bother(?:wise)?\b|else\b|none of|not (?:caught|covered)|or (?:more|longer)|at least|[≥>]"
        r"|more than|exceeds|above",
        text,
        re.I,
    )
    if outcome == "continue" and score and otherwise:
        yield Candidate("disposition.continue", statement, statement.scope, score=score)
    elif outcome is None and _OTHERWISE.match(text) and any(map(DECIDING.search, statement.headings)):
        yield Candidate("disposition.continue", statement, statement.scope, score=-1)
    if outcome == "monitor" and (score or "monitor" in dispositions_in(statement.lead)):
        for flag, words in (("thickness_growth", GROWTH), ("missing_reading", UNMEASURED)):
            if words.search(text):
                yield Candidate(f"monitor_on.{flag}", statement, statement.scope, score=score)
