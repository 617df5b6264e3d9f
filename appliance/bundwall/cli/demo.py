"""bundwall demo"""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from bundwall import launcher, sample
from bundwall.cli import inspection_view, task_view, terminal
from bundwall.cli.console import sign_in_link
from bundwall.client import Client, connect
from bundwall.errors import BundwallError
from bundwall.home import Home, models_folder
from bundwall.models.install import ensure_default_models
from bundwall.posts import post_key
from bundwall.proof import verify_packet
from bundwall.sample.loading import load_sample
from bundwall.sandbox_image import ensure_image
from bundwall.v1.ledger_pb2 import GetKeyRequest
from bundwall.v1.tasks_pb2 import ApproveTaskRequest, Task

REPORT = sample.FOLDER / "reports" / "r11.pdf"  # Skewed and shaded, with a stamp over its readings.


def demo(
    out: Annotated[Path, typer.Option(help="Where to put the files and the demo's own state.")] = Path(
        "bundwall-demo"
    ),
    unconfined: Annotated[bool, typer.Option("--unconfined", help="As for `bundwall up`.")] = False,
    as_json: terminal.Json = False,
) -> None:
    """Take a scanned sample report to an approved note and a packet that verifies. Its appliance
    stays up, for the console."""
    ensure_default_models(terminal.tell, small=True)
    ensure_image(models_folder(), terminal.tell)
    out = out.resolve()
    home = Home(out / "state")
    was_running = launcher.is_running(home)
    terminal.tell("1. Starting the services and loading the sample plant")
    if not was_running:
        launcher.start(home, unconfined=unconfined)
    try:
        load_sample(home)
        task = _inspect_and_approve(home)
        client = Client.local("engineer", home)
        client.save_files(task, out)
        packet = client.download(task.id, "packet.zip")
        key = client.audit.GetKey(GetKeyRequest()).pem.encode()
    except BaseException:
        if not was_running:
            launcher.stop(home)
        raise
    for name, content in {"packet.zip": packet, "key.pem": key, REPORT.name: REPORT.read_bytes()}.items():
        (out / name).write_bytes(content)
    terminal.tell("4. Verifying the packet offline")
    verify_packet(packet, key)
    _conclude(task, home, out, as_json)


def _inspect_and_approve(home: Home) -> Task:
    terminal.tell(f"2. The engineer submits the scan {REPORT.name}")
    engineer = Client.local("engineer", home)
    task = task_view.follow_with_progress(engineer.start_inspection(REPORT).id, client=engineer)
    if task.state != "approval":
        questions = " ".join(item.question for item in task.inspection.review)
        raise BundwallError("DEMO_STOPPED", f"Task {task.id} in {home.root} needs a review: {questions}")
    terminal.tell(f"3. The {task.approver_post} signs: {task.headline}")
    approver = Client.local(post_key(task.approver_post), home)
    approver.tasks.ApproveTask(ApproveTaskRequest(task=task.id, hashes=task.hashes))
    return task_view.follow_with_progress(task.id, after=task.last_event, client=approver)


def _conclude(task: Task, home: Home, out: Path, as_json: bool) -> None:
    files = {
        "scan": out / REPORT.name,
        "note": out / "note.docx",
        "workbook": out / "calculation.xlsx",
        "packet": out / "packet.zip",
        "key": out / "key.pem",
        "state": home.root,
    }
    link, expires = sign_in_link(connect("engineer", home))
    if as_json:
        paths = {name: str(path) for name, path in files.items()}
        terminal.print_json({"task": task.id, "verified": True, "link": link} | paths)
        return
    terminal.say("\nThe packet verifies.", "bold green")
    inspection_view.show_inspection(task.inspection)
    terminal.say()
    for name, path in files.items():
        terminal.say(f"{name.capitalize():9} {path}")
    terminal.say(f"\nCheck it yourself:  bundwall verify {files['packet']} --key {files['key']}")
    command = f"BUNDWALL_STATE={shlex.quote(str(home.root))} {shlex.quote(sys.argv[0])}"
    terminal.say("\nThe demo's appliance is still running.")
    terminal.say(f"Stop it:            {command} down")
    terminal.say(f"A signer's link:    {command} --as {post_key(task.approver_post)} console")
    terminal.say(f"\nSign in as the engineer, and drop in a report (works once, until {expires[11:16]} UTC):")
    terminal.say(link, "bold")
