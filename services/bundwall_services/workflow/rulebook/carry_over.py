"""Keeps what an engineer added or corrected by hand when the rulebook is drafted again."""

from collections.abc import Mapping, Sequence

from bundwall.v1.documents_pb2 import Procedure
from bundwall_services.workflow.rulebook.checks import fault_in
from bundwall_services.workflow.rulebook.model import Citation, Rulebook, Rules, class_number


def carry_over(
    confirmed: Rulebook,
    files: Mapping[str, str],
    draft: Rulebook,
    procedures: Mapping[str, Procedure],
    doubts: Sequence[str],
) -> list[str]:
    """Puts into the draft each confirmed rule whose quote still stands, where the draft has none, or
    another reading of the same words or file. Returns a caution for each."""
    kept = []
    for name, old in confirmed.entries():
        procedure = procedures.get(old.document)
        if not (procedure and procedure.HasField("text")) or any(d.startswith(f"{name} ") for d in doubts):
            continue
        rule = old.model_copy(update={"revision": procedure.text.document.revision})
        if fault_in(name, rule, procedure):
            continue
        equipment, _, own_name = name.partition(".")
        rules = getattr(draft, equipment) or Rules()
        if _put(rules, own_name, rule, same_file=procedure.sha256 == files[rule.document]):
            setattr(draft, equipment, rules)
            kept.append(f"{name} is kept from the confirmed rulebook, since its quote still stands.")
    return list(dict.fromkeys(kept))


def _put(rules: Rules, name: str, rule: Citation, same_file: bool) -> bool:
    table, _, key = name.partition(".")
    held = getattr(rules, table)
    if isinstance(held, list):
        place = next((index for index, each in enumerate(held) if each.quote == rule.quote), len(held))
        if any(each.model_dump() == rule.model_dump() for each in held):
            return False
        held[place : place + 1] = [rule]
        return True
    if key:
        key = next((label for label in held if (class_number(label) or 0) == class_number(key)), key)
    drafted = held.get(key) if key else held
    if drafted:
        same_source = drafted.document == rule.document and (same_file or drafted.quote == rule.quote)
        if not same_source or drafted.model_dump() == rule.model_dump():
            return False
    if key:
        held[key] = rule
    else:
        setattr(rules, table, rule)
    return True
