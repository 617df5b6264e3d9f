"""What the model is asked. A small model follows worked examples far better than instructions."""

from dataclasses import replace

from bundwall.v1.inference_pb2 import ChatMessage
from bundwall_services.workflow.inspection.summary_facts import NOT_LIMITED, Facts, Quantity

_INSTRUCTION = "Turn the inspection notes into a short summary. Copy tags, figures and dates exactly."
_INVENTED: list[tuple[str, str, dict[Quantity, str]]] = [
    (
        "Vessel K-910",
        "N2",
        {
            "measured thickness": "8.15 mm",
            "required thickness": "8.60 mm",
            "remaining life": "1.25 years",
            "next survey": "4 May 2019",
        },
    ),
    (
        "Line 2-W-77-B",
        "16",
        {
            "measured thickness": "2.47 mm",
            "required thickness": "2.90 mm",
            "remaining life": "23.60 years",
            "next survey": "30 Jul 2021",
        },
    ),
]


def summary_messages(facts: Facts) -> list[ChatMessage]:
    turns = [("system", _INSTRUCTION)]
    for subject, location, figures in _INVENTED:
        # An example has only the lines that the real notes have, or the model invents the others.
        example = replace(
            facts,
            subject=subject,
            location=facts.location and location,
            figures={q: NOT_LIMITED if f == NOT_LIMITED else figures[q] for q, f in facts.figures.items()},
        )
        turns += [("user", example.as_notes()), ("assistant", _worked_summary(example))]
    turns.append(("user", facts.as_notes()))
    return [ChatMessage(role=role, content=content) for role, content in turns]


def _worked_summary(example: Facts) -> str:
    where = example.location and f" at location {example.location}"
    wording: dict[Quantity, str] = {
        "measured thickness": f"the wall{where} measures",
        "required thickness": "is at or below the required",
        "remaining life": f"the shortest remaining life,{where}, is" if where else "the remaining life is",
        "next survey": "the next survey is due by",
    }
    sentences = [
        f"{example.subject} {example.decision}",
        " and ".join(f"{wording[quantity]} {figure}" for quantity, figure in example.figures.items()),
        f"Note that {' and '.join(example.cautions)}" if example.cautions else "",
    ]
    return " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences if sentence)
