"""Finds the rules that the engine cannot express, so that they are shown rather than skipped."""

from collections.abc import Iterator

from bundwall_services.workflow.rulebook.drafting.candidates import INTERVAL, LIFE, Candidate, Chosen
from bundwall_services.workflow.rulebook.drafting.posts import posts_in
from bundwall_services.workflow.rulebook.drafting.statements import Statement
from bundwall_services.workflow.rulebook.model import Citation, Rules
from bundwall_services.workflow.rulebook.quantities import quantities
from bundwall_services.workflow.rulebook.wording import dispositions_in, pattern

_BEARS_ON_DECISION = pattern(
    r"corrosion rate|governing rate|required thickness|minimum thickness|survey|defer|postpon|every \w+ years"
)
_HOUSEKEEPING = pattern(r"qualif|certif|kept|retain|retention|archiv|calibrat|one inch|divided by 365")


def not_applied(
    statements: list[Statement], rules: Rules, candidates: list[Candidate], chosen: Chosen
) -> Iterator[Citation]:
    """Statements that set a figure or a signer for the decision, and that no rule has taken up."""
    used = {rule.quote for _, rule in rules.entries() if type(rule) is not Citation}
    used |= {rule.quote for rule in rules.disposition.values()}
    overruled = set()
    for candidate in (c for c in candidates if c.value is not None):
        winner = chosen.get(candidate.name)
        if winner and (winner.value == candidate.value or winner.scope < candidate.scope):
            used.add(candidate.statement.quote)
        elif candidate.score >= 0:
            overruled.add(candidate.statement.quote)
    seen = set()
    for statement in statements:
        text, quote = statement.text, statement.quote
        sets_figure = quantities(text) and any(w.search(text) for w in (LIFE, INTERVAL, _BEARS_ON_DECISION))
        sets_signers = len(posts_in(statement.cell or text)) > 1 and dispositions_in(text)
        unused = (sets_figure or sets_signers) and quote not in used and not _HOUSEKEEPING.search(text)
        if (unused or quote in overruled) and quote not in seen:
            seen.add(quote)
            yield Citation(**statement.citation)
