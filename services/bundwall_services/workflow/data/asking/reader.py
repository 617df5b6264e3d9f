"""From a question's items to a query on one table. Codes: see vocabulary.Item."""

import re
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

from bundwall.table_loading.columns import Column
from bundwall_services.workflow.data.asking.conditions import (
    Sentence,
    check_unit,
    fold_conditions,
    not_fitted,
    only,
)
from bundwall_services.workflow.data.asking.periods import Calendar
from bundwall_services.workflow.data.asking.subjects import settle_subjects
from bundwall_services.workflow.data.asking.vocabulary import Item, Vocabulary
from bundwall_services.workflow.data.asking.words import name_words
from bundwall_services.workflow.data.query import (
    BY_PERIOD,
    Condition,
    Measure,
    Query,
    Unclear,
    column_of,
    has_verdicts,
    needed,
    summary_measures,
)

_ADDING_UP = {"cost", "amount", "quantity", "count", "downtime", "output", "spend", "sale", "defect", "fail"}
_DOWNWARDS = ("min", "least", "rare")
_FEW = 12  # Values of a column that a table can show side by side.
_SHARE_OF_WHAT = "A share of what, in what? Ask as in “what share of line 2's defects are scratches”."
# What may stand on both sides of an “and”: conditions, groups, or measures.
_JOINED = re.compile(r"[FEHP_][oD]?&[o_]?[FEHP]|[cgGtfD]&[BcgGtfD]|([nmu#%a]|#d?[cD]|#o)&_?[anm#%d]")


