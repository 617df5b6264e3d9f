"""Shows an error with its cause and remedy: inside the form or pane that asked, or as a page."""

from contextlib import suppress

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from bundwall.errors import BundwallError, InvalidInput, NotFound, Unauthenticated
from bundwall.runtime.interceptor import explain
from bundwall_services.gateway.console.templating import render
from bundwall_services.gateway.console.visit import Visit

_HTTP_STATUS = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "FAILED_PRECONDITION": 409,
    "ABORTED": 409,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}
_SIGNED_OUT = Unauthenticated(
    "SIGNED_OUT",
    "Your session has ended.",
    "Reload to sign in. To keep what you have typed here, sign in in another tab and come back.",
)
_READ_AGAIN = "Reload this page, and read the new draft."
# In place of remedies that name a command-line option.
_REMEDIES = {
    "NOT_PERMITTED": "Ask an administrator.",
    "NO_SUCH_TASK": "The workspace lists those that you may see.",
    "NO_SUCH_DOCUMENT": "The Documents screen lists those that you may read.",
    "NO_PROCEDURES": "Add them on the Documents screen. Each must state its own document number.",
    "NO_REASON": "Type one.",
    "REVIEW_OPEN": "An engineer settles them on the task's page.",
    "DRAFT_CHANGED": _READ_AGAIN,
    "DRAFT_OUTDATED": _READ_AGAIN,
    "INCOMPLETE_RULEBOOK": "Add each to the file, with its clause and quote.",
    "UNSUPPORTED_RULE": "Correct the file, or draft a new one.",
    "WALL_IN_DOUBT": "See the Sovereignty screen, where an administrator acknowledges it.",
}


def bare_failure(request: Request, error: BundwallError) -> HTMLResponse:
    if isinstance(error, Unauthenticated) and not request.scope["path"].startswith(("/sign-in", "/password")):
        error = _SIGNED_OUT
    return HTMLResponse(render("parts/failure.html", {"error": error}), _status(error))


def failure(request: Request, cause: Exception) -> HTMLResponse:
    error = _explained(cause)
    if "x-csrf-token" in request.headers:  # The console's scripts send it with every request.
        return bare_failure(request, error)
    visit = Visit(request)
    if isinstance(error, Unauthenticated):
        return visit.part("sign_in.html", 401, code="")
    with suppress(BundwallError):
        return visit.page("failure.html", _status(error), error=error)
    return visit.part("failure.html", _status(error), error=error)


def _status(error: BundwallError) -> int:
    return 413 if error.reason.endswith("_TOO_LARGE") else _HTTP_STATUS.get(error.status, 500)


def _explained(cause: Exception) -> BundwallError:
    if isinstance(cause, RequestValidationError):
        faults = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in cause.errors())
        return InvalidInput("BAD_REQUEST", f"The request is not complete or not valid ({faults}).")
    if isinstance(cause, HTTPException):
        if cause.status_code in (404, 405):
            return NotFound("NO_SUCH_PAGE", "The console has no such page.")
        return InvalidInput("BAD_REQUEST", f"The request cannot be read: {cause.detail}")
    error = explain(cause)
    return type(error)(error.reason, error.message, _REMEDIES.get(error.reason, error.remedy))
