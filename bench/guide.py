"""Whether a situation leads to the right procedure, how soon, and whether each step is the document's own."""

import tempfile
import time
from collections import Counter
from functools import cache
from pathlib import Path

from bench._search_work import spread
from bundwall.client import Client
from bundwall.pages import letters
from bundwall.v1.documents_pb2 import DocumentRequest
from bundwall.v1.guides_pb2 import Guide, StartGuideRequest
from tests.driver import running


def situations(name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def verdict(wanted: str, guide: Guide) -> str:
    """Choices among which the right procedure is missing count as a miss, though they are a question."""
    has_one = wanted not in ("none", "ask")
    if guide.steps:
        return "right" if has_one and wanted.lower() in guide.procedure.title.lower() else "WRONG PROCEDURE"
    if guide.state == "no_procedure":
        return "right" if wanted == "none" else "missed"
    if wanted == "ask":
        return "right"
    offered = any(wanted.lower() in each.title.lower() for each in guide.choices)
    return "missed" if has_one and guide.choices and not offered else "asked"


def measure(client: Client, name: str) -> None:
    @cache
    def text_of(document: str) -> str:
        clauses = client.documents.GetDocument(DocumentRequest(name=document)).clauses
        return letters("".join(each.number + each.heading + each.text for each in clauses))

    counts: Counter[str] = Counter()
    milliseconds, invented = [], 0
    for wanted, situation in situations(name):
        started = time.perf_counter()
        guide = client.guides.StartGuide(StartGuideRequest(situation=situation))
        milliseconds.append(1000 * (time.perf_counter() - started))
        lines = (line for step in guide.steps for line in step.text.splitlines())
        invented += sum(letters(line) not in text_of(guide.procedure.document_id) for line in lines)
        counts[outcome := verdict(wanted, guide)] += 1
        if outcome != "right":
            shown = [each.title for each in (*guide.choices, guide.procedure) if each.title]
            print(f"  {outcome}: {situation} -> {'; '.join(shown) or guide.state}")
    total = counts.total()
    print(f"{total} model-labelled situations in {name}: {dict(counts)}")
    print(
        f"  the right outcome or a question (target 95 %): {(counts['right'] + counts['asked']) / total:.0%}"
    )
    print(f"  only asked about: {counts['asked'] / total:.0%}; invented steps (target 0): {invented}")
    print(f"  to the first step (target 1 s): {spread(milliseconds)}; the first, {milliseconds[0]:.0f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, running(Path(scratch), "--sample") as appliance:
        for name in ("situations_fresh.tsv", "situations.tsv"):  # The second is the one to tune on.
            measure(Client(appliance.channel("viewer")), name)


if __name__ == "__main__":
    main()
