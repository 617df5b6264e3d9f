"""Plant data: how many scenarios come out right, and ten million rows through a real appliance.

`python -m bench.data questions` or `rows` runs one part. Each file in data_scenarios is scored apart, and
`questions tuning_1 tuning_2` scores only those. Misses are shown only for tuning sets.
"""

import math
import os
import statistics
import sys
import threading
import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from bench._data_work import Bench
from bench._processes import megabytes, service_pids
from bundwall.client import Client
from bundwall.sample import optical_line
from bundwall.v1.data_pb2 import DataToolRequest
from bundwall_services.workflow.data.asking.question import understand
from bundwall_services.workflow.data.asking.vocabulary import Vocabulary
from bundwall_services.workflow.data.query import Unclear
from tests.driver import Appliance

PUBLIC = Path(os.environ.get("BUNDWALL_BENCH_DATA", "../shared/data"), "manufacturing-tables")
NOW = datetime(2026, 10, 1, 9, tzinfo=UTC)
_VIEWS = {
    "p": ("production.csv", ', "cycle_time [s]" AS c'),
    "d": ("defects.csv", ""),
    "s": ("machine_states.csv", ', epoch("end" - start) / 3600 AS h'),
    "a": (
        "ai4i2020.csv",
        ', "Air temperature [K]" AS air, "Process temperature [K]" AS pr, "Rotational speed [rpm]" AS r, '
        '"Torque [Nm]" AS q, "Tool wear [min]" AS w, "Machine failure" AS f',
    ),
    "t": ("steel-plates-faults.csv", ", Steel_Plate_Thickness AS k"),
}
_TEN_MILLION = """
SELECT TIMESTAMP '2026-01-01' + to_seconds(i * 3) AS time, 'Line ' || (1 + i % 3) AS line,
  'B' || i // 500 AS lot,
  ['Lens', 'Prism', 'Filter'][1 + (i // 500) % 3] AS product, if(hash(i) % 40 = 0, 'FAIL', 'PASS') AS result,
  if(hash(i) % 40 = 0, ['Scratch', 'Particle', 'Crack'][1 + (hash(i) % 3)::INT], NULL) AS defect_type,
  round(4 + hash(i + 1) % 1000 / 1000, 3) AS cycle_time
FROM range(10000000) AS t(i)
"""


def scenarios(path: Path) -> list[list[str]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


def same_rows(expected: list[Any], got: list[Any]) -> bool:
    """Each expected row's values are in a row of its own, which may have further columns."""

    def equal(a: Any, b: Any) -> bool:
        return (
            a == b
            if isinstance(a, str) or isinstance(b, str) or b is None
            else math.isclose(a, b, rel_tol=1e-9)
        )

    left = list(got)
    for row in expected:
        match = next((other for other in left if all(any(equal(a, b) for b in other) for a in row)), None)
        if match is None:
            return False
        left.remove(match)
    return not left


def questions(folder: Path) -> None:
    if not PUBLIC.exists():
        print(f"Scenarios skipped: {PUBLIC} is absent.")
        return
    files = optical_line.tables(NOW.date()) | {path.name: path.read_bytes() for path in PUBLIC.glob("*.csv")}
    bench, truth = Bench(folder), duckdb.connect(config={"threads": 1})
    for view, (name, more) in _VIEWS.items():
        (folder / name).write_bytes(files[name])
        truth.execute(f"CREATE TABLE {view} AS SELECT *{more} FROM '{folder / name}'")
    vocabularies = [Vocabulary(bench.load(*file)[0]) for file in files.items()]
    sets = sorted(Path(__file__).with_name("data_scenarios").glob("*.txt"))
    for path in [each for each in sets if each.stem in sys.argv] or sets:
        part, cases = path.stem, scenarios(path)
        tally: Counter[str] = Counter()
        for question, sql in cases:
            try:
                table, query = understand(question, vocabularies, NOW)
                rows, said = bench.run(query, table).rows, query.model_dump_json(exclude_defaults=True)
                expected = (
                    sql != "ASK" and truth.execute(sql.format(y="100*sum(passed)/sum(inspected)")).fetchall()
                )
                verdict = "right" if expected and same_rows(expected, rows) else "silently wrong"
            except Unclear as doubt:
                verdict, said = "right" if sql == "ASK" else "asked back", str(doubt)
            tally[verdict] += 1
            if verdict != "right" and part.startswith("tuning"):
                print(f"  {verdict}: {question}  {said[:300]}")
        counts = ", ".join(f"{tally[name]} {name}" for name in ("right", "asked back", "silently wrong"))
        print(f"{part}, of {len(cases)}: {counts} (target: 85 % right, and none wrong)")


def _timed_load(appliance: Appliance, path: Path) -> None:
    pids = service_pids(appliance)
    done, idle = threading.Event(), megabytes(pids, "Rss")
    seen = [idle]

    def watch() -> None:
        while not done.wait(0.25):
            seen.append(megabytes(pids, "Rss"))

    threading.Thread(target=watch, daemon=True).start()
    started = time.monotonic()
    added = appliance.json("data", "add", path, "--table", path.suffix[1:])["added"]
    done.set()
    size, seconds = path.stat().st_size / 1e6, time.monotonic() - started
    print(f"{added:,} rows from {size:.0f} MB of {path.suffix[1:]}: {seconds:.1f} s (target 15), ", end="")
    print(f"{max(seen) - idle:.0f} MB over the idle appliance's {idle:.0f} MB (target 1,000)")


def rows(folder: Path) -> None:
    appliance, db = Appliance(folder / "state"), duckdb.connect()
    db.execute(f"COPY ({_TEN_MILLION}) TO '{folder}/rows.parquet'")
    db.execute(f"COPY (FROM '{folder}/rows.parquet') TO '{folder}/rows.csv'")
    tools = {
        "summary by line and month": DataToolRequest(tool="summary", by=["line", "month"]),
        "Pareto of one line": DataToolRequest(tool="pareto", where={"line": "2"}),
        "daily yield with limits": DataToolRequest(tool="trend"),
        "summary by 20,000 lots, which reads every row": DataToolRequest(tool="summary", by=["lot"]),
    }
    try:
        appliance.run("up")
        for name in ("rows.csv", "rows.parquet"):
            _timed_load(appliance, folder / name)
        for name, request in tools.items():
            request.table, times = "csv", []
            for _ in range(5):
                time.sleep(0.3)
                started = time.monotonic()
                assert Client(appliance.channel()).plant_data.GetDataFigures(request).rows
                times.append(1000 * (time.monotonic() - started))
            print(f"{name}: first {times[0]:.0f} ms, median {statistics.median(times):.0f} ms (target 300)")
    finally:
        appliance.run("down")


def main() -> None:
    for part in (questions, rows):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with TemporaryDirectory() as folder:
                part(Path(folder))


if __name__ == "__main__":
    main()
