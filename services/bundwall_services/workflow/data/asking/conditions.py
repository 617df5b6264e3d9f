"""Folds a question's comparisons, values, flags and negations into conditions. Codes: see vocabulary.Item."""

import re
from collections.abc import Callable
from dataclasses import replace

from bundwall.table_loading.columns import Column
from bundwall_services.workflow.data.asking.vocabulary import Item, Vocabulary
from bundwall_services.workflow.data.asking.words import as_number, unit_words
from bundwall_services.workflow.data.query import Condition, Having, Measure, Unclear
from bundwall_services.workflow.data.schema import Table

Rule = Callable[[list[Item]], list[Item]]
_FEW = 12  # Values of a column that a table can show side by side.
_FIGURE = "9[ug%]?"
_REACH = "How far does the “not” reach? Put each negated condition last, or ask in two steps."


class Sentence:
    def __init__(self, items: list[Item]) -> None:
        self.items = items

    @property
    def shape(self) -> str:
        return "".join(item.code for item in self.items)

    def rewrite(self, pattern: str, rule: Rule) -> None:
        for found in reversed(list(re.finditer(pattern, self.shape))):
            self.items[found.start() : found.end()] = rule(self.items[found.start() : found.end()])

    def take(self, pattern: str) -> list[Item]:
        """Leaves a gap, so that what stood on either side does not come together."""
        spans = [found.span() for found in re.finditer(pattern, self.shape)]
        taken = [item for start, end in spans for item in self.items[start:end]]
        self.rewrite(pattern, lambda items: [Item("_")])
        return taken


def only(items: list[Item], codes: str) -> list[Item]:
    return [item for item in items if item.code in codes]


def has_few_values(column: Column) -> bool:
    return 0 < len(column.values or []) <= _FEW


def not_fitted(items: list[Item]) -> Unclear:
    return Unclear(
        f"I could not fit “{'”, “'.join(item.text for item in items)}” into the query. Say it another way?"
    )


def idioms_joined(items: list[Item], vocabulary: Vocabulary) -> list[Item]:
    """Reads the phrases whose words do not each leave a mark of their own on the query."""
    sentence = Sentence(items)
    unranked = bool(re.fullmatch("[^ST]*|[^ST]*9c[^ST]*W.*", sentence.shape))
    sentence.rewrite("(?<![TSN<>b~&])9[co]", lambda items: _all_of_them(items, vocabulary.table, unranked))
    if not re.search("[nmDf]", sentence.shape):
        sentence.rewrite("(?<=<9)o", lambda items: _units_as_output(items, vocabulary))
    sentence.rewrite("(?<=#)(nc|cn)", _parts_as_units)
    sentence.rewrite("W", lambda items: _who(items, vocabulary, "|" in sentence.shape))
    sentence.rewrite("(?<=[#S])K", lambda items: _breakdowns(items, vocabulary))
    sentence.rewrite("#[vfD]*o|o#", _count_of_rows)
    sentence.rewrite("fo?&o?!(f|$)", _by_the_flag)
    sentence.rewrite("v>v", _added_values)
    sentence.rewrite("[Sa][#onDvm]+9[cg]", _in_one_group)
    return sentence.items


