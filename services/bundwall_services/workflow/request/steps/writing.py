"""Writing the claims that stand into a text file or an Office file."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import cast

from bundwall.citations import source_name
from bundwall.signature_block import unpack
from bundwall.v1.evidence_pb2 import Evidence
from bundwall_services.workflow.deliverables import Claim, Deliverable, Format, Section
from bundwall_services.workflow.deliverables.publisher import NAMES
from bundwall_services.workflow.deliverables.wording import KINDS
from bundwall_services.workflow.request.planning.wishes import wanted_slides
from bundwall_services.workflow.request.state import CAVEATS, Finding, Request
from bundwall_services.workflow.request.steps.work import OUTPUT, Work
from bundwall_services.workflow.tasks.runner import MOST_REPAIRS


def write_office(work: Work) -> str:
    tool, request = work.step.tool, work.task.data
    file_format = cast(Format, tool.removeprefix("write_"))
    while True:
        deliverable = _deliverable(request, file_format)

        def render(deliverable: Deliverable = deliverable) -> str:
            return work.services.publisher.render(work.task, deliverable, file_format)

        name = work.call(tool, render, {"path": NAMES[file_format], "title": deliverable.title})
        if file_format != "pptx" or not _shortened(work, name):
            return name
        work.step.repairs += 1


def write_file(work: Work) -> str:
    path, text = work.step.input, as_text(work.task.data)
    work.call("write_file", lambda: work.give(OUTPUT + path, text.encode()), {"path": path, "content": text})
    return path


def as_text(request: Request) -> str:
    lines = [request.words]
    for section, findings in groupby(_standing(request), lambda finding: finding.section):
        lines += ["", section]
        for claim in (finding.claim for finding in findings):
            cited = "; ".join(dict.fromkeys(map(source_name, claim.evidence)))
            lines.append(f"- {KINDS[claim.kind]}: {claim.text}" + f" [{cited}]" * bool(cited))
    return "\n".join([*lines, *(f"\n{claim.text}" for claim in _review(request)), ""])


def _standing(request: Request) -> list[Finding]:
    return [finding for finding in request.findings if finding.verdict != "rejected"]


def _review(request: Request) -> list[Claim]:
    claims = []
    for verdict, fate in {"accepted": "", "rejected": ", and left out"}.items():
        by: dict[str, list[str]] = {}
        for number, finding in enumerate(request.findings, 1):
            if finding.verdict == verdict:
                by.setdefault(finding.reviewed_by, []).append(str(number))
        for user, numbers in by.items():
            text = f"{verdict.capitalize()} by {user}{fate}: the task's claim{'s' * (len(numbers) > 1)} "
            claims.append(Claim(text=f"{text}{', '.join(numbers)}.", kind="calculated"))
    return claims


def _deliverable(request: Request, file_format: Format) -> Deliverable:
    sections = [
        _section(heading, list(findings), file_format)
        for heading, findings in groupby(_standing(request), lambda finding: finding.section)
    ]
    if file_format == "pptx" and len(sections) > 1 and sections[-1].heading == CAVEATS:
        caveats = sections.pop().claims  # They take no slide of their own.
        sections[-1].claims += caveats
    if file_format != "pptx" and (review := _review(request)):
        sections.append(Section(heading="Review", claims=review))
    return Deliverable(title=_title(request, file_format), sections=sections)


def _title(request: Request, file_format: Format) -> str:
    names = " and ".join(step.label for step in request.plan if step.tool in ("read", "ocr"))
    subject = names or next((step.input for step in request.plan if step.tool == "search"), "")
    forms = {
        "summary": "Briefing on" if file_format == "pptx" else "Summary of",
        "comparison": "Comparison of",
    }
    form = forms.get(request.kind) or "Tables of" * any(step.tool == "tables" for step in request.plan)
    return (f"{form} {subject}" if form and subject else request.text)[:200]


def _section(heading: str, findings: Sequence[Finding], file_format: Format) -> Section:
    if file_format == "pptx":  # A table or a chart has its own slide, with its source.
        claims = [_for_a_slide(each.claim) for each in findings if not (each.table or each.chart)]
    else:
        claims = [each.claim for each in findings]
    return Section(
        heading=heading,
        claims=claims,
        tables=[each.table for each in findings if each.table],
        charts=[each.chart for each in findings if each.chart],
    )


def _for_a_slide(claim: Claim) -> Claim:
    """The clause or page stands in the bullet, so that one slide holds all the sources."""
    places = dict.fromkeys(f"§{at.clause}" if at.clause else f"page {at.page}" for at in claim.evidence)
    cited = [
        Evidence(document=at.document, sha256=at.sha256, number=at.number, revision=at.revision)
        for at in claim.evidence
    ]
    return Claim(text=claim.text + f" ({', '.join(places)})" * bool(places), kind=claim.kind, evidence=cited)


def _shortened(work: Work, name: str) -> bool:
    """If a summary's slides ran over, drops the longest statement of the fullest ones."""
    request = work.task.data
    slides = sum(bool(re.fullmatch(r"ppt/slides/\w+\.xml", part)) for part in unpack(work.content(name)))
    over = slides - wanted_slides(request.words)
    reviewed = any(finding.verdict for finding in request.findings)  # Claims then keep their numbers.
    if over <= 0 or request.kind != "summary" or reviewed or work.step.repairs == MOST_REPAIRS:
        return False
    source = request.plan[work.step.needs[0]]
    said = (finding for finding in source.findings if finding.section != CAVEATS)
    groups = [list(group) for _, group in groupby(said, lambda finding: finding.section)]
    caveats = [finding for finding in request.findings if finding.section == CAVEATS]

    def length(group: list[Finding]) -> int:
        return sum(len(each.claim.text) + 60 for each in group + caveats * (group is groups[-1]))

    fullest = sorted((group for group in groups if len(group) > 1), key=length)[-over:]
    for group in fullest:
        source.findings.remove(max(group, key=lambda finding: len(finding.claim.text)))
    return bool(fullest)
