"""From what a sandbox told, the outcome. It alone says ran_passed."""

import re

from bundwall.settings import MEGABYTE
from bundwall.v1.executor_pb2 import Execution, RunOutcome, TestCounts
from bundwall_services.executor.conversation import Transcript
from bundwall_services.executor.limits import Limits

_COUNTS = re.compile(
    rb"(?P<passed>\d{1,9}) (?P<failed>\d{1,9}) (?P<errors>\d{1,9})"
    rb" (?P<skipped>\d{1,9}) (?P<unfinished>\d{1,9})"
)
_EXPLANATIONS = {
    "TIME_LIMIT": "It was stopped at the time limit of {limits.seconds} s.",
    "MEMORY_LIMIT": "It was stopped at the memory limit of {megabytes} MB, which counts its files too.",
    "PROCESS_LIMIT": "It was stopped at the limit of {limits.processes} processes and threads.",
    "CANCELLED": "It was cancelled.",
    "SANDBOX_FAILED": "The sandbox ended before the code did.",
    "SIGNAL": "It was ended by signal {signal}.",
    "NO_TESTS": "No test ran: none was found, or all were skipped.",
    "TESTS_UNFINISHED": "The run ended before its tests did.",
    "": "",
}


def outcome_of(told: Transcript, execution: Execution, limits: Limits) -> RunOutcome:
    counted = _COUNTS.fullmatch(told.streams[b"T"])
    tests = (
        TestCounts(**{name: int(count) for name, count in counted.groupdict().items()}) if counted else None
    )
    code = -1 if told.stopped_by or told.exit_code is None else told.exit_code
    if told.stopped_by:
        status, reason = "timeout" if told.stopped_by == "TIME_LIMIT" else "killed", told.stopped_by
    elif code < 0:
        status, reason = "killed", "SIGNAL"
    elif execution.tool == "run_tests":
        status, reason = _judge_tests(tests, code)
    else:
        status, reason = "ran_failed" if code else "ran_passed", ""
    stdout, stderr = told.streams[b"O"], told.streams[b"E"]
    changed = {path: content for path, content in told.files.items() if execution.files.get(path) != content}
    return RunOutcome(
        status=status,
        reason=reason,
        explanation=_EXPLANATIONS[reason].format(
            limits=limits, megabytes=limits.memory_bytes // MEGABYTE, signal=-code
        ),
        exit_code=code,
        stdout=stdout[: limits.output_bytes].decode(errors="replace"),
        stderr=stderr[: limits.output_bytes].decode(errors="replace"),
        output_cut=max(len(stdout), len(stderr)) > limits.output_bytes,
        files={} if told.stopped_by else changed,
        files_left_out=min(told.files_left_out, 2**32 - 1),
        tests=tests,
        seconds=told.seconds,
    )


def _judge_tests(tests: TestCounts | None, code: int) -> tuple[str, str]:
    if tests is not None and (tests.failed or tests.errors):
        return "ran_failed", ""
    if tests is None or tests.unfinished:
        return "ran_failed", "TESTS_UNFINISHED"
    if not tests.passed:
        return "ran_failed", "NO_TESTS"
    return "ran_failed" if code else "ran_passed", ""
