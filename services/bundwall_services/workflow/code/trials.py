"""One run of a repository's tests, and what failed in it. The status is the executor's own."""

import re

from pydantic import BaseModel

from bundwall.errors import NotReady
from bundwall.v1.executor_pb2 import RunOutcome

_SUMMARY = " short test summary info "
_LISTED = re.compile(r"^(?:FAILED|ERROR) (.+?\.py(?:::\S+?(?:\[.*?\])?)?)(?: - .*)?$", re.MULTILINE)
_HEADING = re.compile(r"^_+ (?:ERROR (?:collecting|at \w+ of) )?(\S.*?) _+$", re.MULTILINE)
_SECTION_END = re.compile(r"^(?:-+ Captured |=+ )", re.MULTILINE)
_FRAME = re.compile(r"^(\S.*?\.py):\d+: in (\S+)$", re.MULTILINE)
_MOST_DETAILED, _LONGEST_LINE = 200, 240


class Failure(BaseModel):
    test: str  # As pytest names it. A path alone if the file could not be imported.
    statement: str = ""  # The line of the test that failed.
    error: str = ""  # With the actual and expected values.
    innermost: str = ""  # The name of the function that raised.


class Trial(BaseModel):
    status: str
    reason: str = ""
    explanation: str = ""
    passed: int = 0
    failed: int = 0  # Errors too.
    skipped: int = 0
    seconds: float = 0
    output: str = ""
    failures: list[Failure] = []

    @classmethod
    def of(cls, outcome: RunOutcome) -> "Trial":
        if outcome.status == "not_run":
            raise NotReady(outcome.reason, f"The tests cannot be run. {outcome.explanation}")
        cut = "[The rest of the output was past the sandbox's limit.]" * outcome.output_cut
        return cls(
            status=outcome.status,
            reason=outcome.reason,
            explanation=outcome.explanation,
            passed=outcome.tests.passed,
            failed=outcome.tests.failed + outcome.tests.errors,
            skipped=outcome.tests.skipped,
            seconds=outcome.seconds,
            output="\n".join(filter(None, [outcome.stdout.rstrip(), outcome.stderr.rstrip(), cut])),
            failures=_failures(outcome.stdout) if outcome.tests.failed + outcome.tests.errors else [],
        )

    @property
    def failing(self) -> set[str]:
        return {failure.test for failure in self.failures}

    @property
    def finished(self) -> bool:
        return self.status == "ran_passed" or bool(self.failed) or self.reason == "NO_TESTS"


def _failures(output: str) -> list[Failure]:
    """Only pytest's last summary lists them, since a test may print anything before it."""
    report, found, summary = output.rpartition(_SUMMARY)
    _, *parts = _HEADING.split(report)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    tests = dict.fromkeys(_LISTED.findall(summary) if found else ())
    return [
        _failure(test, sections.get(test.partition("::")[2].replace("::", ".") or test, ""))
        if number < _MOST_DETAILED
        else Failure(test=test)
        for number, test in enumerate(tests)
    ]


def _failure(test: str, section: str) -> Failure:
    section = _SECTION_END.split(section)[0]
    lines = [line[:_LONGEST_LINE] for line in section.splitlines()]
    statements = [line.strip() for line in lines if line.startswith("    ")]
    errors = [line[1:].strip() for line in lines if line.startswith("E ")]
    compared = [line for line in errors[1:] if line.startswith("assert ")]  # After the test's own message.
    return Failure(
        test=test,
        statement="".join(statements[:1]),
        error="".join((compared or errors)[:1]).removeprefix("AssertionError: "),
        innermost=["", *(name for _, name in _FRAME.findall(section))][-1],
    )


def broken_by(after: Trial, before: Trial) -> set[str]:
    """Tests that fail now and did not before. One in a file that could not be imported had never passed."""
    never_ran = not before.finished or any("::" not in test for test in before.failing)
    return set() if never_ran else after.failing - before.failing
