"""Takes a folder with order.json in it, and writes outcome.json there."""

import os
import resource
import sys
from pathlib import Path

import duckdb

from bundwall.errors import InvalidInput
from bundwall.table_loading.batch import Loader
from bundwall.table_loading.outcome import MAX_MEMORY, Ambiguous, Order, Outcome


def carry_out(folder: Path) -> None:
    order, result = Order.model_validate_json((folder / "order.json").read_bytes()), folder / "outcome.json"
    try:
        loader = Loader(folder, order)
        if order.work == "drop_repeats":
            outcome = loader.drop_repeats(Outcome.model_validate_json(result.read_bytes()))
        else:
            outcome = loader.merge() if order.work == "merge" else loader.load()
    except Ambiguous as doubt:
        outcome = Outcome(questions=[doubt.question])
    except InvalidInput as error:
        outcome = Outcome(refusal=(error.reason, f"{order.name}: {error.message}", error.remedy))
    except (duckdb.Error, UnicodeError) as error:
        cause = str(error).partition("\n")[0].replace(str(folder), "")[:200]
        outcome = Outcome(refusal=("UNREADABLE", f"{order.name} cannot be read: {cause}", "Export it again."))
    result.write_text(outcome.model_dump_json(), encoding="utf-8")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        carry_out(Path(sys.argv[1]))
    except MemoryError:
        os.abort()  # As the workbook reader does.
