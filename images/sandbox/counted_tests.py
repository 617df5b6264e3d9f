"""Runs pytest in the sandbox and counts what really ran. An exit code alone is too easily 0."""

import os
import sys
from pathlib import Path

import pytest


class Tally:
    def __init__(self) -> None:
        self.counts = dict.fromkeys(("passed", "failed", "errors", "skipped", "unfinished"), 0)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.counts["unfinished"] = len(session.items)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.counts["errors"] += report.failed
        self.counts["skipped"] += report.skipped

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            kind = "errors" if report.failed and report.when != "call" else report.outcome
            self.counts[kind] += 1

    def pytest_runtest_logfinish(self) -> None:
        self.counts["unfinished"] -= 1


def run_tests(entry: str, report: int) -> int:
    sys.path[:0] = [str(folder) for folder in (Path.cwd(), Path.cwd() / "src") if folder.is_dir()]
    tally = Tally()
    options = ["-q", "--tb=short", "--color=no", "-p", "no:cacheprovider"]
    code = pytest.main([*options, *([f"./{entry}"] if entry else [])], plugins=[tally])
    os.write(report, " ".join(str(max(count, 0)) for count in tally.counts.values()).encode())
    return int(code)
