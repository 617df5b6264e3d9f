"""A code task's plan, diff, test output and flags, for people."""

from pathlib import Path

from bundwall.cli import terminal
from bundwall.repository.reports import cited, flagged
from bundwall.v1.tasks_pb2 import Task

_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_LAST_LINES = 25


def show(task: Task, folder: Path | None) -> str:
    result = task.code
    if task.decided_by and task.state != "rejected":
        terminal.say(task.headline)
        if result.applied:
            terminal.say(f"Applied by {result.applied_by}.")
            return ""
        where = f" (on {result.machine}, for {result.folder})" if result.folder else " DIR"
        return f"bundwall --as {task.owner} apply {task.id}{where}"
    if result.plan:
        terminal.table(
            ["Plan", "Where", "Why"], ([each.action, cited(each), each.why] for each in result.plan)
        )
    if not result.diff:
        return ""
    terminal.say("\nThe change" + " (model-written)" * result.model_written, "bold")
    for line in result.diff.rstrip("\n").split("\n"):
        terminal.say(line.removesuffix("\r"), _STYLES.get(line[:1], ""))
    lines = result.tests.output.splitlines()
    terminal.say(
        "\nWhat pytest printed" + f" (its last {_LAST_LINES} lines)" * (len(lines) > _LAST_LINES), "bold"
    )
    terminal.say("\n".join(f"  {line}" for line in lines[-_LAST_LINES:]))
    terminal.say(f"\nBefore: {result.tests_before.verdict}")
    terminal.say(f"After: {result.tests.verdict}", "bold green" if result.tests_passed else "bold yellow")
    for flag in result.flags:
        terminal.say(f"Flag {flag.reason}: {flagged(flag)}", "yellow")
    if task.state != "approval" or task.signer != "requester":
        return ""
    approve = f"`bundwall --as {task.owner} approve {task.id}`"
    does = f"writes it to {result.folder}" if result.folder else "confirms it"
    warning = "" if result.tests_passed else "the tests have not passed, so "
    return (
        f"{warning}read the diff. {approve} {does}; `bundwall --as {task.owner} reject {task.id}` drops it."
    )
