"""bundwall due"""

from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.v1.equipment_pb2 import ListEquipmentRequest


def due(
    days: Annotated[
        int | None, typer.Option(min=0, max=36500, help="Leave out what is due later than this from today.")
    ] = None,
    as_json: terminal.Json = False,
) -> None:
    """List equipment by when its next survey is due, from its latest approved inspection."""
    stub, request = terminal.client().equipment, ListEquipmentRequest(within_days=days)
    equipment = list(terminal.all_pages(stub.ListEquipment, request, "equipment"))
    if as_json:
        terminal.print_json({"equipment": equipment})
    elif not equipment:
        terminal.say("Nothing is due, by the approved inspections that you may see.")
    else:
        terminal.table(
            ["Tag", "Due", "Days left", "Disposition", "Life (years)", "Inspected", "Task"],
            (
                [
                    each.tag,
                    each.due or "none set",
                    each.days_left if each.due else None,
                    each.disposition.replace("_", " ") + " (SAMPLE rules)" * each.sample_rules,
                    each.remaining_life,
                    each.inspected,
                    each.task or None,
                ]
                for each in equipment
            ),
        )
