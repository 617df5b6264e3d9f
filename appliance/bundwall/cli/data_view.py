"""An answer from plant data, in the terminal."""

from pathlib import Path
from typing import Any

from bundwall.cli import terminal
from bundwall.data_values import plain_value, shown_value
from bundwall.v1.data_answer_pb2 import DataAnswer, DataChart
from bundwall.v1.tasks_pb2 import Task

_MOST_ROWS, _WIDTH, _LEVELS = 100, 40, "▁▂▃▄▅▆▇█"


def as_json(answer: DataAnswer) -> dict[str, Any]:
    rows = [[plain_value(value) for value in row.values] for row in answer.rows]
    data: dict[str, Any] = terminal.plain(answer) | {
        "rows": rows if answer.sql else None,
        "sql": answer.sql or None,
    }
    if data["chart"]:
        data["chart"]["series"] = {
            each.name: list(map(plain_value, each.values)) for each in answer.chart.series
        }
    return data


def show(task: Task, folder: Path | None) -> str:
    show_answer(task.data)
    return ""


def show_answer(answer: DataAnswer) -> None:
    terminal.say(answer.asks or f"Understood as: {answer.understood}", "bold")
    if answer.sql:
        terminal.say(f"\n{answer.sql}\n", "dim")
        terminal.say("Calculated", "bold")
        for text in answer.calculated:
            terminal.say(f"  {text}")
        terminal.table(
            list(answer.columns), (list(map(shown_value, row.values)) for row in answer.rows[:_MOST_ROWS])
        )
    if len(answer.rows) > _MOST_ROWS:
        terminal.say(f"And {len(answer.rows) - _MOST_ROWS:,} more rows, which --json gives.")
    if len(answer.chart.categories) > 1:
        _draw(answer.chart)
    quotes = [
        f"{at.number or at.document}{f' §{at.clause}' * bool(at.clause)}, page {at.page}: “{at.quote}”"
        for at in answer.retrieved
    ]
    kinds = {
        "Retrieved": quotes,
        "Interpreted": answer.interpreted,
        "Missing": answer.missing,
    }
    for heading, statements in kinds.items():
        if statements:
            terminal.say(f"\n{heading}", "bold")
            terminal.say("\n".join(f"  {text}" for text in statements))


def _draw(chart: DataChart) -> None:
    numbers = [value.number for each in chart.series for value in each.values if value.HasField("number")]
    low, high = min(numbers, default=0), max(numbers, default=0)
    if chart.kind == "line":
        terminal.say(
            f"\n{chart.title}: {low:.4g} to {high:.4g}, from {chart.categories[0]} to {chart.categories[-1]}"
        )
        scale = (len(_LEVELS) - 1) / (high - low or 1)
        rows = [
            (
                each.name,
                "".join(
                    _LEVELS[round((v.number - low) * scale)] if v.HasField("number") else " "
                    for v in each.values
                ),
            )
            for each in chart.series
        ]
    else:
        terminal.say(f"\n{chart.title}")
        scale, several = _WIDTH / (max(high, -low) or 1), len(chart.series) > 1
        rows = [
            (
                f"{name} {each.name * several}",
                f"{'█' * round(abs(each.values[place].number) * scale)} {shown_value(each.values[place])}",
            )
            for place, name in enumerate(chart.categories)
            for each in chart.series
        ]
    terminal.table(["", ""], rows)
