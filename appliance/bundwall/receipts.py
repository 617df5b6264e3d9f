"""The sovereignty receipt: what the firewall saw during one task. The offline verifier reads it too."""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

FORMAT = 1
AIR_GAPPED, VIOLATED, UNVERIFIED = "AIR_GAPPED", "VIOLATED", "UNVERIFIED"
UNCONFINED_WARNING = "UNCONFINED: the appliance was started with --unconfined, so no firewall was watched."
UNENCRYPTED_WARNING = "UNENCRYPTED: the appliance was installed with --unencrypted, so its disk can be read."


class Ruleset(TypedDict):
    name: str
    sha256: str


class Attempt(TypedDict):
    ruleset: str
    service: str
    destination: str
    protocol: str
    port: int
    packets: int
    first: str
    last: str


class Incident(TypedDict):
    state: str
    cause: str
    began: str
    ended: str | None
    acknowledged: str | None
    acknowledged_by: str | None
    why: str | None


class Peer(TypedDict):
    name: str
    address: str
    bytes_sent: int


class Findings(TypedDict):
    """For one span of time. proto/bundwall/v1/sovereignty.proto describes the fields."""

    state: str
    unconfined: bool
    unencrypted: bool
    rulesets: list[Ruleset]
    blocked_packets: int
    drill_packets: int
    attempts: list[Attempt]
    unlisted_packets: int
    incidents: list[Incident]
    peers: list[Peer]
    not_watched: list[str]


def make_receipt(task: str, since: str, until: str, findings: Findings) -> dict[str, object]:
    return {"format": FORMAT, "task": task, "from": since, "to": until, **findings}


def receipt_lines(receipt: Mapping[str, Any]) -> list[str]:
    """A parsed receipt.json, for people."""
    span = f"from {shown_time(receipt['from'])} to {shown_time(receipt['to'])}"
    return [f"Sovereignty: {receipt['state']} {span}.", *finding_lines(receipt)]


def finding_lines(findings: Mapping[str, Any]) -> list[str]:
    lines = [UNCONFINED_WARNING] if findings["unconfined"] else []
    lines += [UNENCRYPTED_WARNING] if findings["unencrypted"] else []
    lines += map(_incident_line, findings["incidents"])
    if findings["rulesets"]:
        drills = findings["drill_packets"]
        real = findings["blocked_packets"] - drills
        lines.append(f"Packets blocked: {real} in real attempts, {drills} in drills.")
    lines += map(_attempt_line, findings["attempts"])
    if findings["unlisted_packets"]:
        lines.append(f"Blocked attempts to other destinations, packets: {findings['unlisted_packets']}.")
    lines += _each("Named peer {name} at {address}: {bytes_sent} bytes sent.", findings["peers"])
    lines += _each("Ruleset {name}: sha256 {sha256}", findings["rulesets"])
    return [*lines, f"Not watched: {'; '.join(findings['not_watched'])}."]


def _each(template: str, items: Iterable[Mapping[str, Any]]) -> list[str]:
    return [template.format_map(item) for item in items]


def _attempt_line(attempt: Attempt) -> str:
    port = f" port {attempt['port']}" if attempt["port"] else ""
    return (
        f"Blocked attempt: {attempt['service']} to {attempt['destination']}, {attempt['protocol']}{port};"
        f" packets: {attempt['packets']}, last at {shown_time(attempt['last'])}."
    )


def _incident_line(incident: Incident) -> str:
    end = f"to {shown_time(incident['ended'])}" if incident["ended"] else "and it persists"
    line = f"{incident['state']} from {shown_time(incident['began'])} {end}: {incident['cause']}."
    if incident["acknowledged"]:
        return f"{line} Acknowledged by {incident['acknowledged_by']}: {incident['why']}"
    return line


def shown_time(timestamp: str) -> str:
    return f"{timestamp[:10]} {timestamp[11:19]} UTC"
