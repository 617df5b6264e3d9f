"""A rulebook as people see it."""

from collections import defaultdict
from collections.abc import Collection

from bundwall.v1.rules_pb2 import RulebookView, RuleChange, RuleView
from bundwall_services.workflow.rulebook.checks import kind_of
from bundwall_services.workflow.rulebook.completeness import absent_rules, missing_rules
from bundwall_services.workflow.rulebook.model import ANY_CLASS, Citation, Duty, Limit, Method, Post, Rulebook

_LABELS = {
    "calculation": "Sum",
    "growth_tolerance_mm": "Largest rise that is not growth",
    "life_fraction": "Share of the life in an interval",
    "cap_y": "Longest interval",
    "injection_cap_y": "Longest interval at an injection point",
    "short_life_below_y": "A life is short below",
    "short_life_cap_y": "Longest interval for a short life",
    "external_visual_y": "External visual interval",
    "repair_below_y": "Repair below a life of",
    "monitor_below_y": "Monitor below a life of",
    "unmeasured_fraction": "Largest unmeasured share",
}


def view_of(rulebook: Rulebook, toml: bytes, stale_documents: Collection[str] = ()) -> RulebookView:
    rules = [
        RuleView(name=name, label=_label(name), source=rule.source, stale=True)
        if rule.document in stale_documents
        else RuleView(name=name, label=_label(name), source=rule.source, value=_value(name, rule))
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


def _label(name: str) -> str:
    kind, _, case = name.partition(".")[2].partition(".")
    label = _LABELS.get(kind, kind.replace("_", " ").capitalize())
    if not case or case == ANY_CLASS:
        return label
    return f"{label}: {'class ' * kind.endswith('_y')}{case.replace('_', ' ')}"


def _value(name: str, rule: Citation) -> str:
    if isinstance(rule, Limit):
        unit = {"years": " year" if rule.value == 1 else " years", "mm": " mm", "fraction": ""}[kind_of(name)]
        return f"{rule.value:g}{unit}{', inclusive' if rule.inclusive else ''}"
    if isinstance(rule, Duty):
        return ", ".join(filter(None, [rule.owner, rule.deadline]))
    return rule.value if isinstance(rule, Method | Post) else ""
