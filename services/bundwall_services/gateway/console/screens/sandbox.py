"""Running a few lines of Python in the sandbox."""

from base64 import b64encode

from fastapi import APIRouter, Response

from bundwall.v1.executor_pb2 import RunPythonRequest
from bundwall.v1.executor_pb2_grpc import SandboxStub
from bundwall_services.gateway.console.visit import LONG_SECONDS, Field, Visitor

router = APIRouter(prefix="/sandbox")


@router.get("")
def sandbox(visit: Visitor) -> Response:
    return visit.page("sandbox.html", limits=visit.site.settings)


@router.post("")
def run(visit: Visitor, source: Field = "") -> Response:
    outcome = visit.api(SandboxStub).RunPython(RunPythonRequest(source=source.encode()), timeout=LONG_SECONDS)
    files = {path: b64encode(content).decode() for path, content in sorted(outcome.files.items())}
    return visit.part("parts/run_outcome.html", outcome=outcome, files=files)
