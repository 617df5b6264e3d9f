"""Loads files and runs queries with the product's own code, but in this process and with no appliance."""

import json
from pathlib import Path
from tempfile import mkdtemp

from bundwall.records import sha256
from bundwall.table_loading.__main__ import carry_out
from bundwall.table_loading.outcome import Order, Outcome
from bundwall_services.workflow.data import run_query
from bundwall_services.workflow.data.adding import table_name, take_in
from bundwall_services.workflow.data.query import Query
from bundwall_services.workflow.data.running import Rows, as_rows, sandbox_job
from bundwall_services.workflow.data.schema import Batch, Table
from bundwall_services.workflow.data.sql import compile_query


class Bench:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def load(self, name: str, content: bytes, **answers: str) -> tuple[Table, Outcome]:
        work = Path(mkdtemp(dir=self._folder))
        (work / "upload").write_bytes(content)
        (work / "order.json").write_text(Order(name=name, answers=answers).model_dump_json())
        carry_out(work)
        outcome = Outcome.model_validate_json((work / "outcome.json").read_bytes())
        table = Table(name=table_name(Path(name).stem), answers=answers)
        if outcome.rows:
            take_in(table, outcome)
            parts, summary = (
                [self._keep(path) for path in work.glob(each)] for each in ("parts/*", "summary.*")
            )
            kept = {"parts": parts, "summary": "".join(summary), "summary_columns": outcome.summary_columns}
            table.batches.append(
                Batch(file=name, sha256=sha256(content), rows=outcome.rows).model_copy(update=kept)
            )
        return table, outcome

    def run(self, query: Query, table: Table) -> Rows:
        statement = compile_query(query, table)
        result = run_query.run(sandbox_job(statement, table, str(self._folder), "600MB"))
        return as_rows(statement, json.loads(json.dumps(result)))

    def _keep(self, path: Path) -> str:
        return path.rename(self._folder / sha256(path.read_bytes())[:32]).name
