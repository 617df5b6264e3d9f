"""A request's task as the API shows it."""

from bundwall.v1.request_result_pb2 import RequestResult, ResultRow
from bundwall_services.workflow.deliverables import Table
from bundwall_services.workflow.deliverables.wording import shown
from bundwall_services.workflow.request.planning.plan import TOOLS, described
from bundwall_services.workflow.request.state import KINDS, RequestTask
from bundwall_services.workflow.request.steps.work import PARSED

_ROWS_SHOWN = 60
_UNDER_WAY = {"running": "running", "failed": "failed"}


def result_message(task: RequestTask) -> RequestResult:
    request, header = task.data, task.header
    result = RequestResult(
        text=request.words,
        kind=request.kind,
        question=request.question,
        choices={kind: KINDS[kind] for kind in request.choices},
        planned_by=request.planned_by,
        handed_over=request.handed_over,
        guide=request.guide,
        own_sources=[name.removeprefix(PARSED) for name in header.working_files if name.startswith(PARSED)],
    )
    current = next((step for step in request.plan if not step.done), None)
    for number, step in enumerate(request.plan, 1):
        result.plan.add(
            number=number,
            tool=step.tool,
            what=described(step),
            needs=[need + 1 for need in step.needs],
            risk=TOOLS[step.tool].risk,
            state="done" if step.done else _UNDER_WAY.get(header.state if step is current else "", "waiting"),
            repairs=step.repairs,
        )
    for number, finding in enumerate(request.findings, 1):
        result.claims.add(
            number=number,
            text=finding.claim.text,
            kind=finding.claim.kind,
            evidence=finding.claim.evidence,
            rows=_rows(finding.table) if finding.table else [],
            **finding.model_dump(include={"section", "verdict", "reviewed_by", "why", "file"}),
        )
    return result


def _rows(table: Table) -> list[ResultRow]:
    rows = [ResultRow(cells=map(shown, row, table.columns)) for row in table.rows[:_ROWS_SHOWN]]
    if len(table.rows) > _ROWS_SHOWN:
        rows.append(ResultRow(cells=[f"… and {len(table.rows) - _ROWS_SHOWN:,} more rows"]))
    return [ResultRow(cells=[column.name for column in table.columns]), *rows]
