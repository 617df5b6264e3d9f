"""Runs in the sandbox, and imports nothing of Bundwall's: job.json in, rows.json out."""

import json
import math
from pathlib import Path
from typing import Any

import duckdb


def run(job: dict[str, Any]) -> dict[str, Any]:
    db = duckdb.connect(config={"threads": 1, "memory_limit": job["memory"], "temp_directory": ""})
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
    Path("rows.json").write_text(json.dumps(run(json.loads(Path("job.json").read_bytes()))), encoding="utf-8")
