"""Carries a BundwallError across gRPC as a standard rich status."""

from datetime import timedelta

import grpc
from google.protobuf.any_pb2 import Any
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from bundwall.errors import BundwallError, OverLimit, TimedOut, Unavailable, error_for_status

DOMAIN = "bundwall"
_LONGEST_MESSAGE = 1200  # A status travels in a header, and clients refuse headers over 8 kB.


def to_status(error: BundwallError) -> grpc.Status:
    def fit(text: str) -> str:
        return text.encode(errors="replace")[:_LONGEST_MESSAGE].decode(errors="ignore")

    detail = Any()
    detail.Pack(
        error_details_pb2.ErrorInfo(
            reason=error.reason, domain=DOMAIN, metadata={"remedy": fit(error.remedy)}
        )
    )
    details = [detail]
    if error.retry_seconds is not None:
        details.append(Any())
        details[-1].Pack(error_details_pb2.RetryInfo(retry_delay=timedelta(seconds=error.retry_seconds)))
    code = grpc.StatusCode[error.status].value[0]
    status: grpc.Status = rpc_status.to_status(
        status_pb2.Status(code=code, message=fit(error.message), details=details)
    )
    return status


def from_rpc_error(error: grpc.RpcError, callee: str) -> BundwallError:
    code = error.code().name
    kind = error_for_status(code)
    status = rpc_status.from_call(error)
    info = error_details_pb2.ErrorInfo()
    if status and any(detail.Unpack(info) for detail in status.details):
        explained = kind(info.reason, status.message, info.metadata["remedy"])
        retry = error_details_pb2.RetryInfo()
        if any(detail.Unpack(retry) for detail in status.details):
            explained.retry_seconds = retry.retry_delay.ToTimedelta().total_seconds()
        return explained
    if kind is Unavailable:
        return Unavailable(
            "SERVICE_UNAVAILABLE",
            f"The {callee} service is not answering.",
            "See `bundwall status`; `bundwall up` starts the appliance.",
        )
    if kind is TimedOut:
        return TimedOut(
            "TIMED_OUT", f"The {callee} service did not answer in time.", "See `bundwall status`."
        )
    if kind is OverLimit and "larger than max" in (error.details() or ""):
        return OverLimit(
            "MESSAGE_TOO_LARGE", f"The request is too large: {error.details()}.", "Send less at once."
        )
    return kind(code, f"The call to the {callee} service failed: {error.details()}")


def from_remote_error(error: grpc.RpcError, address: str) -> BundwallError:
    """A failed connection or handshake has no status of ours, so gRPC's own words are all that there is."""
    if error.code() is not grpc.StatusCode.UNAVAILABLE or rpc_status.from_call(error):
        return from_rpc_error(error, "gateway")
    cause = (error.details() or "").rpartition("last error: ")[2]
    return Unavailable(
        "CANNOT_CONNECT",
        f"No connection to the appliance at {address}: {cause}.",
        "Check that it is up, and that the folder's address and certificates are this appliance's.",
    )
