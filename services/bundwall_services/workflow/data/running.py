"""Runs a query in the executor's sandbox, where it can read its own table's parts and nothing else."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bundwall.errors import Unavailable
from bundwall.table_loading.columns import literal, quoted
from bundwall.v1.executor_pb2 import Execution, SandboxInput
from bundwall_services.workflow.data.query import MOST_ROWS, Query
from bundwall_services.workflow.data.schema import Table
from bundwall_services.workflow.data.sql import Statement, compile_query
from bundwall_services.workflow.tools.gate import ToolGate

_TYPES = {"text": "VARCHAR", "date": "TIMESTAMP", "time": "TIMESTAMP"}


@dataclass(frozen=True)
class Rows:
    sql: str
    columns: list[str]
    rows: list[list[Any]]
    cut: bool  # There were more than MOST_ROWS.


class QueryRunner:
    def __init__(self, gate: ToolGate, memory_mb: int) -> None:
        self._gate = gate
        self._memory = f"{memory_mb * 6 // 10}MB"  # DuckDB's own count leaves out some of what it holds.

    def __call__(self, query: Query, table: Table) -> Rows:
        statement = compile_query(query, table)
        job = json.dumps(sandbox_job(statement, table, "/inputs", self._memory)).encode()
        program = Path(__file__).with_name("run_query.py").read_bytes()
        inputs = {
            part[:32]: SandboxInput(holder=f"tables/{table.id}", sha256=part)
            for part in _parts(statement, table)
        }
        files = {"query.py": program, "job.json": job}
        outcome = self._gate.execute(Execution(tool="run_sql", entry="query.py", files=files, inputs=inputs))
        if "rows.json" not in outcome.files:
            cause = (
                outcome.explanation or outcome.stderr.strip().rpartition("Exception: ")[2].partition("\n")[0]
            )
            raise Unavailable(
                "QUERY_FAILED", f"The query did not finish. {cause[:300]}", "Try a shorter period."
            )
        return as_rows(statement, json.loads(outcome.files["rows.json"]))


def sandbox_job(statement: Statement, table: Table, folder: str, memory: str) -> dict[str, str]:
    paths = f"[{', '.join(literal(f'{folder}/{part[:32]}') for part in _parts(statement, table))}]"
    source = f"FROM read_parquet({paths}, union_by_name=true)"
    if not statement.by_day:  # A column that was all blank in its first batch was stored as text.
        typed = (
            f"{quoted(c.name)}::{_TYPES.get(c.type, 'DOUBLE')} AS {quoted(c.name)}" for c in table.columns
        )
        source = f"SELECT {', '.join(typed)} {source}"
    if table.inline:
        shape = json.dumps([{column.name: _TYPES.get(column.type, "DOUBLE") for column in table.columns}])
        source = (
            f"SELECT unnest(from_json({literal(table.inline.decode())}, {literal(shape)}), recursive := true)"
        )
    closed = f"SET allowed_paths={paths}; SET enable_external_access=false; SET lock_configuration=true"
    setup = f"{closed}; CREATE VIEW {quoted(statement.view)} AS {source}"
    return {"setup": setup, "sql": statement.sql, "memory": memory}


def as_rows(statement: Statement, result: dict[str, Any]) -> Rows:
    return Rows(statement.sql, result["columns"], result["rows"][:MOST_ROWS], len(result["rows"]) > MOST_ROWS)


def _parts(statement: Statement, table: Table) -> list[str]:
    return [
        part
        for each in table.batches
        for part in ([each.summary] if statement.by_day and each.summary else each.parts)
    ]
