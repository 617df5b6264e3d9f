"""Chooses among the candidates for each rule, and puts the draft together."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, get_args

from bundwall.v1.documents_pb2 import DocumentText
from bundwall_services.workflow.inspection.assessment import Disposition
from bundwall_services.workflow.inspection.report import EquipmentType
from bundwall_services.workflow.rulebook.drafting.approvers import own_names, read_approvers
from bundwall_services.workflow.rulebook.drafting.candidates import (
    DECIDING,
    Candidate,
    Chosen,
)
from bundwall_services.workflow.rulebook.drafting.duties import read_duties
from bundwall_services.workflow.rulebook.drafting.figures import figures
from bundwall_services.workflow.rulebook.drafting.leftovers import not_applied
from bundwall_services.workflow.rulebook.drafting.methods import read_methods
from bundwall_services.workflow.rulebook.drafting.periods import read_periods
from bundwall_services.workflow.rulebook.drafting.posts import posts_in
from bundwall_services.workflow.rulebook.drafting.statements import Statement, statements_of
from bundwall_services.workflow.rulebook.model import ANY_CLASS, Post, Rulebook, Rules, class_number
from bundwall_services.workflow.rulebook.wording import classes_in, dispositions_in

_CORE = ("governing_rate", "life_fraction", "cap_y", "repair_below_y")
_OCCASIONS = {
    "repair_below_y": "repair",
    "monitor_below_y": "monitor",
    "monitor_on": "monitor",
    "growth_tolerance_mm": "thickness_growth",
}
# A title block's row may hold several labels, each followed by its value.
_OWNER = re.compile(
    r"^(?:.*\| )?(?:(?:document|procedure|process) )?(?:owner|custodian)\b(?:[^:|\n]*[:|])?([^|\n]*).*",
    re.I | re.M,
)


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
        if len(relevant) > 1:
            listed = " and ".join(sorted(relevant))
            doubts.append(f"{listed} each lay down {equipment} rules. Remove any that does not apply.")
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
    """`main` holds the numbers of the procedures that lay down the assessment itself."""
    of_main = [statement for statement in statements if statement.document in main]
    chosen = _choose(equipment, candidates, main, doubts)
    _drop_general_caps(equipment, chosen, of_main)
    defines = _described(of_main) | _defined(chosen)
    defining = {d: [s for s, occasion in defines.items() if occasion == d] for d in get_args(Disposition)}
    names = own_names(defining)
    # "All other notes" names no signer for a disposition that the plant does not have.
    has = {f"approver.{d}" for d in defining if defining[d] or d == "continue"}
    signers = [c for s in statements for c in read_approvers(s, names) if equipment in c.scope]
    signers = [signer for signer in signers if signer.score >= 0 or signer.name in has]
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
    rules.not_applied = list(not_applied(of_main, rules, [*candidates, *signers], chosen))
    return rules


def _drop_general_caps(equipment: EquipmentType, chosen: Chosen, statements: list[Statement]) -> None:
    """Where periods go by class, a general one would pass for that of a class whose own was not found."""
    if equipment == "piping" and any(classes_in(s.text) and figures(s, "years") for s in statements):
        chosen.pop(f"cap_y.{ANY_CLASS}", None)
    for table in ("cap_y", "external_visual_y"):
        if sum(name.startswith(table) for name in chosen) > 1:
            chosen.pop(f"{table}.{ANY_CLASS}", None)


def _defined(chosen: Chosen) -> dict[Statement, Any]:
    """The disposition or finding that each statement defines. If it defines both, the disposition."""
    defines = {}
    for name in sorted(chosen, key=lambda name: not name.startswith(("finding", "growth"))):
        table, _, key = name.partition(".")
        if occasion := key if table in ("disposition", "finding") else _OCCASIONS.get(table):
            defines[chosen[name].statement] = occasion
    return defines


def _described(statements: list[Statement]) -> dict[Statement, Any]:
    """The opening sentences of clauses that each describe one disposition, with or without its limit."""
    return {
        statement: named[0]
        for statement in statements
        if statement.clause_text.startswith(statement.text)
        and any(map(DECIDING.search, statement.headings[1:]))
        and not DECIDING.search(statement.context)
        and len(named := dispositions_in(statement.text)) == 1
    }


def _value(candidate: Candidate) -> dict[str, Any]:
    if candidate.value is None:
        return {}
    return {"value": candidate.value} | ({"inclusive": True} if candidate.inclusive else {})


def _choose(
    equipment: EquipmentType, candidates: list[Candidate], main: set[str], doubts: list[str]
) -> Chosen:
    """The best for each rule. Where the best disagree, none."""
    by_rule: dict[tuple[str, object], list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        table, _, key = candidate.name.partition(".")
        in_range = not isinstance(candidate.value, float | int) or 0 < candidate.value <= 1000
        if table in Rules.model_fields and in_range:
            by_rule[table, class_number(key) or key].append(candidate)
    chosen = {}
    for rivals in by_rule.values():
        best = _best([rival for rival in rivals if rival.statement.document in main] or rivals)
        places = {c.value: f"{c.value} in {c.statement.document} {c.statement.clause}" for c in best}
        if len(places) == 1:
            chosen[best[0].name] = best[0]
        else:
            doubts.append(
                f"{equipment}.{best[0].name} is left out: it could be {' or '.join(places.values())}."
            )
    return chosen


def _best(rivals: list[Candidate]) -> list[Candidate]:
    """Each procedure's best, clearest first. Clearer wording never lets one procedure overrule another."""
    ranked = sorted(rivals, key=lambda candidate: -candidate.score)
    tops = {candidate.statement.document: candidate.score for candidate in reversed(ranked)}
    return [c for c in ranked if c.score == tops[c.statement.document] and c.score >= min(ranked[0].score, 0)]


def _procedure_owner(rules: Rules, procedures: Sequence[DocumentText]) -> Post | None:
    cited = rules.repair_below_y or rules.governing_rate
    for procedure in (p for p in procedures if cited and p.document.number == cited.document):
        front, document = procedure.clauses[0], procedure.document
        line = None if front.number or front.heading else _OWNER.search(front.text)
        if line and len(posts := posts_in(line[1].strip())) == 1:
            return Post(
                document=document.number,
                revision=document.revision,
                clause="",
                quote=line[0],
                value=posts[0].name,
            )
    return None