def fold_conditions(sentence: Sentence, vocabulary: Vocabulary) -> None:
    table = vocabulary.table
    sentence.rewrite(r"c!?<?\*", _settled_by_column)
    if several := only(sentence.items, "*"):
        names = [each.value[0].name if each.code == "v" else each.value.name for each in several[0].value]
        raise Unclear(f"“{several[0].text}” fits {' and '.join(names)}. Which do you mean?")
    if hidden := only(sentence.items, "x"):
        column, values = hidden[0].value
        raise Unclear(
            f"Is “{hidden[0].text}” the {column.name} {' or '.join(values)}? "
            f"If so, put “{column.name}” before it, or use a fixed tool's --where. If not, leave it out."
        )
    sentence.rewrite(r"(?<=[nbm])i|(?<=n[u!])i", _range)
    sentence.rewrite(r"(?<=a)u|(?<![9n])u(?=[<b])", lambda items: [_measured_in(items[0], table.columns)])
    sentence.rewrite(r"mb?9%?[&~]9%?", _having_between)
    sentence.rewrite(r"n#(?=!?<|9|b)", lambda items: items[:1])  # 不良數超過 40
    sentence.rewrite(rf"(m|anu?)<{_FIGURE}|m{_FIGURE}>|<9%m(?![<>])|9%>m|(?<!<)9%m>", _having)
    sentence.rewrite(r"(?<!n)(?<!n[u!])(<9|9>)[vD]|[vD]#?(<9|9>)(?![ug%n])", _so_many_defects)
    sentence.rewrite(r"[vf]m", _rate_of_a_defect)
    sentence.rewrite(r"(?<=f)<9u", lambda items: [_measured_in(items[2], table.columns), *items])
    bounds = (
        rf"(<{_FIGURE}(&<{_FIGURE})?|b?{_FIGURE}~{_FIGURE}|b{_FIGURE}&{_FIGURE}|{_FIGURE}>(&?{_FIGURE}>)?)"
    )
    sentence.rewrite(rf"[nfc]u?!?{bounds}", _comparison)
    sentence.rewrite(rf"{bounds}o?n", _comparison)
    sentence.rewrite(r"9[no]?>n|9n>", _comparison)
    sentence.rewrite(r"<9u", lambda items: _comparison([_measured_in(items[2], table.columns), *items]))
    sentence.rewrite(r"[nfc]!?9u?([&|]9u?)*[cg]?", _equality)
    sentence.rewrite(r"c!?<?i", _identifier)
    open_ended = [Item("c", each) for each in table.columns if each.type == "text" and each.values is None]
    if len(open_ended) == 1:
        sentence.rewrite("i", lambda items: _identifier([*open_ended, *items]))
    sentence.rewrite(r"g(?=[&|]v)|(?<=v[&|])g", lambda items: _as_value(items[0], sentence, vocabulary))
    sentence.rewrite("v~v", _run_of_codes)
    sentence.rewrite(r"v([&|][9v])+", lambda items: _several(items, vocabulary))
    sentence.rewrite(r"w([&|]w)*", lambda items: _weekdays(items, table.playing("time")))
    sentence.rewrite(r"(?<![BW])c!?<?v", _value_after_its_column)
    if "!ff" in sentence.shape:
        raise Unclear("Does the “not” hold for both flags? Put the negated one last.")
    sentence.rewrite(r"[vf][Dfn]", _kind_of_defect)
    sentence.rewrite("v", lambda items: [_made(items, items[0].value[0], "in", items[0].value[1])])
    sentence.rewrite(r"(?<![BW])(?<!Bc&)f", lambda items: [_made(items, items[0].value, "in", [1.0])])
    sentence.rewrite("!o?FF|!o?F&F", _one_negated)
    if re.search(r"!o?F\|F|FF*\|F*!|F[&|]FE?[oD]?X", sentence.shape):
        raise Unclear(_REACH)
    sentence.rewrite("FE?[oD]?X", lambda items: [_negated(items[0], items[0].lead), *only(items, "EoD")])
    sentence.rewrite("!o?F", lambda items: [_negated(items[-1], items[0].lead)])
    sentence.rewrite("#?F+c", _described_groups)


def check_unit(unit: Item, column: Column) -> None:
    if tuple(unit.text.split()) != unit_words(column.unit):
        held = f"is in {column.unit}" if column.unit else "has no stated unit"
        raise Unclear(f"{column.name} {held}, not in {unit.text}. Give the figure as the table has it.")


def _all_of_them(items: list[Item], table: Table, unranked: bool) -> list[Item]:
    """“Which of the three shifts” asks for no top three."""
    figure, noun = items
    there_are = table.rows if noun.code == "o" else len(noun.value.values or [])
    fits = figure.value == there_are and (figure.lead in ("in", "all") or (unranked and noun.code == "c"))
    return [replace(noun, lead=figure.lead or "all")] if fits else items


def _units_as_output(items: list[Item], vocabulary: Vocabulary) -> list[Item]:
    """“Lots of more than 500 units”."""
    return (items[0].text in ("unit", "part") and only(vocabulary.read(["inspect"]), "n")) or items


def _parts_as_units(items: list[Item]) -> list[Item]:
    """“How many good parts” is not about a column of part numbers."""
    fits = only(items, "c")[0].text == "part" and only(items, "n")[0].value.role and items[1].lead != "in"
    return only(items, "n") if fits else items


def _who(items: list[Item], vocabulary: Vocabulary, has_choices: bool) -> list[Item]:
    operator = only(vocabulary.read(["operator"]), "c")
    return items + operator if items[0].text == "who" and not has_choices else items


def _breakdowns(items: list[Item], vocabulary: Vocabulary) -> list[Item]:
    """Those that are counted are a machine's, and not a figure's."""
    stoppage = vocabulary.read(["stoppage"])
    return stoppage if items[0].text == "breakdown" and only(stoppage, "v") else items


