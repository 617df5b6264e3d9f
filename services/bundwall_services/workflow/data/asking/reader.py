"""From a question's items to a query on one table. Codes: see vocabulary.Item."""

import re
from dataclasses import replace
from datetime import datetime

from bundwall_services.workflow.data.asking.conditions import Sentence, check_unit, fold_conditions, only
from bundwall_services.workflow.data.asking.periods import Calendar
from bundwall_services.workflow.data.asking.subjects import settle_subjects
from bundwall_services.workflow.data.asking.vocabulary import Item, Vocabulary
from bundwall_services.workflow.data.asking.words import name_words
from bundwall_services.workflow.data.query import Condition, Measure, Query, Unclear, summary_measures
from bundwall_services.workflow.data.schema import Column

_ADDING_UP = {"cost", "amount", "quantity", "count", "downtime", "output", "spend", "sale", "defect", "fail"}
_DOWNWARDS = ("min", "least", "rare")


class Reader:
    """Each step takes what it understands out of the sentence. Anything left at the end is asked about."""

    def __init__(self, vocabulary: Vocabulary, items: list[Item]) -> None:
        self._vocabulary, self._table = vocabulary, vocabulary.table
        self._sentence, self._query = Sentence(list(items)), Query()
        self._cues = {item.value for item in only(items, "K")}
        self._cues |= {"status" for item in items if item.text in ("downtime", "uptime")}
        self._counts_rows = any(item.value == "rows" for item in only(items, "o#"))
        self._subjects = 0  # How many groups were named as the thing asked for, and not after “by”.
        self._bare: list[Column] = []  # Numbers that came with no word for what to do with them.
        self._rank = ""
        self._said = {item.text for item in items}

    def query(self, periods: list[re.Match[str]], now: datetime) -> Query:
        self._sentence.rewrite("K", lambda items: [Item("_")] if items[0].value == "correlation" else [])
        self._period(periods, now)
        self._ranking()
        fold_conditions(self._sentence, self._vocabulary)
        self._conditions()
        self._groups()
        self._daily_output()
        self._measures()
        self._loose_columns()
        self._tool()
        settle_subjects(self._query, self._table, bool(self._subjects))
        if left := [item.text for item in self._sentence.items if item.code not in "_&o2"]:
            raise Unclear(f"I could not fit “{'”, “'.join(left)}” into the query. Say it another way?")
        return self._query

    def _period(self, periods: list[re.Match[str]], now: datetime) -> None:
        named = only(self._sentence.take("t?P"), "t")
        named = named or [item for item in only(self._sentence.items, "t") if item.value.role != "time"][:1]
        column = named[0].value if named else self._table.playing("time")
        self._query.time = column.name if column else ""
        if len(periods) > 1:
            raise Unclear("Ask about one period at a time, or for the figures by day, week or month.")
        if periods and not column:
            raise Unclear(
                f"{self._table.name} has no dates, so “{periods[0][0]}” cannot be used. Leave it out?"
            )
        if periods and column:
            if periods[0]["first"] == "overdue" and "due" not in name_words(column.name):
                raise Unclear("Which date says when it is due?")
            calendar = Calendar(now, column, self._table.looks_ahead and column.role == "time")
            self._query.start, self._query.end = calendar.period(periods[0])

    def _ranking(self) -> None:
        def as_superlative(items: list[Item]) -> list[Item]:
            return [replace(items[0], code="S")] if items[0].value in ("max", "min") else items

        sentence = self._sentence
        sentence.rewrite("a" if "W" in sentence.shape else "a(?=[m#a])|(?<=9)a", as_superlative)
        counted = r"(?<=T)9|(?<![<b~&nfc])9(?=S|[cDog].*S)|(?<=S)9(?=[cDogn])"
        figures = only(sentence.take(counted), "9")
        words = {"S": sentence.take("S"), "T": sentence.take("T")}
        if len(figures) > 1 or len(words["S"]) > 1 or any(f.value < 1 or f.value % 1 for f in figures):
            raise Unclear("Ask for one ranking at a time, such as the top 5.")
        self._rank = next((item.value for item in words["S"] + words["T"]), "max" * ("rank" in self._cues))
        self._query.limit = int(figures[0].value) if figures else 0
        sentence.rewrite("_(?=[9nmDa#])|(?<=W)_+", lambda items: [])
        if words["T"] or figures or "rank" in self._cues:  # “top 5 lots by yield”
            self._cues.add("top")
            by_figure = f"B(?=[nmDa#f{'v' * ('status' in self._cues)}])"
            if re.search(f"[cDog].*{by_figure}", sentence.shape):
                sentence.rewrite(by_figure, lambda items: [])

    def _conditions(self) -> None:
        sentence, query = self._sentence, self._query
        query.either = bool(re.search(r"F\|F", sentence.shape)) and sentence.shape.count("F") == 2
        if query.either and "%" not in sentence.shape:
            sentence.take(r"\|")
        for found in re.finditer("F(?=&F)", sentence.shape if "2" not in sentence.shape else ""):
            pair = sentence.items[found.start() : found.start() + 3 : 2]
            if all(self._column(item.value.column).type == "flag" for item in pair):
                raise Unclear(f"“{pair[0].text} and {pair[1].text}”: say “both”, or “or”, or ask for each.")
        sentence.rewrite("FZ", lambda items: [replace(items[0], lead="link")])
        items = sentence.take("F")
        if shares := sentence.take("%"):
            items = self._share(shares[0], items)
        query.where = [item.value for item in items]
        chosen = [each.column for each in query.where if each.test in ("in", "is_code")]
        if len(set(chosen)) < len(chosen) and not query.either:
            raise Unclear("One column has two conditions. Ask for each, or for the figures by that column.")
        excluded = {each.column for each in query.where if each.negated}
        side_by_side = [item.value.name for item in sentence.take("E") if item.value.name not in excluded]
        # “Lines 1 and 3 by shift” and “the total of lines 1 and 3” are of both together.
        compared = "compare" in self._cues or self._said & {"vs", "versus", "against"}
        pooled = re.search("[BW]o?[cD]", sentence.shape) or "total" in self._said
        query.by = side_by_side if compared or not pooled else []
        query.having = [item.value for item in sentence.take("H")]

    def _share(self, word: Item, items: list[Item]) -> list[Item]:
        """Takes the condition that is the part, and leaves those that make the whole."""
        sentence = self._sentence
        if [item.value.role for item in only(sentence.items, "n")] in (["passed"], ["failed"]):
            of_them = "_n" in sentence.shape and only(sentence.items, "n")[0].lead == "in"
            if of_them and (items or "B" in sentence.shape):
                raise Unclear(
                    "The rate, or a share of the total? Ask for the reject rate, or for the totals."
                )
            role = sentence.take("n")[0].value.role
            self._query.measures.append(Measure(kind="yield" if role == "passed" else "reject_rate"))
            return items
        flags = [item for item in items if self._column(item.value.column).type == "flag"]
        if word.value == "rate":
            parts = flags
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
            raise Unclear(
                "A share of what, in what? Ask as in “what share of line 2's defects are scratches”."
            )
        self._query.measures.append(Measure(kind="share", part=parts[0].value))
        return [item for item in items if item is not parts[0]]

    def _groups(self) -> None:
        sentence = self._sentence
        # In Chinese, and after “by”, “of the …” leaves nothing between a group and the measure.
        for item in sentence.take(r"Bo?[cnftgD](&B?o?[cftgD](?![a]))*|G"):
            self._group(item)
        for item in sentence.take(r"Wo?[ctgD]"):
            self._subjects += self._group(item)
        if sentence.take("W"):
            self._cues.add("which")

    def _group(self, item: Item) -> bool:
        query = self._query
        if item.code in "gGt":
            if query.grain:
                raise Unclear("Group by one of hour, day, week, month, quarter and year.")
            query.grain = "day" if item.code == "t" else item.value
            query.time = item.value.name if item.code == "t" else query.time
        elif item.code in "cnfD" and item.value.name not in query.by:
            query.by.append(item.value.name)
        return item.code in "gGtcnfD"

    def _daily_output(self) -> None:
        """“Average units inspected per day” is the throughput."""
        if self._query.grain != "day" or self._subjects or not self._said & {"per", "daily"}:
            return
        named = only(self._sentence.items, "an")
        if [item.value.role if item.code == "n" else item.value for item in named] == ["mean", "inspected"]:
            self._sentence.take("[an#]")
            self._query.grain = ""
            self._query.measures.append(Measure(kind="throughput"))

    def _measures(self) -> None:
        sentence, measures = self._sentence, self._query.measures
        if "#g" in sentence.shape:
            raise Unclear("I cannot count days or weeks. Ask which ones, or for the figures by them.")
        if "how many" in self._said:  # In Chinese it may come last.
            sentence.rewrite("c#$", lambda items: items[::-1])
        for found in [r"#d?o?c", r"#?d[nc]"]:
            for item in only(sentence.take(found), "nc"):
                measures.append(Measure(kind="distinct", column=item.value.name))
        sentence.rewrite("a(?=[#m])", lambda items: self._plain_total(items[0]))
        sentence.rewrite("(?<!a)a(&a)*o?n(u?&n)*|(?<!a)n(&n)*a(&a)*", self._aggregates)
        sentence.rewrite("a", lambda items: [Item("#")] if items[0].value == "sum" else items)
        measures += [item.value for item in sentence.take("M")]
        measures += [Measure(kind=item.value) for item in sentence.take("m")]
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
        if counting and self._bare:
            raise Unclear(
                f"{self._bare[0].name} is a measurement. Do you want its average, or rows over a limit?"
            )
        if counting and not numbers and "status" not in self._cues:
            if measures and self._query.where and "&" in sentence.shape:
                raise Unclear("Do the conditions hold for the count alone, or for all? Ask one at a time.")
            self._cues.add("count")
        measured = [self._column(each.column) for each in measures if each.column] + self._bare
        for unit in sentence.take("u"):
            for column in measured or [Column(name="The result", type="number")]:
                check_unit(unit, column)

    def _plain_total(self, word: Item) -> list[Item]:
        """“Total number” and “average yield” say no more than “number” and “yield”."""
        pooled = word.value == "mean" and "#" not in self._sentence.shape and not self._query.grain
        if word.value != "sum" and not pooled:
            raise Unclear(
                f"I cannot take the {word.text} of a count or a rate. Ask for it by day, or in total?"
            )
        return []

    def _aggregates(self, items: list[Item]) -> list[Item]:
        pairs = [(word.value, column.value) for column in only(items, "n") for word in only(items, "a")]
        each = self._query.grain or ("per" in self._said and " and ".join(self._query.by))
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
            else:
                self._subjects += self._group(item)
        for item in sentence.take("D"):
            by_kind = self._rank in ("common", "rare") or not (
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

    def _tool(self) -> None:
        query, cues = self._query, self._cues
        unmeasured = not (query.measures or self._bare or "count" in cues)
        if (
            self._rank in ("max", "min")
            and unmeasured
            and self._table.playing("end")
            and self._table.playing("state")
        ):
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
        defect = self._table.playing("defect")
        counted = [each.kind for each in query.measures] == ["units"]
        if query.tool == "figures" and defect and query.by == [defect.name] and counted and not query.grain:
            query.tool = "figures" if query.having or query.order == "ascending" else "pareto"

    def _fill_in_measures(self) -> None:
        query, cues, bare = self._query, self._cues, self._bare
        count = Measure(kind="rows" if self._counts_rows else "units")
        query.measures += summary_measures(self._table) if "summary" in cues else []
        query.measures += [count] * ("count" in cues)
        self._totals_as_having()
        query.measures += [each.measure for each in query.having if each.measure not in query.measures]
        grouped = bool(query.by or query.grain)
        if "correlation" in cues:
            if len(bare) != 2:
                raise Unclear("Which two columns are to be correlated?")
            query.measures.append(Measure(kind="correlation", column=bare[0].name, other=bare[1].name))
        elif bare and cues & {"trend", "control"}:
            query.measures += [Measure(kind="mean", column=column.name) for column in bare]
        elif bare and self._rank in ("max", "min") and (grouped or not cues & {"top", "which"}):
            query.measures += [Measure.model_validate({"kind": self._rank, "column": c.name}) for c in bare]
        elif bare and (
            query.measures or (grouped and not self._table.inline) or not (query.where or self._rank or cues)
        ):
            raise Unclear(f"Which figure of {bare[0].name}: its average, total, minimum or maximum?")
        elif not query.measures and query.tool != "status":
            self._without_a_measure(count, grouped)

    def _without_a_measure(self, count: Measure, grouped: bool) -> None:
        query, cues = self._query, self._cues
        if query.tool != "figures" or "trend" in cues or (grouped and not self._table.inline):
            if self._bare:
                raise Unclear(f"For {self._bare[0].name}, ask for its average, minimum, maximum or trend.")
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
        for each in [each for each in query.where if self._subjects and _adds_up(self._column(each.column))]:
            if self._column(each.column).type == "number":
                query.where.remove(each)
                query.having.append(each.on_total())

    def _order(self) -> None:
        query, rank = self._query, self._rank
        if not rank:
            return
        kinds = [measure.kind for measure in query.measures]
        if rank in ("best", "worst"):
            if kinds not in (["yield"], ["reject_rate"], ["throughput"]):
                raise Unclear(f"By which figure is it {rank}, and is that the highest or the lowest?")
            rank = "max" if (rank == "best") != (kinds == ["reject_rate"]) else "min"
        groups = len(query.by) + bool(query.grain)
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

    def _column(self, name: str) -> Column:
        column = self._table.column(name)
        assert column
        return column


def _adds_up(column: Column) -> bool:
    counts = column.role in ("inspected", "passed", "failed", "quantity")
    return counts or bool(_ADDING_UP & set(name_words(column.name)[-1:]))
