"""A client that shares no code with the product, and is given no proto file."""

import base64
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from bundwall.api import all_services
from bundwall.records import sha256
from bundwall.sample import FOLDER
from bundwall_services.gateway.routes import PUBLIC_SERVICES
from tests.driver import eventually

GRPCURL = Path(sys.prefix, "tools", "bin", "grpcurl")
pytestmark = pytest.mark.skipif(
    not GRPCURL.exists(), reason="grpcurl is not installed: `make test` does that where there is micromamba"
)


def grpcurl(folder, *words, send=()):
    trust = ["-cacert", folder / "ca.pem", "-cert", folder / "client.pem", "-key", folder / "client.key"]
    return subprocess.run(
        [GRPCURL, *trust, *(["-d", "@"] if send else []), (folder / "address").read_text().strip(), *words],
        input="".join(map(json.dumps, send)),
        capture_output=True,
        text=True,
        timeout=120,
    )


def call(folder, method, *requests):
    done = grpcurl(folder, method, send=requests)
    assert done.returncode == 0, done.stderr
    return json.loads("[" + done.stdout.replace("}\n{", "},{") + "]")


def test_reflection_shows_the_public_services_and_no_others(issue):
    folder = issue("viewer")
    public = {f"bundwall.v1.{name}" for name in PUBLIC_SERVICES}
    assert set(grpcurl(folder, "list").stdout.split()) == {*public, "grpc.health.v1.Health"}
    assert "rpc StartInspection ( stream" in grpcurl(folder, "describe").stdout
    for internal in [*(set(all_services()) - set(PUBLIC_SERVICES)), "AppendRequest"]:
        assert "not found" in grpcurl(folder, "describe", f"bundwall.v1.{internal}").stderr, internal


def test_health(issue):
    folder = issue("viewer")
    for service in ("", "bundwall.v1.Tasks"):
        check = partial(call, folder, "grpc.health.v1.Health/Check", {"service": service})
        eventually(lambda check=check: check() == [{"status": "SERVING"}])
    assert "NotFound" in grpcurl(folder, "grpc.health.v1.Health/Check", send=[{"service": "ledger"}]).stderr


def test_from_upload_to_note(issue):
    folder, report = issue(), (FOLDER / "reports" / "r01.pdf").read_bytes()
    pieces = [
        {"report": {"content": base64.b64encode(report[start : start + 1000]).decode()}}
        for start in range(0, len(report), 1000)
    ]
    pieces[0] |= {"request_id": "grpcurl", "skip_summary": True}
    pieces[0]["report"] |= {"name": "r01.pdf", "sha256": sha256(report)}
    (started,), (again,) = (
        call(folder, "bundwall.v1.Inspections/StartInspection", *pieces) for _ in range(2)
    )
    assert started["id"] == again["id"]
    events = call(folder, "bundwall.v1.Tasks/WatchTask", {"task": started["id"]})
    assert call(folder, "bundwall.v1.Tasks/WatchTask", {"task": started["id"], "after": 2}) == events[2:]
    (task,) = call(folder, "bundwall.v1.Tasks/GetTask", {"task": started["id"]})
    truth = json.loads((FOLDER / "reports" / "r01.json").read_text())
    assert task["inspection"]["governingPoint"] == truth["governing_point"]
    chunks = call(folder, "bundwall.v1.Tasks/DownloadFile", {"task": task["id"], "name": "note.docx"})
    assert (
        sha256(b"".join(base64.b64decode(each["content"]) for each in chunks)) == task["files"]["note.docx"]
    )
    (page,) = call(folder, "bundwall.v1.Documents/ListDocuments", {"page_size": 1})
    (following,) = call(folder, "bundwall.v1.Documents/ListDocuments", {"page_token": page["nextPageToken"]})
    assert page["documents"][0] not in following["documents"]


def test_refusals_have_the_standard_status_and_a_reason(plant, issue):
    folder = issue("viewer")
    refusal = grpcurl(folder, "bundwall.v1.Users/ListUsers").stderr
    assert "Code: PermissionDenied" in refusal and '"reason": "NOT_PERMITTED"' in refusal
    plant.run("clients", "revoke", folder.name)
    refusal = grpcurl(folder, "bundwall.v1.Users/GetUser").stderr
    assert "Unauthenticated" in refusal and "revoked" in refusal