def _count_of_rows(items: list[Item]) -> list[Item]:
    """“How many records”, or “how many downtime events”."""
    if only(items, "o")[0].value != "rows":
        return items
    return [replace(item, value="rows") if item.code == "#" else item for item in items]


def _by_the_flag(items: list[Item]) -> list[Item]:
    """“Failed against not failed”."""
    join = only(items, "&")[0]
    fits = join.value != "," and only(items, "f")[-1].value == items[0].value
    return [Item("B", text=join.text), items[0]] if fits else items


def _added_values(items: list[Item]) -> list[Item]:
    """“Scratches + cracks”."""
    fits = items[1].text == "+" and items[0].value[0] == items[2].value[0]
    return [items[0], Item("|", text="+"), items[2]] if fits else items


def _in_one_group(items: list[Item]) -> list[Item]:
    """“The most rejects in one lot”."""
    if items[-2].value != 1 or items[0].value in ("mean", "sum", "median", "stdev"):
        return items
    return [replace(items[0], code="S"), *items[1:-2], items[-1]]


def _made(items: list[Item], column: Column, test: str, values: list[str] | list[float]) -> Item:
    condition = Condition.model_validate({"column": column.name, "test": test, "values": values})
    made = Item("F", condition, " ".join(item.text for item in items), items[0].lead)
    return _negated(made, made.lead) if only(items, "!") else made


def _described_groups(items: list[Item]) -> list[Item]:
    """In “how many prism lots” the lots are counted, and in “the yield of prism lots” they are its scope."""
    noun = items[-1]
    if noun.lead or has_few_values(noun.value):
        return items
    if items[0].code == "#" and items[0].value != "rows":
        return [*items[1:-1], items[0], noun]
    return [*items[:-1], replace(noun, lead="in" * (only(items, "F")[0].lead == "in"))]


def _negated(item: Item, lead: str) -> Item:
    return replace(item, value=item.value.model_copy(update={"negated": not item.value.negated}), lead=lead)


def _one_negated(items: list[Item]) -> list[Item]:
    """“Except line 2 night shift” may leave out either, or only the two together."""
    joined = only(items, "&")
    apart = joined[0].value == "," if joined else items[-1].lead or items[0].value == "non"
    if not apart or (joined and items[-1].value.column == items[-3].value.column):
        raise Unclear(_REACH)
    return items


def _range(items: list[Item]) -> list[Item]:
    ends = re.fullmatch(r"([\d.]+)-([\d.]+)", items[0].text)
    figures = [Item("9", as_number(end), end) for end in ends.groups()] if ends else []
    return (
        [figures[0], Item("~"), figures[1]] if figures and None not in [f.value for f in figures] else items
    )


def _so_many_defects(items: list[Item]) -> list[Item]:
    """“More than 5 scratches” is a limit on their count."""
    kind = only(items, "vD")[0]
    if kind.code == "v" and kind.value[0].role != "defect":
        return items
    test, figure = only(items, "<>")[0].value, only(items, "9")[0].value
    return [Item("H", Having(measure=Measure(kind="units"), test=test, value=figure), kind.text), kind]


def _rate_of_a_defect(items: list[Item]) -> list[Item]:
    """“HDF failure rate” is of all units, and not of those that had HDF."""
    column = items[0].value[0] if items[0].code == "v" else items[0].value
    fits = column.role == "defect" and items[1].value == "reject_rate" and not items[1].lead
    return [items[0], Item("%", "rate", items[1].text)] if fits else items


def _as_value(word: Item, sentence: Sentence, vocabulary: Vocabulary) -> list[Item]:
    """The “day” of “day and night shift”."""
    found = (vocabulary.value_of(item.value[0], word.text) for item in only(sentence.items, "v"))
    return [replace(next(filter(None, found), word), text=word.text, lead=word.lead)]


def _weekdays(items: list[Item], column: Column | None) -> list[Item]:
    days = sorted({float(day) for item in only(items, "w") for day in item.value})
    if len(days) == 7 or any(item.value == "vs" for item in items):
        raise Unclear("I cannot set days of the week side by side. Ask for each in turn.")
    return [_made(items, column, "weekday", days)] if column else items


def _settled_by_column(items: list[Item]) -> list[Item]:
    fitting = [each for each in items[-1].value if each.code == "v" and each.value[0] == items[0].value]
    return [*items[:-1], replace(fitting[0], text=items[-1].text)] if len(fitting) == 1 else items


