"""Which rules a rulebook must have before it can decide anything, and which it may do without."""

from collections.abc import Iterator

from bundwall_services.workflow.rulebook.model import (
    ANY_CLASS,
    Citation,
    Rulebook,
    Rules,
    class_number,
    for_class,
)

_REQUIRED = {
    "governing_rate": "which corrosion rate governs",
    "life_fraction": "the part of the remaining life that an interval may take",
    "cap_y": "the longest interval",
    "repair_below_y": "the remaining life under which a repair is due",
    "disposition.remove_from_service": "what happens at or below the required thickness",
    "approver.continue": "who signs for continued service",
    "approver.repair": "who signs for a repair",
    "approver.remove_from_service": "who signs for removal from service",
}
# Rules that make no sense apart: (if any of these is there, one of those must be, what it says).
_COMPANIONS = [
    (["short_life_below_y"], ["short_life_cap_y"], "the longest interval when the life is short"),
    (["short_life_cap_y"], ["short_life_below_y"], "the life under which the short-life rule applies"),
    (["monitor_below_y", "monitor_on"], ["approver.monitor"], "who signs for monitoring"),
    (["approver.monitor"], ["monitor_below_y", "monitor_on"], "the remaining life under which to monitor"),
    (["disposition.insufficient_data"], ["approver.insufficient_data"], "who signs for insufficient data"),
    (["approver.insufficient_data"], ["disposition.insufficient_data"], "when the data are insufficient"),
]
# For a rule that is not one period in years: what its table's name lacks, and how its value is written.
_FORMS = {
    "governing_rate": ("", '""  # higher, mean, long_term or short_term.'),
    "life_fraction": ("", "0  # A part of one: a half is 0.5."),
    "cap_y": (".all", "0  # Years. If it goes by class, make a table for each: cap_y.1, cap_y.2 and so on."),
    "disposition": ("", ""),
    "approver": ("", '""  # The post, as the quote names it.'),
}
_OPTIONAL = {
    "growth_tolerance_mm": "every rise in thickness is flagged as growth",
    "monitor_below_y": "no remaining life leads to monitoring",
    "unmeasured_fraction": "any number of locations may lack a reading",
    "disposition.insufficient_data": "a report with insufficient data goes to review",
    "external_visual_y": "notes give no external visual interval",
}
_OPTIONAL_FOR = {
    "piping": {"injection_cap_y": "an injection point goes to review"},
    "vessel": {"short_life_below_y": "a short life gets the usual fraction"},
}


def missing_rules(rulebook: Rulebook) -> list[str]:
    if not rulebook.sections():
        return ["piping, vessel: rules for at least one of them"]
    return [f"{name}.{gap}" for name, rules in rulebook.sections().items() for gap in _gaps(rules)]


def forms_for_missing(rulebook: Rulebook) -> str:
    """TOML comments to fill in, one table for each rule that must be there and is not."""
    forms = []
    for gap in missing_rules(rulebook) if rulebook.sections() else ():
        name, _, meaning = gap.partition(": ")
        rule = name.partition(".")[2]
        table, value = _FORMS.get(rule if "cap_y" in rule else rule.partition(".")[0], ("", "0  # Years."))
        lines = [f"[{name}{table}]", *(f'{field} = ""' for field in Citation.model_fields)]
        lines += [f"value = {value}"] if value else []
        forms += [f"# Not found: {meaning}. Fill in the lines below and remove their '# '.\n"]
        forms += [*(f"# {line}\n" for line in lines), "\n"]
    return "".join(forms)


def absent_rules(rulebook: Rulebook) -> list[str]:
    """Each with what follows from its absence."""
    absent = []
    for equipment, own in _OPTIONAL_FOR.items():
        rules: Rules | None = getattr(rulebook, equipment)
        if rules is None:
            absent.append(f"{equipment}: its reports get rates and life only")
        else:
            held = _held(rules)
            absent += [
                f"{equipment}.{name}: {so}" for name, so in (_OPTIONAL | own).items() if name not in held
            ]
    return absent


def _held(rules: Rules) -> set[str]:
    return {part for name, _ in rules.entries() for part in (name, name.partition(".")[0])}


def _gaps(rules: Rules) -> Iterator[str]:
    held = _held(rules)
    yield from (f"{name}: {meaning}" for name, meaning in _REQUIRED.items() if name not in held)
    for present, wanted, meaning in _COMPANIONS:
        if held.intersection(present) and held.isdisjoint(wanted):
            yield f"{wanted[0]}: {meaning}"
    numbers = [class_number(label) or 0 for label in rules.cap_y if label != ANY_CLASS]
    for number in range(1, max(numbers, default=0)):
        if for_class(rules.cap_y, number) is None:
            yield f"cap_y.{number}: the longest interval for that class"


def contradictions(rulebook: Rulebook) -> Iterator[str]:
    for equipment, rules in rulebook.sections().items():
        for name, by_class in (("cap_y", rules.cap_y), ("external_visual_y", rules.external_visual_y)):
            numbers = [class_number(label) for label in by_class if label != ANY_CLASS]
            if None in numbers or len(set(numbers)) < len(numbers):
                yield f'{equipment}.{name}: name each class once, as 1, I or A and so on, or as "{ANY_CLASS}"'
        repair, monitor = rules.repair_below_y, rules.monitor_below_y
        if repair and monitor and monitor.value <= repair.value:
            yield f"{equipment}.monitor_below_y: it must be longer than repair_below_y"
        for name, limit in (("life", rules.life_fraction), ("unmeasured", rules.unmeasured_fraction)):
            if limit and limit.value > 1:
                yield f"{equipment}.{name}_fraction: it cannot be more than 1"
