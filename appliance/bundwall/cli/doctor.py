"""bundwall doctor."""

from collections import Counter
from dataclasses import asdict

import typer

from bundwall.cli import terminal
from bundwall.cli.terminal import Json
from bundwall.doctor.examine import examine
from bundwall.doctor.finding import Status
from bundwall.doctor.subject import Subject
from bundwall.home import ADMIN, Home

_STYLES = {Status.FAULT: "bold red", Status.WARNING: "yellow", Status.NOT_CHECKED: "dim"}


def doctor(as_json: Json = False) -> None:
    """Check this machine and its appliance, and say how to mend each fault. It changes nothing."""
    with terminal.working("Checking"):
        findings = dict(examine(Subject(Home.from_environment(), terminal.account or ADMIN)))
    counts = Counter(finding.status for finding in findings.values())
    if as_json:
        checks = [{"name": name, **asdict(finding)} for name, finding in findings.items()]
        terminal.print_json({"healthy": not counts[Status.FAULT], "checks": checks})
    else:
        for name, finding in findings.items():
            label = f"{finding.status:<13}{name:<17}".replace("_", " ")
            terminal.say(f"{label}{finding.message}", _STYLES.get(finding.status, ""))
            if finding.remedy:
                terminal.say(f"{' ' * len(label)}{finding.remedy}")
        terminal.say(
            f"\nFaults: {counts[Status.FAULT]}. Warnings: {counts[Status.WARNING]}."
            f" Not checked: {counts[Status.NOT_CHECKED]}."
        )
    if counts[Status.FAULT]:
        raise typer.Exit(1)
