"""Chooses among the candidates for each rule, and lists what the engine cannot express."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from bundwall.v1.documents_pb2 import DocumentText
from bundwall_services.workflow.inspection.assessment import Disposition
from bundwall_services.workflow.inspection.report import EquipmentType
from bundwall_services.workflow.rulebook.drafting.approvers import own_names, read_approvers
from bundwall_services.workflow.rulebook.drafting.candidates import DECIDING, INTERVAL, LIFE, Candidate
from bundwall_services.workflow.rulebook.drafting.duties import read_duties
from bundwall_services.workflow.rulebook.drafting.methods import read_methods
from bundwall_services.workflow.rulebook.drafting.periods import read_periods
from bundwall_services.workflow.rulebook.drafting.posts import posts_in
from bundwall_services.workflow.rulebook.drafting.statements import Statement, statements_of
from bundwall_services.workflow.rulebook.model import ANY_CLASS, Citation, Post, Rulebook, Rules
from bundwall_services.workflow.rulebook.quantities import quantities
from bundwall_services.workflow.rulebook.wording import dispositions_in, pattern

Chosen = dict[str, Candidate]
_CORE = ("governing_rate", "life_fraction", "cap_y", "repair_below_y")
_BEARS_ON_DECISION = pattern(
    r"corrosion rate|governing rate|required thickness|minimum thickness|survey|defer|postpon|every \w+ years"
)
_HOUSEKEEPING = pattern(r"qualif|certif|kept|retain|retention|archiv|calibrat|one inch|divided by 365")
_OWNER = re.compile(r"^(?:(?:document|procedure|process) )?(?:owner|custodian)\b.*", re.I | re.M)


def propose(procedures: Sequence[DocumentText]) -> tuple[Rulebook, list[str]]:
    """The draft, and what its reader must be told about it."""
    statements = [statement for procedure in procedures for statement in statements_of(procedure)]
    candidates = [c for s in statements for read in (read_periods, read_methods) for c in read(s)]
    sections: dict[str, Rules] = {}
    doubts: list[str] = []
    for equipment in get_args(EquipmentType):
        own = [candidate for candidate in candidates if equipment in candidate.scope]
        # Procedures for other work, such as permits, must not supply an interval or a signer.
        cores: dict[str, set[str]] = defaultdict(set)
        for candidate in own:
            cores[candidate.statement.document].add(candidate.name.partition(".")[0])
        relevant = {number for number, names in cores.items() if len(names.intersection(_CORE)) > 1}
        if relevant:
            in_scope = [statement for statement in statements if equipment in statement.scope]
            sections[equipment] = _section(equipment, in_scope, own, relevant, doubts)
            sections[equipment].procedure_owner = _procedure_owner(sections[equipment], procedures)
    return Rulebook.model_validate(sections), list(dict.fromkeys(doubts))


def _section(
    equipment: EquipmentType,
    statements: list[Statement],
    candidates: list[Candidate],
    main: set[str],
    doubts: list[str],
) -> Rules:
    chosen = _choose(equipment, candidates, main, doubts)
    for name in ("cap_y", "external_visual_y"):
        if any(other.startswith(name) and other != f"{name}.{ANY_CLASS}" for other in chosen):
            chosen.pop(f"{name}.{ANY_CLASS}", None)  # It would pass for the cap of a class nobody stated.
    defines = {c.statement: occasion for name, c in chosen.items() if (occasion := _occasion(name))}
    defines |= {
        c.statement: o for name, c in chosen.items() if (o := _occasion(name)) in get_args(Disposition)
    }
    defines = _described(statements, main) | defines
    defining = {d: [s for s, occasion in defines.items() if occasion == d] for d in get_args(Disposition)}
    names = own_names(defining)
    signers = [c for s in statements for c in read_approvers(s, names) if equipment in c.scope]
    # "All other notes" names no signer for a disposition that the plant does not have.
    signers = [
        c
        for c in signers
        if c.score >= 0
        or _occasion(c.name, "approver") == "continue"
        or defining[_occasion(c.name, "approver")]
    ]
    chosen |= _choose(equipment, signers, main, doubts)

    tables: dict[str, Any] = defaultdict(dict)
    for name, candidate in chosen.items():
        entry = candidate.statement.citation | _value(candidate)
        table, _, key = name.partition(".")
        tables[table] |= {key: entry} if key else entry
        if candidate.statement.doubtful and candidate.value is not None:
            doubts.append(f"{equipment}.{name} was read from a doubtful scan. Compare it with the paper.")
    rules = Rules.model_validate(tables)
    rules.action = list(read_duties(statements, defines))
    rules.not_applied = list(_not_applied(statements, rules, [*candidates, *signers], chosen, main))
    return rules


def _described(statements: list[Statement], main: set[str]) -> dict[Statement, Any]:
    """The opening sentences of clauses that each describe one disposition, with or without its limit."""
    return {
        statement: named[0]
        for statement in statements
        if statement.document in main
        and statement.clause_text.startswith(statement.text)
        and any(map(DECIDING.search, statement.headings[1:]))
        and not DECIDING.search(statement.context)
        and len(named := dispositions_in(statement.text)) == 1
    }


def _value(candidate: Candidate) -> dict[str, Any]:
    if candidate.value is None:
        return {}
    return {"value": candidate.value} | ({"inclusive": True} if candidate.inclusive else {})


def _occasion(name: str, *tables: str) -> Any:
    """The disposition or finding that the rule of this name defines."""
    table, _, key = name.partition(".")
    if table in (tables or ("disposition", "finding")):
        return key
    by_table = {"repair_below_y": "repair", "monitor_below_y": "monitor", "monitor_on": "monitor"}
    return (by_table | {"growth_tolerance_mm": "thickness_growth"}).get(table)


def _choose(
    equipment: EquipmentType, candidates: list[Candidate], main: set[str], doubts: list[str]
) -> Chosen:
    """The best for each rule. Where the best disagree, none."""
    by_name: dict[str, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        in_range = not isinstance(candidate.value, float | int) or 0 < candidate.value <= 1000
        if candidate.name.partition(".")[0] in Rules.model_fields and in_range:
            by_name[candidate.name].append(candidate)
    chosen = {}
    for name, rivals in by_name.items():
        ranks = [(c.statement.document in main, c.score) for c in rivals]
        best = [candidate for candidate, rank in zip(rivals, ranks, strict=True) if rank == max(ranks)]
        places = {
            c.value: f"{c.value} in {c.statement.document} {c.statement.clause}" for c in reversed(best)
        }
        if len(places) == 1:
            chosen[name] = best[0]
        else:
            doubts.append(
                f"{equipment}.{name} is left out: it could be {' or '.join(reversed(places.values()))}."
            )
    return chosen


def _not_applied(
    statements: list[Statement], rules: Rules, candidates: list[Candidate], chosen: Chosen, main: set[str]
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
        if statement.document in main and (unused or quote in overruled) and quote not in seen:
            seen.add(quote)
            yield Citation(**statement.citation)


def _procedure_owner(rules: Rules, procedures: Sequence[DocumentText]) -> Post | None:
    cited = rules.repair_below_y or rules.governing_rate
    for procedure in (p for p in procedures if cited and p.document.number == cited.document):
        front, document = procedure.clauses[0], procedure.document
        line = None if front.number or front.heading else _OWNER.search(front.text)
        if line and len(posts := posts_in(re.split(r"[:|]", line[0], maxsplit=1)[-1])) == 1:
            return Post(
                document=document.number,
                revision=document.revision,
                clause="",
                quote=line[0],
                value=posts[0].name,
            )
    return None
