"""A change to a task that comes again with the same request_id is answered, and not made again."""

from bundwall.errors import InvalidInput
from bundwall.records import sha256
from bundwall.runtime.calls import current_call
from bundwall.v1 import tasks_pb2 as pb
from bundwall.v1.requests_pb2 import Clarification, ReviewClaimsRequest
from bundwall_services.workflow.tasks.job import Header

Change = (
    pb.ReviewInspectionRequest
    | pb.ApproveTaskRequest
    | pb.RejectTaskRequest
    | pb.CancelTaskRequest
    | Clarification
    | ReviewClaimsRequest
)


class AlreadyDone(Exception):
    """Whoever catches it answers with the task as it stands."""


def claim(header: Header, request: Change) -> None:
    """The claim is stored with the change, so one that was refused may be sent again."""
    if not request.request_id:
        return
    digest = sha256(request.DESCRIPTOR.name.encode() + request.SerializeToString(deterministic=True))
    earlier = header.requests.get(request_key(request.request_id))
    if earlier == digest:
        raise AlreadyDone
    if earlier:
        raise InvalidInput("REQUEST_ID_REUSED", "This request_id was first sent with another request.")
    header.requests[request_key(request.request_id)] = digest


def release(header: Header, request: Change) -> None:
    """For a request that changes the task and is refused all the same."""
    header.requests.pop(request_key(request.request_id), None)


def request_key(request_id: str) -> str:
    return f"{current_call().user}/{sha256(request_id.encode())}"
