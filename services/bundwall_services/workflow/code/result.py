"""A code task's result, as the API gives it."""

from bundwall.v1.code_result_pb2 import CodeFlag, CodePlace, CodeResult, CodeTestRun
from bundwall_services.workflow.code.state import Change
from bundwall_services.workflow.code.trials import Trial


def verdict(trial: Trial, change: Change) -> str:
    counts = f"{trial.passed} passed, {trial.failed} failed"
    counts += f", {trial.skipped} skipped" * bool(trial.skipped)
    counts += f"; test files not run: {len(change.unrunnable)}" * bool(change.unrunnable)
    if trial.status == "ran_passed":
        return f"Tests passed ({counts})."
    if trial.reason == "NO_TESTS":
        return "No tests ran: none was found that can run."
    return (
        f"Tests failed ({counts})." if trial.failed else f"Tests did not finish. {trial.explanation}".strip()
    )


def result_message(change: Change) -> CodeResult:
    after = change.best.trial if change.best and change.diff else None
    return CodeResult(
        **change.model_dump(include={"request", "machine", "folder", "diff", "repairs", "candidates"}),
        **change.model_dump(include={"applied_by", "applied"}),
        plan=[
            CodePlace(
                first_line=each.first,
                last_line=each.last,
                **each.model_dump(include={"path", "name", "action", "why"}),
            )
            for each in change.plan
        ],
        tests_before=_run(change.before, change),
        tests=_run(after, change),
        model_written=bool(change.best and change.candidates and not change.best.by_search),
        tests_passed=bool(after and after.status == "ran_passed"),
        flags=[CodeFlag(**flag.model_dump()) for flag in change.flags],
    )


def _run(trial: Trial | None, change: Change) -> CodeTestRun | None:
    if not trial:
        return None
    fields = trial.model_dump(include={"status", "passed", "failed", "skipped", "output"})
    return CodeTestRun(verdict=verdict(trial, change), **fields)
