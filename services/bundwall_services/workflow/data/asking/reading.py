"""A question as far as it has been read against one table."""

from bundwall.table_loading.columns import Column
from bundwall_services.workflow.data.asking.conditions import (
    Sentence,
    only,
)
from bundwall_services.workflow.data.asking.vocabulary import Item, Vocabulary
from bundwall_services.workflow.data.asking.words import name_words
from bundwall_services.workflow.data.query import (
    Condition,
    Query,
    column_of,
)

_ADDING_UP = {"cost", "amount", "quantity", "count", "downtime", "output", "spend", "sale", "defect", "fail"}
_ADDING_UP |= {"energy", "consumption", "usage"}


class Reading:
    def __init__(self, vocabulary: Vocabulary, items: list[Item]) -> None:
        self.vocabulary, self.table = vocabulary, vocabulary.table
        self.sentence, self.query = Sentence(list(items)), Query()
        self.cues = {item.value for item in only(items, "K")}
        self.counts_rows = any(item.value == "rows" for item in only(items, "#"))
        counted = self.counts_rows or {"count", "number", "how many"} & {item.text for item in items}
        if not counted:
            self.cues |= {
                "status" for item in only(items, "v") if item.text in ("downtime", "uptime", "runtime")
            }
        self.subjects = 0  # How many groups were named as the thing asked for, and not after “by”.
        self.bare: list[Column] = []  # Numbers that came with no word for what to do with them.
        self.rank = ""
        self.each: list[str] = []  # The groups that were named after “by”.
        self.said = {item.text for item in items}

    def together(self) -> bool:
        return ("total" in self.said or "together" in self.cues) and "apart" not in self.cues

    def is_defect(self, condition: Condition) -> bool:
        return self.column(condition.column).role == "defect"

    def is_amount(self, name: str) -> bool:
        return self.column(name).type == "number" and adds_up(self.column(name))

    def column(self, name: str) -> Column:
        return column_of(self.table, name)


def adds_up(column: Column) -> bool:
    counts = column.role in ("inspected", "passed", "failed", "quantity")
    return counts or bool(_ADDING_UP & set(name_words(column.name)[-1:]))
