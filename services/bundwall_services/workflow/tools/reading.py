"""The read and ocr tools' result: a whole document, from which sentences can be quoted with their places."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from bundwall.pages import letters
from bundwall.records import sha256
from bundwall.v1.documents_pb2 import Clause
from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.intake_pb2 import Document
from bundwall.v1.outlines_pb2 import Outline
from bundwall_services.workflow.answers.cautions import STATUS_CAUTIONS
from bundwall_services.workflow.answers.statements import Statement, statements
from bundwall_services.workflow.deliverables import Claim

_BROKEN_LINE = re.compile(r"(?<=[a-z,])\n(?=[a-z][^|\n]*(?:\n|$))")
_OPENING = 40


@dataclass(frozen=True)
class Reading:
    outline: Outline
    heard_or_seen: bool = False  # Its words are a model's, of a recording or a picture.

    @property
    def name(self) -> str:
        about = self.outline.document
        return f"{about.number} Rev {about.revision}" if about.number and about.revision else about.name

    @property
    def kind(self) -> Literal["read", "model_written"]:
        return "model_written" if self.heard_or_seen else "read"

    def place(self, page: int = 0, clause: str = "", quote: str = "", cell: str = "") -> Evidence:
        about = self.outline.document
        return Evidence(
            document=about.name,
            sha256=about.sha256,
            number=about.number if about.revision else "",
            revision=about.revision if about.number else "",
            page=page,
            clause=clause,
            quote=quote,
            cell=cell,
        )

    def cite(self, clause: Clause, quote: str) -> Evidence:
        return self.place(self.page_of(quote, clause.page), clause.number, quote)

    def page_of(self, quote: str, first: int) -> int:
        """Where a quote stands, which may be after the first page of its clause."""
        opening = letters(quote.rpartition("\n")[2])[:_OPENING]
        later = self.outline.pages[max(first - 1, 0) :]
        return next((page.number for page in later if opening in page.letters), first)

    def claim(self, clause: Clause, statement: Statement) -> Claim:
        return Claim(text=statement.text, kind=self.kind, evidence=[self.cite(clause, statement.quote)])

    def gaps(self) -> Iterator[Claim]:
        """What a reader of anything made from it must know."""
        pages, name = self.outline.pages, self.name
        found = {
            "no text could be read": [
                page.number for page in pages if not page.letters and not page.warnings
            ],
            "hidden text was left out": [page.number for page in pages if page.hidden],
            "text that gives orders to software was left out": [
                page.number for page in pages if page.planted
            ],
            "some of it was read with doubt, so check it against the page": sorted(
                {clause.page for clause in self.outline.clauses if clause.doubtful}
            ),
        }
        for page in pages:
            for warning in page.warnings:
                found.setdefault(warning[:1].lower() + warning[1:].rstrip("."), []).append(page.number)
        for what, numbers in found.items():
            if numbers:
                text = f"{name}, {page_list(numbers)}: {what}."
                yield Claim(text=text, kind="missing", evidence=[self.place(numbers[0])])
        if status := STATUS_CAUTIONS.get(self.outline.document.status):
            yield Claim(text=f"{name} {status}.", kind="missing", evidence=[self.place(1)])


def sentences(clause: Clause) -> list[Statement]:
    return statements(_BROKEN_LINE.sub(" ", clause.text))


def page_list(numbers: Sequence[int]) -> str:
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] >= number - 1:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    return f"page{'s' * (len(numbers) > 1)} " + ", ".join("–".join(map(str, run)) for run in runs)


def plain_document(name: str, text: str, digest: str = "") -> Document:
    """For words that no parser gave, so that they too can be shown with a quote marked."""
    document = Document(name=name, sha256=digest or sha256(text.encode()), format="text")
    page = document.pages.add(number=1)
    for line in text.splitlines():
        page.blocks.add().line.cells.add(text=line)
    return document
