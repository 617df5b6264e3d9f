"""bundwall tasks"""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import retention, task_view, terminal
from bundwall.cli.task_view import TaskId
from bundwall.v1.tasks_pb2 import CancelTaskRequest, ListTasksRequest, TaskEvent

app = terminal.group(help="List, show, watch, cancel or erase tasks.", no_args_is_help=True)


@app.command("list")
def list_tasks(
    state: Annotated[str, typer.Option(help="Only tasks in this state, such as review or approval.")] = "",
    last: Annotated[int | None, typer.Option(min=1, help="Only the newest so many.")] = None,
    as_json: terminal.Json = False,
) -> None:
    """List the tasks that you may see, newest first."""
    pages = terminal.all_pages(terminal.client().tasks.ListTasks, ListTasksRequest(state=state), "tasks")
    tasks = list(islice(pages, last))
    if as_json:
        terminal.print_json({"tasks": [task_view.as_json(task) for task in tasks]})
    elif not tasks:
        terminal.say("No tasks. Start one with `bundwall inspect FILE --out DIR`.")
    else:
        terminal.table(
            ["Task", "Started (UTC)", "By", "File", "State", "Result"],
            (
                [
                    task.id,
                    task.created[:16].replace("T", " "),
                    task.owner,
                    task.title,
                    task.state,
                    (task.headline or task.error.reason) + (", BELOW MINIMUM" if task.alert else ""),
                ]
                for task in tasks
            ),
        )


@app.command()
def show(
    task_id: TaskId,
    out: Annotated[Path | None, typer.Option(help="Where to write its files.")] = None,
    as_json: terminal.Json = False,
) -> None:
    """Show a task's result."""
    task_view.show(task_view.get_task(task_id), out, as_json)


@app.command()
def watch(task_id: TaskId, as_json: terminal.Json = False) -> None:
    """Print a task's events from the start, until it waits for a person or ends."""

    def print_event(event: TaskEvent) -> None:
        if as_json:
            terminal.print_json(event)
        else:
            terminal.say(f"{event.number:3}  {event.time[11:23]}  {event.kind:5}  {event.text}")

    terminal.client().follow(task_id, print_event)


@app.command()
def cancel(task_id: TaskId, as_json: terminal.Json = False) -> None:
    """End a task that has not been approved."""
    task_view.show(terminal.client().tasks.CancelTask(CancelTaskRequest(task=task_id)), None, as_json)


@app.command("rm")
def remove(
    task_id: TaskId, with_history: retention.WithHistory = False, as_json: terminal.Json = False
) -> None:
    """Erase a task that has ended, with its files. Exported packets still verify."""
    retention.erase("task", task_id, with_history, as_json)
