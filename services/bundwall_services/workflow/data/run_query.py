"""Runs in the sandbox: job.json in, rows.json out. Every answer waits for its imports, so they are few."""
# ruff: noqa: PTH123

import json
import math
import os

import _duckdb  # The package around it takes five times as long to import.


def run(job: dict[str, str]) -> dict[str, object]:
    db = _duckdb.connect(config={"threads": 1, "memory_limit": job["memory"], "temp_directory": ""})
    db.execute(job["setup"])
    result = db.execute(job["sql"])
    names = [column[0] for column in result.description]
    return {"columns": names, "rows": [[_plain(value) for value in row] for row in result.fetchall()]}


def _plain(value: object) -> object:
    """Sums of binary fractions are noise after the fourteenth digit."""
    if isinstance(value, float):
        rounded = value if value.is_integer() else float(f"{value:.14g}")
        return None if not math.isfinite(value) else int(rounded) if rounded.is_integer() else rounded
    return value if value is None or isinstance(value, int) else str(value)


if __name__ == "__main__":
    with open("job.json", "rb") as given, open("rows.json", "w", encoding="utf-8") as rows:
        rows.write(json.dumps(run(json.load(given))))
    os._exit(0)  # The sandbox is thrown away, so nothing needs closing.
