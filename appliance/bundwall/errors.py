"""The errors that a person may see. Each keeps its class, reason and remedy across gRPC."""


class BundwallError(Exception):
    """`reason` is a stable upper-case word for programs; `message` and `remedy` are sentences for people."""

    status = "INTERNAL"
    retry_seconds: float | None = None  # Set if the same call will succeed after this long.

    def __init__(self, reason: str, message: str, remedy: str = "") -> None:
        super().__init__(reason, message, remedy)
        self.reason = reason
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.message} {self.remedy}".strip()


class InvalidInput(BundwallError):
    status = "INVALID_ARGUMENT"


class OverLimit(BundwallError):
    status = "RESOURCE_EXHAUSTED"


class NotFound(BundwallError):
    status = "NOT_FOUND"


class Unauthenticated(BundwallError):
    status = "UNAUTHENTICATED"


class Denied(BundwallError):
    status = "PERMISSION_DENIED"


class NotReady(BundwallError):
    """The request is sound, but something else must happen first."""

    status = "FAILED_PRECONDITION"


class Stale(BundwallError):
    """The caller acted on a version that has since changed."""

    status = "ABORTED"


class Unavailable(BundwallError):
    status = "UNAVAILABLE"


class TimedOut(BundwallError):
    status = "DEADLINE_EXCEEDED"


class Corrupt(BundwallError):
    status = "DATA_LOSS"


def error_for_status(status: str) -> type[BundwallError]:
    return next((kind for kind in BundwallError.__subclasses__() if kind.status == status), BundwallError)
