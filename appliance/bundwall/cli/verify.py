"""`bundwall verify`, which reads two files and nothing else."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.errors import BundwallError, InvalidInput, NotFound
from bundwall.proof import Verified, verify_packet
from bundwall.proof.archive import LARGEST_PACKET
from bundwall.proof.key_line import LARGEST_KEY_FILE
from bundwall.proof.kinds import INSPECTION, KINDS
from bundwall.receipts import receipt_lines, shown_time


def verify(
    packet: Annotated[Path, typer.Argument(help="The zip that `bundwall export` saved.")],
    key: Annotated[Path, typer.Option(help="The public key that `bundwall key` printed.")],
    as_json: terminal.Json = False,
) -> None:
    """Check a packet, with no appliance running."""
    try:
        verified = verify_packet(
            read_file(packet, LARGEST_PACKET, "packet"), read_file(key, LARGEST_KEY_FILE, "key")
        )
    except BundwallError as error:
        if as_json:
            terminal.print_json({"verified": False, "reason": error.reason, "message": error.message})
        raise
    if as_json:
        terminal.print_json({"verified": True, **asdict(verified)})
    else:
        _show(verified)


def read_file(path: Path, limit: int, what: str) -> bytes:
    if not path.is_file():
        raise NotFound("NO_SUCH_FILE", f"The {what} {path} is not a file.")
    if path.stat().st_size > limit:
        raise InvalidInput("FILE_TOO_LARGE", f"{path} is too large to be a {what}: over {limit:,} bytes.")
    return path.read_bytes()


def _credential(credential: dict[str, str]) -> str | None:
    method, by, issued = (credential.get(name) for name in ("method", "issued_by", "issued"))
    return f"{method}, going back to {by} on {shown_time(issued)}" if by and issued else method


def _show(verified: Verified) -> None:
    approval = verified.approval
    if verified.warnings:
        terminal.say("The packet verifies: it is genuine and unchanged. But it says:", "bold")
    else:
        terminal.say("The packet verifies: it is genuine and unchanged.", "bold green")
    for warning in verified.warnings:
        terminal.say(f"  {warning}", "bold red")
    terminal.say()
    subject = {"Title": approval.title, "Result": approval.headline, "Files": ", ".join(approval.hashes)}
    if verified.kind == INSPECTION:
        subject = {
            "Equipment": approval.equipment_tag,
            "Disposition": approval.disposition and approval.disposition.replace("_", " "),
            "Report": approval.report,
        }
    rows = {
        "Kind": KINDS[verified.kind].title,
        **subject,
        "Approved by": f"{approval.approver}, {approval.post or 'who requested it; nobody else has signed'}",
        "Approved at": shown_time(approval.time),
        "Signed with": _credential(approval.credential),
        "Prepared by": ", ".join(approval.preparers),
        "Task": f"{verified.task}, with {verified.entries} ledger entries",
        "Key fingerprint": verified.key,
    }
    if verified.checkpoint.key != verified.key:
        relation = (
            f"an earlier key, retired on {verified.retired[:10]}" if verified.retired else "a later key"
        )
        rows["Sealed under"] = f"{verified.checkpoint.key}, {relation}"
    terminal.table(["", ""], rows.items())
    terminal.say()
    for line in receipt_lines(verified.receipt):
        terminal.say(line)
