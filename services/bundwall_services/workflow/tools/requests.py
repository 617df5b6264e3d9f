"""A request in a person's own words, as any job takes it."""

from bundwall.errors import InvalidInput, OverLimit
from bundwall_services.workflow.shortening import shortened
from bundwall_services.workflow.tools.secrets import refuse_secrets

LONGEST_REQUEST, _LONGEST_TITLE = 4000, 120


def checked_request(text: str, what: str) -> str:
    if len(text) > LONGEST_REQUEST:
        raise OverLimit(
            "REQUEST_TOO_LONG",
            f"{what} is over {LONGEST_REQUEST:,} characters.",
            "Put long text in a file, and send that with it.",
        )
    if not text.strip():
        raise InvalidInput("EMPTY_REQUEST", f"{what} is empty.", "Say what you want done.")
    refuse_secrets(text, what)
    return " ".join(text.split())


def title_of(text: str) -> str:
    return shortened(text, _LONGEST_TITLE)
