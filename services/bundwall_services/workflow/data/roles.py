"""A first guess at what each column is for, from its name and values. A person can correct it."""

from itertools import groupby

from bundwall.table_loading.columns import Column, ColumnType, Role
from bundwall_services.workflow.data.asking.words import name_words, words

GOOD, BAD = ("pass",), ("fail",)
TYPES_OF_ROLE: dict[str, tuple[ColumnType, ...]] = {
    **dict.fromkeys(("time", "end"), ("date", "time")),
    **dict.fromkeys(("inspected", "passed", "failed", "quantity"), ("number", "flag")),
    "equipment": ("text", "number"),
    "defect": ("text", "flag"),
    "result": ("text",),
    "state": ("text",),
}
_COUNTING = {"unit", "quantity", "count", "number", "total", "piece", "of", "is"}
_NAMES: dict[Role, set[str]] = {
    "inspected": {"inspect", "output", "input"},
    "passed": {"pass"},
    "failed": {"fail", "machine fail"},
    "defect": {
        "defect",
        "defect type",
        "defect code",
        "defect name",
        "fail mode",
        "fail type",
        "fail reason",
    },
    "equipment": {"machine", "machine id", "machine name", "station", "tag", "asset"},
    "state": {"state", "machine state"},
    "end": {"end", "end time", "end at", "to", "until", "end date"},
}


def guess_roles(columns: list[Column]) -> None:
    def give(role: Role, candidates: list[Column]) -> None:
        free = [each for each in candidates if not each.role and each.type in TYPES_OF_ROLE[role]]
        if free and not playing(role):
            free[0].role = role

    def playing(role: Role) -> bool:
        return any(column.role == role for column in columns)

    names = {each.name: " ".join(w for w in name_words(each.name) if w not in _COUNTING) for each in columns}
    give("result", [each for each in columns if _holds_verdicts(each)])
    for role, known in _NAMES.items():
        give(role, [c for c in columns if names[c.name] in known and (role, c.type) != ("defect", "flag")])
    give("time", columns)
    counts = [each for each in columns if not names[each.name] and each.type == "number"]
    if playing("passed") or playing("failed"):
        give("inspected", counts)
    if playing("inspected"):
        give("failed", [each for each in columns if names[each.name] == "defect"])
    if playing("defect") or playing("result"):
        give("quantity", counts + [each for each in columns if names[each.name] == "defect"])
    if playing("state"):
        give("equipment", [each for each in columns if names[each.name] == "line"])
    _find_defect_flags(columns)


def verdicts(column: Column, kind: tuple[str, ...]) -> list[str]:
    return [value for value in column.values or [] if words(value) == kind]


def _holds_verdicts(column: Column) -> bool:
    return bool(column.values) and all(words(value) in (GOOD, BAD) for value in column.values or [])


def _find_defect_flags(columns: list[Column]) -> None:
    """Flags side by side, of which one names a failure or a defect, are the kinds of defect."""
    for are_flags, run in groupby(columns, lambda column: column.type == "flag"):
        flags = list(run)
        if are_flags and len(flags) > 3 and any({"fail", "defect"} & {*name_words(f.name)} for f in flags):
            for flag in flags:
                flag.role = flag.role or "defect"
