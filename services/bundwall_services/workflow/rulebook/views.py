"""A rulebook as people see it."""

from collections import defaultdict
from collections.abc import Collection

from bundwall.v1.rules_pb2 import RulebookView, RuleChange, RuleView
from bundwall_services.workflow.rulebook.checks import kind_of
from bundwall_services.workflow.rulebook.completeness import absent_rules, missing_rules
from bundwall_services.workflow.rulebook.model import Citation, Duty, Limit, Method, Post, Rulebook


def view_of(rulebook: Rulebook, toml: bytes, stale_documents: Collection[str] = ()) -> RulebookView:
    rules = [
        RuleView(name=name, source=rule.source, stale=True)
        if rule.document in stale_documents
        else RuleView(name=name, source=rule.source, value=_value(name, rule))
        for name, rule in rulebook.entries()
    ]
    return RulebookView(
        toml=toml.decode("utf-8-sig"),
        rules=rules,
        missing=missing_rules(rulebook),
        absent=absent_rules(rulebook),
        sample=rulebook.sample,
    )


def changes(old: Rulebook, new: Rulebook) -> list[RuleChange]:
    """In values, and in which rules there are. A new revision alone is no change."""
    before, after = _summary(old), _summary(new)
    return [
        RuleChange(name=name, old=before.get(name, ""), new=after.get(name, ""))
        for name in after | before
        if before.get(name) != after.get(name)
    ]


def _summary(rulebook: Rulebook) -> dict[str, str]:
    values = defaultdict(list)
    for name, rule in rulebook.entries():
        if name.endswith("not_applied"):
            values[f"{name} ({rule.document} {rule.clause})"].append(rule.quote)
        else:
            values[name].append(_value(name, rule) or "stated")
    return {name: "; ".join(listed) for name, listed in values.items()}


def _value(name: str, rule: Citation) -> str:
    if isinstance(rule, Limit):
        unit = {"years": " year" if rule.value == 1 else " years", "mm": " mm", "fraction": ""}[kind_of(name)]
        return f"{rule.value:g}{unit}{', inclusive' if rule.inclusive else ''}"
    if isinstance(rule, Duty):
        return ", ".join(filter(None, [rule.owner, rule.deadline]))
    return rule.value if isinstance(rule, Method | Post) else ""
