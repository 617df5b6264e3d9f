"""What a check answers."""

from dataclasses import dataclass
from enum import StrEnum

from bundwall.errors import BundwallError


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"  # It works, but someone should know.
    FAULT = "fault"
    NOT_CHECKED = "not_checked"


@dataclass(frozen=True)
class Finding:
    status: Status
    message: str
    remedy: str = ""


def ok(message: str) -> Finding:
    return Finding(Status.OK, message)


def warning(message: str, remedy: str) -> Finding:
    return Finding(Status.WARNING, message, remedy)


def fault(message: str, remedy: str) -> Finding:
    return Finding(Status.FAULT, message, remedy)


def fault_from(error: BundwallError) -> Finding:
    return fault(error.message, error.remedy)


def not_checked(message: str, remedy: str) -> Finding:
    return Finding(Status.NOT_CHECKED, message, remedy)