def _comparison(items: list[Item]) -> list[Item]:
    column: Column = only(items, "nfc")[0].value
    if not column.is_numeric:
        return _identifier(items) if len(items) == 2 else items
    for unit in only(items, "ug%"):
        check_unit(unit, column)
    figures, tests = [item.value for item in only(items, "9")], [item.value for item in only(items, "<>")]
    if only(items, "b~"):
        return [_made(items, column, "between", sorted(figures))]
    if len(tests) > 1 and only(items, "!"):
        return items
    if tests:
        return [_made(items, column, test, [figure]) for test, figure in zip(tests, figures, strict=True)]
    return [_made(items, column, "in", figures), *_grouping(items, column)]


def _equality(items: list[Item]) -> list[Item]:
    """The 2 of “rejects in 2 lots” counts the lots."""
    if items[-1].code not in "cg":
        return _comparison(items)
    counts_them = items[0].code != "c" and items[-2].code == "9" and not items[-1].lead
    return items if counts_them else [*_comparison(items[:-1]), items[-1]]


def _run_of_codes(items: list[Item]) -> list[Item]:
    """“B0700 to B0710”, if all such codes are of one pattern, so that they sort as they count."""
    (column, first), (other, last) = items[0].value, items[2].value
    patterns = {re.sub(r"\d", "9", value) for value in column.values or []}
    if column != other or len(patterns) != 1 or first >= last:
        return items
    return [_made(items, column, "between", [first[0], last[0]])]


def _having(items: list[Item]) -> list[Item]:
    figure, column = only(items, "9")[0].value, next((item.value for item in only(items, "n")), None)
    word = only(items, "ma")[0]
    for unit in only(items, "ug%") if column else only(items, "ug"):
        check_unit(unit, column or Column(name=word.text, type="number", unit="%"))
    if word.value in ("yield", "reject_rate") and 0 < figure <= 1 and not only(items, "%"):
        raise Unclear(f"Is {figure:g} a fraction or a percentage? Write it with %.")
    measure = Measure(kind=word.value, column=column.name if column else "")
    return [Item("H", Having(measure=measure, test=only(items, "<>")[0].value, value=figure), items[0].text)]


def _having_between(items: list[Item]) -> list[Item]:
    if not only(items, "b~"):
        return items
    ends = zip((">=", "<="), sorted(only(items, "9"), key=lambda item: item.value), strict=True)
    return [
        made for test, end in ends for made in _having([items[0], Item("<", test), end, *only(items, "%")])
    ]


def _measured_in(unit: Item, columns: list[Column]) -> Item:
    fitting = [column for column in columns if unit_words(column.unit) == unit.value]
    if len(fitting) > 1:
        raise Unclear(
            f"{' and '.join(column.name for column in fitting)} are in {unit.text}. Which do you mean?"
        )
    return Item("n", fitting[0])


def _identifier(items: list[Item]) -> list[Item]:
    column: Column = items[0].value
    if column.values is not None or column.type != "text":
        raise no_such_value(column, items[-1].text)
    return [_made(items, column, "is_code", [re.sub(r"[-_/.]", "", items[-1].text)])]


def no_such_value(column: Column, text: str) -> Unclear:
    values = column.values or []
    listed = ", ".join(values[:12]) + ", …" * (len(values) > 12)
    return Unclear(f"{column.name} has no value “{text}”. Which do you mean: {listed}?")


def _several(items: list[Item], vocabulary: Vocabulary) -> list[Item]:
    column, values = items[0].value[0], list[str]()
    for place, item in list(enumerate(items))[::2]:
        found = item if item.code == "v" else vocabulary.value_of(column, item.text)
        if found is None:
            raise no_such_value(column, item.text)
        if found.value[0] != column:
            return [
                *_several(items[: place - 1], vocabulary),
                items[place - 1],
                *_several(items[place:], vocabulary),
            ]
        values += found.value[1]
    return [replace(items[0], value=(column, values)), *_grouping(items, column)]


def _grouping(items: list[Item], column: Column) -> list[Item]:
    """“Lines 1 and 2” are shown side by side; “line 1 or 2” is one figure."""
    return [Item("E", column)] if only(items, "&") and not only(items, "|") else []


def _value_after_its_column(items: list[Item]) -> list[Item]:
    if items[0].value != items[-1].value[0] or any(each.value != "in" for each in only(items, "<")):
        return items
    return [*only(items, "!"), replace(items[-1], lead=items[0].lead)]


def _kind_of_defect(items: list[Item]) -> list[Item]:
    """In “HDF failures”, the second word only says what the first is."""
    first = items[0].value[0] if items[0].code == "v" else items[0].value
    says_what = items[1].text in ("defect", "fail") and not items[1].lead and items[1].code != "n"
    return items[:1] if first.role == "defect" and says_what else items