class Reader:
    """Each step takes what it understands out of the sentence. Anything left at the end is asked about."""

    def __init__(self, vocabulary: Vocabulary, items: list[Item]) -> None:
        self._vocabulary, self._table = vocabulary, vocabulary.table
        self._sentence, self._query = Sentence(list(items)), Query()
        self._cues = {item.value for item in only(items, "K")}
        self._counts_rows = any(item.value == "rows" for item in only(items, "#"))
        if not self._counts_rows and not {"count", "number", "how many"} & {item.text for item in items}:
            self._cues |= {"status" for item in items if item.text in ("downtime", "uptime", "runtime")}
        self._subjects = 0  # How many groups were named as the thing asked for, and not after “by”.
        self._bare: list[Column] = []  # Numbers that came with no word for what to do with them.
        self._rank = ""
        self._each: list[str] = []  # The groups that were named after “by”.
        self._said = {item.text for item in items}

    def query(self, periods: list[re.Match[str]], now: datetime) -> Query:
        self._sentence.rewrite("K", lambda items: [Item("_")] if items[0].value == "correlation" else [])
        self._sentence.rewrite("&(?=#$)|(?<=m)#", lambda items: [])  # “and their counts”, “yield numbers”
        self._comparisons()
        self._hours()
        self._period(periods, now)
        self._ranking()
        fold_conditions(self._sentence, self._vocabulary)
        self._conjunctions()
        self._conditions()
        self._groups()
        self._count_of_groups()
        self._mean_of_totals()
        self._measures()
        self._loose_columns()
        self._tool()
        settle_subjects(self._query, self._table, bool(self._subjects))
        if left := [item for item in self._sentence.items if item.code not in "_&o2"]:
            raise not_fitted(left)
        return self._query

    def _comparisons(self) -> None:
        sentence = self._sentence
        sentence.rewrite("<(?=[vP])", lambda items: [Item("&", "vs", items[0].text)])
        if self._cues & {"difference", "compare", "correlation"}:
            sentence.rewrite("b(?!9|i)", lambda items: [])
        if any(item.value == "vs" for item in only(sentence.items, "&")):
            self._cues = self._cues - {"fall", "rise"} | {"compare"}
            sentence.rewrite("S", lambda items: items * items[0].text.endswith("st"))  # Not “higher”.
        self._cues |= {"compare"} if "difference" in self._cues else set()
        if "compare" in self._cues:
            sentence.rewrite("(?<=v)~(?=v)", lambda items: [Item("&", "vs", items[0].text)])
            sentence.rewrite(r"([vP])[mn#oaD]+&\1", _side_by_side)

    def _hours(self) -> None:
        """In a table of states, “hours” asks for them, and “hour” after “by” or a figure does not."""
        if self._table.holds_intervals:
            before = len(self._sentence.items)
            self._sentence.rewrite("(?<![BW9])g", lambda items: items * (items[0].value != "hour"))
            self._cues |= {"status"} if len(self._sentence.items) < before else set()

    def _conjunctions(self) -> None:
        """In “yield on line 2 and overall”, or “line 2 against the night shift”, a second question hides."""
        sentence, shape = self._sentence, self._sentence.shape
        if re.search("[mn%].*(F.*&|&.*F).*[mn%]", shape):
            raise Unclear("Which condition goes with which figure? Ask for one thing at a time.")
        for place, item in enumerate(sentence.items):
            if item.code != "&" or item.value == ",":
                continue
            starts = range(max(0, place - 3), place)
            fits = [found[0] for start in starts if (found := _JOINED.match(shape, start))]
            fits = [each for each in fits if "&" in each and (item.value != "vs" or each[0] in "nmu")]
            if not fits:
                raise Unclear(f"What does “{item.text}” join? Ask for one thing at a time.")

    def _period(self, periods: list[re.Match[str]], now: datetime) -> None:
        sentence, query = self._sentence, self._query
        if len(periods) > 1 and not re.fullmatch("[^P]*P([&|]P)+[^P]*", sentence.shape):
            raise Unclear("Name the periods side by side, as in “August and September”.")
        taken = sentence.take("!?t?P([&|]P)*X?")
        named = only(taken, "t") or [item for item in only(sentence.items, "t") if item.value.role != "time"]
        column = named[0].value if named else self._table.playing("time")
        query.time = column.name if column else ""
        if not periods:
            if any(len(item.value) == 1 and item.lead != "all" for item in only(sentence.items, "w")):
                raise Unclear("Which one, or all of them? Give a date, or a period such as “in August”.")
            return
        if not column:
            raise Unclear(
                f"{self._table.name} has no dates, so “{periods[0][0]}” cannot be used. Leave it out?"
            )
        if periods[0]["first"] == "overdue" and "due" not in name_words(column.name):
            raise Unclear("Which date says when it is due?")
        if periods[0]["first"] in ("now", "currently") and not (
            periods[0]["lead"] or self._table.playing("end")
        ):
            raise Unclear("For which period? Say today, yesterday or this week.")
        calendar = Calendar(now, column, self._table.looks_ahead and column.role == "time")
        apart = (
            "compare" in self._cues
            and periods[0]["join"] == "and"
            and not re.search("[Bc]|v&", sentence.shape)
        )
        spans = [span for each in periods for span in calendar.periods(each, apart)]
        spans.sort(key=lambda span: span[0] or datetime.min)
        if any((a[1] or datetime.max) > (b[0] or datetime.min) for a, b in pairwise(spans)):
            raise Unclear("Those periods overlap. Ask about one period at a time.")
        if only(taken, "!X"):
            if len(spans) > 1 or None in spans[0]:
                raise Unclear("Which period is wanted? Say “before”, “since” or “from … to …”.")
            query.periods = [(None, spans[0][0]), (spans[0][1], None)]
        elif len(spans) > 1:
            query.periods = spans
            pooled = self._together() or (only(taken, "|") and "S" not in sentence.shape)
            if "compare" in self._cues or not (pooled or re.search("Bg|G", sentence.shape)):
                query.grain, query.compared = BY_PERIOD, True
        else:
            query.start, query.end = spans[0]

    def _together(self) -> bool:
        return ("total" in self._said or "together" in self._cues) and "apart" not in self._cues

    def _ranking(self) -> None:
        def as_superlative(items: list[Item]) -> list[Item]:
            return [replace(items[0], code="S")] if items[0].value in ("max", "min") else items

        sentence = self._sentence
        sentence.rewrite("a" if "W" in sentence.shape else "a(?=[m#a])|(?<=9)a", as_superlative)
        if self._pools_a_ranking():
            raise Unclear(
                "One figure for them together, or one for each? I can list each: ask for the top few."
            )
        counted = r"(?<=[TN])9(?![%u])|(?<![<b~&nfc])9(?=S|[cDog].*S)|(?<=S)9(?=[cDogn])"
        figures = only(sentence.take(counted), "9")
        words = {"S": sentence.take("S"), "T": sentence.take("T")}
        self._query.nth = bool(sentence.take("N"))
        twice = len(figures) > 1 or len(words["S"]) > 1 or len({item.value for item in words["T"]}) > 1
        if twice or any(f.value < 1 or f.value % 1 for f in figures):
            raise Unclear("Ask for one ranking at a time, such as the top 5.")
        self._rank = next((item.value for item in words["S"] + words["T"]), "max" * ("rank" in self._cues))
        self._rank = self._by_pace() if self._rank in ("slow", "fast") else self._rank
        self._query.limit = int(figures[0].value) if figures else 0
        sentence.rewrite("_(?=[9nmDa#])|(?<=W)_+", lambda items: [])
        if words["T"] or figures or "rank" in self._cues:  # “top 5 lots by yield”
            self._cues.add("top")
            by_figure = f"B(?=[nmDa#f{'v' * ('status' in self._cues)}])"
            if re.search(f"([cDog].*|_){by_figure}", sentence.shape):
                sentence.rewrite(by_figure, lambda items: [])
        if self._rank:
            sentence.rewrite("B(?=m)", lambda items: [])

    def _pools_a_ranking(self) -> bool:
        """“The average yield of the worst 5 lots”, and not “the 5 lots with the worst average yield”."""
        shape = self._sentence.shape
        of_them = re.search("a#?[mnD](?=[TS]9|9S)", shape)
        is_of = of_them and self._sentence.items[of_them.end()].lead == "in"
        return bool(is_of or re.search("[mn]#?S(T?9|T)[cg]a", shape))

    def _by_pace(self) -> str:
        """The slowest time is the highest, and the slowest speed is the lowest."""
        named = {word for item in only(self._sentence.items, "n") for word in name_words(item.value.name)}
        if len(named & {"time", "speed"}) != 1:
            raise Unclear("By which figure, and is that its highest or its lowest?")
        return "max" if (self._rank == "slow") == ("time" in named) else "min"

    def _conditions(self) -> None:
        sentence, query = self._sentence, self._query
        query.either = bool(re.search(r"F\|F", sentence.shape)) and sentence.shape.count("F") == 2
        if query.either and "%" not in sentence.shape:
            sentence.take(r"\|")
        for found in re.finditer("F(?=&F)", sentence.shape if "2" not in sentence.shape else ""):
            pair = sentence.items[found.start() : found.start() + 3 : 2]
            flags = all(self._column(item.value.column).type == "flag" for item in pair)
            if flags and not all(item.value.negated for item in pair):
                raise Unclear(f"“{pair[0].text} and {pair[1].text}”: say “both”, or “or”, or ask for each.")
        sentence.rewrite("Fo*D?Z", lambda items: [replace(items[0], lead="link"), *items[1:-1]])
        if "FF%" in sentence.shape and only(sentence.items, "%")[0].value == "share":
            raise Unclear(_SHARE_OF_WHAT)  # “Type L failure share” may be of type L, or of the failures.
        items = sentence.take("F")
        if shares := sentence.take("%"):
            items = self._share(shares[0], items)
        query.where = [item.value for item in items]
        chosen = [each.column for each in query.where if each.test in ("in", "is_code") and not each.negated]
        if len(set(chosen)) < len(chosen) and not query.either:
            raise Unclear("One column has two conditions. Ask for each, or for the figures by that column.")
        excluded = {each.column for each in query.where if each.negated}
        sides = [item for item in sentence.take("E") if item.value.name not in excluded]
        # “Lines 1 and 3 by shift” and “the total of lines 1 and 3” are of both together.
        pooled = re.search("[BW]o?[cD]", sentence.shape) or self._together()
        apart = self._cues & {"compare", "apart"} or not pooled
        query.by = [item.value.name for item in sides if apart]
        query.compared |= bool(query.by) and "compare" in self._cues
        query.having = [item.value for item in sentence.take("H")]
        self._rate_of_its_own_rows()

    def _rate_of_its_own_rows(self) -> None:
        """Among the rows that failed, the reject rate is 100 %, which nobody asks."""
        rated = any(item.value != "throughput" for item in only(self._sentence.items, "m"))
        for each in self._query.where if rated else []:
            column = self._column(each.column)
            if column.role in ("defect", "result") or (column.role, column.type) == ("failed", "flag"):
                raise Unclear(f"A rate of what? Ask as in “what share of all rows have {each.column}”.")

    def _share(self, word: Item, items: list[Item]) -> list[Item]:
        """Takes the condition that is the part, and leaves those that make the whole."""
        sentence = self._sentence
        if [item.value.role for item in only(sentence.items, "n")] in (["passed"], ["failed"]):
            of_them = "_n" in sentence.shape and only(sentence.items, "n")[0].lead in ("in", "all")
            if of_them and (items or "B" in sentence.shape):
                raise Unclear(
                    "The rate, or a share of the total? Ask for the reject rate, or for the totals."
                )
            role = sentence.take("n")[0].value.role
            self._query.measures.append(Measure(kind="yield" if role == "passed" else "reject_rate"))
            return items
        flags = [item for item in items if self._column(item.value.column).type == "flag"]
        if word.value == "rate":
            counts_all = has_verdicts(self._table)  # A list of defects has no sound units to divide by.
            parts = flags + [i for i in items if i not in flags and counts_all and self._is_defect(i.value)]
        elif not items and ("B" in sentence.shape or "D" in sentence.shape):
            self._cues.add("pareto")
            return items
        else:
            parts = [item for item in items if item.lead == "link"]
            parts = parts or [
                item for item in items[-1:] if item.text.endswith(("fail", "pass")) and not item.lead
            ]
            parts = parts or (items if "B" not in sentence.shape else [])
        if len(parts) != 1 or any(not item.lead for item in items[items.index(parts[0]) + 1 :]):
            raise Unclear(_SHARE_OF_WHAT)
        self._query.measures.append(Measure(kind="share", part=parts[0].value))
        return [item for item in items if item is not parts[0]]

    def _groups(self) -> None:
        sentence = self._sentence
        if self._rank and not re.search("[WcD]", sentence.shape):  # “the highest daily yield”
            self._subjects += sum(map(self._group, sentence.take("(?<=_)G")))
        for item in sentence.take(r"Bo?[cnftgD](&B?o?[cftgD](?![a]))*|G"):
            self._group(item)
        self._each = self._query.groups
        for item in sentence.take(r"Wo?[ctgD]"):
            self._subjects += self._group(item)
        if sentence.take("W"):
            self._cues.add("which")
            query = self._query
            choices = [
                each.column
                for each in query.where
                if each.test == "in" and each.values[1:] and not each.negated
            ]
            if (
                self._rank
                and len(choices) == 1
                and not re.search("[cg]", sentence.shape)
                and query.groups in ([], choices)
            ):
                query.by, self._subjects = choices, 1  # “Which is better, line 1 or line 3?”

    def _group(self, item: Item) -> bool:
        query = self._query
        if item.code in "gGt":
            if query.grain not in ("", item.value):
                raise Unclear("Group by one of hour, day, week, month, quarter and year.")
            query.grain = "day" if item.code == "t" else item.value
            query.time = item.value.name if item.code == "t" else query.time
        elif item.code in "cnfD" and item.value.name not in query.by:
            query.by.append(item.value.name)
        return item.code in "gGtcnfD"

    def _count_of_groups(self) -> None:
        """“How many lots had a yield below 95 %” first finds the lots."""
        sentence, query = self._sentence, self._query
        if self._said & {"how many", "how much"}:  # In Chinese it may come last.
            sentence.rewrite("c[^c#]*#c", lambda items: items[items[0].value == items[-1].value :])
            sentence.rewrite("c#o?$", lambda items: [items[1], items[0]])
        sentence.rewrite("c#", lambda items: items[::-1] if items[1].text == "count" else items)
        found = re.search("#d?o?([cg])", sentence.shape)
        if not found:
            return
        counted = sentence.items[found.start(1)]
        if counted.code == "c" and name_words(counted.value.name) == ("shift",) and "d" not in found[0]:
            raise Unclear(
                "Shifts that were worked, or different names of shifts? Ask for rows, or “different”."
            )
        on_totals = any(self._is_amount(each.column) for each in query.where)
        if counted.code == "g" and self._table.playing("end"):
            raise Unclear("An interval may last for days. Ask for the hours, or how many times.")
        if counted.code == "g" or query.having or on_totals:
            sentence.take(re.escape(found[0]))
            self._subjects += self._group(counted)
            query.across, query.over = "count", counted.value if counted.code == "g" else counted.value.name

    def _mean_of_totals(self) -> None:
        """“Average rejects per day” is the mean of the days' totals, and not of the rows."""
        sentence, query = self._sentence, self._query
        words, numbers = only(sentence.items, "a"), [item.value for item in only(sentence.items, "n")]
        if (
            [word.value for word in words] != ["mean"]
            or self._subjects
            or not self._said & {"per", "daily", "by", "each"}
        ):
            return
        if "m" in sentence.shape or query.measures or query.having or not all(map(_adds_up, numbers)):
            return
        many = [name for name in query.by if not _has_few_values(self._column(name))]
        over = ["day"] * (query.grain == "day") + many
        if len(over) != 1 or "status" in self._cues:
            return
        sentence.take("a")
        if over == ["day"] and [column.role for column in numbers] == ["inspected"]:
            sentence.take("[n#]")
            query.grain = ""
            query.measures.append(Measure(kind="throughput"))
        else:
            query.across, query.over = "mean", over[0]

    def _measures(self) -> None:
        sentence, measures = self._sentence, self._query.measures
        for found in [r"#d?o?c", r"#?d[ncD]"]:
            for item in only(sentence.take(found), "ncD"):
                measures.append(Measure(kind="distinct", column=item.value.name))
        if "&" not in sentence.shape and (
            self._query.across == "count" or [m.kind for m in measures] == ["distinct"]
        ):
            # “How many lots were inspected”
            sentence.rewrite("n", lambda items: items * (items[0].value.role != "inspected"))
        sentence.rewrite("a#(?=n)", lambda items: items[:1] if items[0].value != "sum" else items)
        sentence.rewrite("a(?=[#m])", lambda items: self._plain_total(items[0]))
        sentence.rewrite("(?<!a)a(&a)*o?n(u?&n)*|(?<!a)n(&n)*a(&a)*", self._aggregates)
        sentence.rewrite("a", lambda items: [Item("#")] if items[0].value == "sum" else items)
        measures += [item.value for item in sentence.take("M")]
        measures += [Measure(kind=kind) for kind in dict.fromkeys(item.value for item in sentence.take("m"))]
        numbers = [item.value for item in sentence.take("n")]
        if len(numbers) > 1 and "&" not in sentence.shape and "correlation" not in self._cues:
            raise Unclear(f"Which do you want: {' or '.join(column.name for column in numbers)}?")
        if numbers and "&" not in sentence.shape and any(each.kind == "distinct" for each in measures):
            raise Unclear(
                f"With how many {numbers[0].name}? Give a limit, as in “{numbers[0].name} above 0”."
            )
        measures += [Measure(kind="sum", column=each.name) for each in numbers if _adds_up(each)]
        self._bare = [column for column in numbers if not _adds_up(column)]
        counting = sentence.take("#")
        if measures or self._rank:  # 良率多少 is “what is the yield”.
            counting = [item for item in counting if item.text != "how much"]
        if counting and self._bare:
            raise Unclear(
                f"{self._bare[0].name} is a measurement. Do you want its average, or rows over a limit?"
            )
        if counting and not numbers and "status" not in self._cues and self._query.across != "count":
            self._check_what_is_counted()
            if measures and self._query.where and "&" in sentence.shape:
                raise Unclear("Do the conditions hold for the count alone, or for all? Ask one at a time.")
            self._cues.add("count")
        measured = [self._column(each.column) for each in measures if each.column] + self._bare
        for unit in sentence.take("u"):
            for column in measured or [Column(name="The result", type="number")]:
                check_unit(unit, column)

    def _check_what_is_counted(self) -> None:
        limited = any(self._column(each.column).is_numeric for each in self._query.where)
        named = self._counts_rows or self._said & {"unit", "part", "board"}
        if limited and not named and self._table.playing("inspected"):
            raise Unclear("How many rows, or how many units?")

    def _plain_total(self, word: Item) -> list[Item]:
        """“Total number” and “average yield” say no more than “number” and “yield”."""
        pooled = word.value == "mean" and "am" in self._sentence.shape and "daily" not in self._said
        pooled &= self._query.grain in ("", BY_PERIOD) or "per" not in self._said
        if word.value != "sum" and not pooled:
            raise Unclear(
                f"I cannot take the {word.text} of a count or a rate. Ask for it by day, or in total?"
            )
        return []

    def _aggregates(self, items: list[Item]) -> list[Item]:
        pairs = [(word.value, column.value) for column in only(items, "n") for word in only(items, "a")]
        each = self._query.grain.replace(BY_PERIOD, "") or (
            "per" in self._said and " and ".join(self._query.by)
        )
        if each and any(kind != "sum" and _adds_up(column) for kind, column in pairs):
            raise Unclear(f"Of single rows, or of each {each}'s total? Ask for the totals by it.")
        return [Item("M", Measure(kind=kind, column=column.name)) for kind, column in pairs] + only(
            items, "u"
        )

    def _loose_columns(self) -> None:
        """A category with no “by” is still what the figures are for: “lots with a yield below 90 %”."""
        sentence, query = self._sentence, self._query
        for item in sentence.take("c|g" if self._rank or query.having else "c"):
            if item.code == "c" and item.value.role == "state" and self._table.playing("end"):
                self._cues.add("status")
            elif item.code == "c" and self._is_only_scope(item):
                continue
            else:
                self._subjects += self._group(item)
        for item in sentence.take("D"):
            ranked = self._rank in ("common", "rare") or (self._rank and not (query.groups or self._bare))
            by_kind = ranked or not (
                query.by
                or query.grain
                or query.measures
                or self._bare
                or self._cues & {"count", "trend", "control", "list"}
            )
            if by_kind:
                self._subjects += self._group(item)
            elif not query.either:
                query.where.append(Condition(column=item.value.name, test="is_defect"))
                self._cues |= set() if query.measures or self._bare or "list" in self._cues else {"count"}
        if (
            sentence.take("t")
            and (query.measures or "count" in self._cues)
            and not (query.start or query.end)
        ):
            raise Unclear("For which period, or by day, week or month?")

    def _is_only_scope(self, item: Item) -> bool:
        """“The average of all lots” is one figure, and “the yield of the lines” is one for each."""
        query, column = self._query, item.value
        if self._rank or query.having or not item.lead or self._table.inline or column.name in query.by:
            return False
        if self._cues & {"compare", "apart", "list", "pareto"} or item.lead == "link":
            return False
        whole = self._together() or bool(self._said & {"average", "median", "maximum", "minimum"})
        shared = any(each.kind == "share" for each in query.measures)
        on_totals = any(self._is_amount(each.column) for each in query.where)
        measured = bool(query.measures or self._cues & {"count", "status"})
        if whole and not shared and (self._table.is_key(column) or (item.lead == "all" and not on_totals)):
            return measured
        if shared or (measured and (whole or not _has_few_values(column))):
            raise Unclear(
                f"For each {column.name}, or for all together? Say “by {column.name}”, or leave it out."
            )
        return False

    def _tool(self) -> None:
        query, cues = self._query, self._cues
        unmeasured = not (query.measures or self._bare or "count" in cues)
        if self._rank in ("max", "min") and unmeasured and self._table.holds_intervals:
            cues.add("status")  # “down the longest”
        tools = cues & {"status", "control", "pareto", "why", "correlation"}
        if len(tools) > 1 or ("status" in cues and cues & {"trend", "fall", "rise"}):
            raise Unclear("That asks for two kinds of analysis. Which one first?")
        if "status" in cues:
            query.tool = "status"
        elif cues & {"why", "fall", "rise"} and not query.having:
            query.tool, query.claimed = "change", "fall" if "fall" in cues else "rise" * ("rise" in cues)
        elif "control" in cues:
            query.tool = "control"
        elif "pareto" in cues and not query.grain:
            query.tool = "pareto"
        self._fill_in_measures()
        if cues & {"trend", "history"} and query.measures and query.tool != "change":
            query.grain = query.grain or "day"
        self._order()
        chosen = any(self._column(each.column).role == "state" for each in query.where)
        if query.tool == "status" and chosen and self._together() and not query.by and not query.order:
            query.across, query.over = "sum", needed(self._table, "equipment").name
        defect = self._table.playing("defect")
        counted = [each.kind for each in query.measures] == ["units"]
        if query.tool == "figures" and defect and query.by == [defect.name] and counted and not query.grain:
            query.tool = (
                "figures"
                if query.having or query.order == "ascending" or query.nth or query.compared or query.across
                else "pareto"
            )

    def _fill_in_measures(self) -> None:
        query, cues, bare = self._query, self._cues, self._bare
        count = Measure(kind="rows" if self._counts_rows else "units")
        query.measures += summary_measures(self._table) if "summary" in cues else []
        query.measures += [count] * ("count" in cues)
        self._totals_as_having()
        for each in query.having:
            query.measures += [each.measure] * (each.measure not in query.measures)
        grouped = bool(query.by or query.grain)
        if "correlation" in cues:
            if len(bare) != 2:
                raise Unclear("Which two columns are to be correlated?")
            query.measures.append(Measure(kind="correlation", column=bare[0].name, other=bare[1].name))
        elif bare and cues & {"trend", "control"}:
            query.measures += [Measure(kind="mean", column=column.name) for column in bare]
        elif bare and self._rank in ("max", "min") and (grouped or not cues & {"top", "which"}):
            kinds = [name for name in query.by if _has_few_values(self._column(name))]
            if kinds and self._subjects:
                raise Unclear(
                    f"By each {kinds[0]}'s average {bare[0].name}, or by its single {self._rank}imum?"
                )
            query.measures += [Measure.model_validate({"kind": self._rank, "column": c.name}) for c in bare]
        elif bare and (
            query.measures or (grouped and not self._table.inline) or not (query.where or self._rank or cues)
        ):
            raise Unclear(f"Which figure of {bare[0].name}: its average, total, minimum or maximum?")
        elif not query.measures and query.tool != "status":
            self._without_a_measure(count, grouped)

    def _without_a_measure(self, count: Measure, grouped: bool) -> None:
        query, cues = self._query, self._cues
        keys = [name for name in query.by if self._table.is_key(self._column(name))]
        if (
            keys
            and query.groups == keys
            and query.where
            and not (self._rank or self._bare or cues - {"which", "list"})
        ):
            query.tool, query.by, query.shown = "rows", [], keys
        elif query.tool != "figures" or "trend" in cues or (grouped and not self._table.inline):
            if self._bare:
                raise Unclear(f"For {self._bare[0].name}, ask for its average, minimum, maximum or trend.")
            named = [each.column for each in query.where] + query.by
            events = any(self._column(name).role in ("defect", "state", "failed", "result") for name in named)
            if self._rank in ("max", "min") and not (events or "o" in self._sentence.shape):
                raise Unclear("By which figure? As in “top 3 lots by yield”.")
            query.measures.append(count)
        elif (
            query.grain
            or "compare" in cues
            or not (query.where or query.start or query.end or self._bare or cues or self._table.inline)
        ):
            raise Unclear("What do you want to know: a count, a total, an average, the yield, or the rows?")
        else:
            query.tool, query.by, query.shown = "rows", [], [column.name for column in self._bare]

    def _totals_as_having(self) -> None:
        """“Lots with more than 30 rejects” is about each lot's total."""
        query = self._query
        for each in [each for each in query.where if self._subjects and self._is_amount(each.column)]:
            query.where.remove(each)
            query.having.append(each.on_total())

    def _order(self) -> None:
        query, rank = self._query, self._rank
        if not rank:
            return
        kinds = [measure.kind for measure in query.measures]
        if rank in ("best", "worst"):
            harmful = len(kinds) == 1 and self._is_harm(query.measures[0])
            if kinds not in (["yield"], ["throughput"]) and not harmful:
                raise Unclear(f"By which figure is it {rank}, and is that the highest or the lowest?")
            rank = "max" if (rank == "best") != harmful else "min"
        if not query.groups and "when" in self._cues and query.tool == "figures":
            query.grain, self._subjects = "day", 1
        if len(query.groups) == 2 and len(self._each) == 1 and self._subjects:
            query.within = self._each[0]  # “the most common defect on each line”
        groups = len(query.groups) - bool(query.within)
        if query.tool == "figures" and not groups and kinds and set(kinds) == {rank} and not query.limit:
            return
        one_figure = (
            len(query.shown) == 1 and rank in ("max", "min")
            if query.tool == "rows"
            else len(kinds) == groups == 1
        )
        if not one_figure and query.tool != "status":
            raise Unclear(
                "What is to be ranked, and by which one figure? As in “which line has the lowest yield”."
            )
        query.order = "ascending" if rank in _DOWNWARDS else "descending"
        singled_out = (self._subjects or query.tool == "rows") and "top" not in self._cues
        query.limit = query.limit or (1 if singled_out else 0)

    def _is_harm(self, measure: Measure) -> bool:
        """Whether more of it is worse."""
        if measure.kind == "units":
            named = [each.column for each in self._query.where if not each.negated] + self._query.by
            return any(self._column(name).role == "defect" for name in named)
        return measure.kind == "reject_rate" or (
            measure.kind == "sum" and self._column(measure.column).role == "failed"
        )

    def _is_defect(self, condition: Condition) -> bool:
        return self._column(condition.column).role == "defect"

    def _is_amount(self, name: str) -> bool:
        return self._column(name).type == "number" and _adds_up(self._column(name))

    def _column(self, name: str) -> Column:
        return column_of(self._table, name)


def _side_by_side(items: list[Item]) -> list[Item]:
    """“Line 1's yield against line 2” is “the yield of line 1 against line 2”."""
    alike = items[0].code == "P" or items[0].value[0] == items[-1].value[0]
    return [*items[1:-2], items[0], *items[-2:]] if alike else items


def _has_few_values(column: Column) -> bool:
    return 0 < len(column.values or []) <= _FEW


def _adds_up(column: Column) -> bool:
    counts = column.role in ("inspected", "passed", "failed", "quantity")
    return counts or bool(_ADDING_UP & set(name_words(column.name)[-1:]))
