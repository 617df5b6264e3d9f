"""The templates' environment. Everything put into a page is escaped."""

from collections.abc import Mapping
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from bundwall.citations import source_name
from bundwall.v1.evidence_pb2 import Evidence

_STATES = {"review": "Needs review", "approval": "Awaits approval", "complete": "Approved"}
_STEPS = {
    "read": "Reading the file",
    "understand": "Finding the readings",
    "calculate": "Calculating",
    "render": "Writing the note and workbook",
    "review": "Checking for open questions",
    "summarise": "Writing the summary",
    "receive": "Taking the request",
    "classify": "Seeing what kind of request it is",
    "plan": "Planning",
    "work": "Taking the plan's steps",
    "conclude": "Putting the result together",
    "test": "Running the tests as they are",
    "patch": "Writing and testing the change",
    "repair": "Repairing from the failures",
    "critique": "Checking the change",
    "publish": "Writing the Office files",
    "approve": "Asking for approval",
    "attest": "Attesting the wall",
    "packet": "Sealing the packet",
}


def words(name: str) -> str:
    """A state or any other name from the API, for people."""
    return _STATES.get(name) or name.replace("_", " ").capitalize()


def step_words(step: str) -> str:
    return _STEPS.get(step) or words(step)


def _moment(timestamp: str, seconds: bool = False) -> str:
    return f"{timestamp[:10]} {timestamp[11 : 19 if seconds else 16]}".strip()


def _with_commands(text: str) -> Markup:
    """Messages put commands between backticks."""
    parts = text.split("`")
    return Markup().join(
        Markup("<code>{}</code>").format(part) if index % 2 else escape(part)
        for index, part in enumerate(parts)
    )


def _clause(rule: Evidence) -> str:
    return f"{rule.number} Rev {rule.revision}" + f" §{rule.clause}" * bool(rule.clause)


def _place(at: Evidence) -> str:
    """The query that pages.py reads back."""
    if at.HasField("box"):
        return urlencode({"page": at.page, "box": [at.box.x0, at.box.y0, at.box.x1, at.box.y1]}, doseq=True)
    return urlencode({"page": at.page, "cell": at.cell, "quote": at.quote[:1000]})


_environment = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.filters |= {
    "words": words,
    "step_words": step_words,
    "moment": _moment,
    "with_commands": _with_commands,
    "clause": _clause,
    "place": _place,
    "source_name": source_name,
}


def render(template: str, values: Mapping[str, object]) -> str:
    return _environment.get_template(template).render(values)
