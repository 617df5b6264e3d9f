"""The note's later sections: what is still open, what was found, what was changed, and the rules."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.rendering_pb2 import DocumentSpec as Spec
from bundwall_services.workflow.inspection.deliverables import wording
from bundwall_services.workflow.inspection.deliverables.blocks import (
    Block,
    Cell,
    Paragraph,
    Row,
    Run,
    body,
    callout,
    caption,
    cell,
    entered,
    heading,
    model_written,
    muted,
    quoted,
    read,
    row,
    small,
    strong,
    table,
)
from bundwall_services.workflow.inspection.deliverables.case import Case, is_about_damage
from bundwall_services.workflow.inspection.deliverables.decision import nearest_threshold
from bundwall_services.workflow.inspection.deliverables.first_page import action_table
from bundwall_services.workflow.inspection.report import Value
from bundwall_services.workflow.sources import in_clause_order

_CROP_HEIGHT = 44


def model_summary(case: Case) -> list[Block]:
    if not case.summary:
        return []
    label = f"Written by a language model ({case.summary_model or 'unnamed'}). It is no part of the decision."
    return [
        heading("Model-written summary"),
        callout(Spec.Callout.DASHED, small(strong(label)), body(model_written(case.summary))),
    ]


def review_items(case: Case) -> list[Block]:
    rows = [
        row(
            strong(wording.subject(item.key)),
            cell(
                small(item.question), small(muted(f"Choices: {', '.join(item.choices)}" * bool(item.choices)))
            ),
            item.read or wording.NONE,
            _with_crop(case, item.key, small(muted(wording.address(item.source)))),
        )
        for item in case.review
    ]
    headings = row("Item", "Question", "Used for now", "In the report")
    return _section("To review before approval", [90, 200, 60, 160], rows, headings)


def findings(case: Case) -> list[Block]:
    rows = [
        row(
            strong(wording.FLAGS[finding.flag]),
            cell(
                small(finding.text),
                _report_says(finding.source.quote, finding.source) if finding.source else small(),
            ),
            muted(wording.clause(finding.rule)),
        )
        for finding in case.assessment.findings
    ]
    rows += [
        row(strong(f"Damage {number}"), _report_says(statement.text, statement.source), "")
        for number, statement in enumerate(case.damage, 1)
    ]
    rows += [
        row(
            cell(small(strong("Engineer's assessment")), small(muted(wording.subject(each.key)))),
            cell(small(entered(each.new)), small(each.why if each.why != each.new else "")),
            muted(f"{each.by}, {_minute(each.at)}"),
        )
        for each in case.damage_assessments
    ]
    return _section("Findings", [100, 285, 125], rows, row("Finding", "Detail", "Basis"))


def all_actions(case: Case, first_page: Sequence[Block]) -> list[Block]:
    """Only if page one had to shorten them."""
    whole = action_table(case.assessment.actions, sys.maxsize)
    return [heading("Actions in full"), whole] if whole.table.rows and whole not in first_page else []


def corrections(case: Case) -> list[Block]:
    rows = [
        row(
            strong(wording.subject(each.key)),
            _with_crop(case, each.key, small(each.old or wording.NONE)),
            entered(each.new),
            cell(small(each.by), small(muted(_minute(each.at)))),
            each.why,
        )
        for each in case.corrections
        if not is_about_damage(each.key)
    ]
    return _section(
        "Corrections", [85, 155, 65, 90, 115], rows, row("Item", "Old", "New", "Who and when", "Why")
    )


def rules(case: Case) -> list[Block]:
    assessment = case.assessment
    headings = row("Document and clause", "Exact wording")
    threshold = nearest_threshold(assessment)  # Page one names it, even where the life clears it.
    cited = [*assessment.citations, *([threshold.source] if threshold else [])]
    blocks = _section("Rules relied on", [125, 385], _quotations(cited), headings)
    if unapplied := _section("Rules not applied", [125, 385], _quotations(assessment.not_applied), headings):
        unapplied.insert(
            1, caption(muted("The calculation cannot express these. They are for the signer to weigh."))
        )
    return blocks + unapplied


def provenance(case: Case) -> list[Block]:
    report = case.report
    facts: list[tuple[str, Value[Any] | None]] = [
        (wording.TAG, report.equipment_tag),
        ("Service", report.service),
        ("Class", report.piping_class),
        ("Injection point", report.injection_point),
        ("Report number", report.report_number),
        ("Inspection date", report.inspection_date),
        *_shared_dates(case),
    ]
    rows = [
        row(name, read(value, value.printed), muted(wording.origin(value))) for name, value in facts if value
    ]
    digest = small(Run(text=f"SHA-256 {case.report_sha256}", monospace=True))
    rows.append(row("Report file", cell(small(case.report_name), digest, extra_columns=1)))
    for each in rows:
        each.keep_with_next = True
    rows.append(row("Task", cell(small(case.task), extra_columns=1)))
    return _section("Sources", [125, 225, 160], rows, row("Item", "As printed", "Where"))


def _shared_dates(case: Case) -> list[tuple[str, Value[Any]]]:
    """Dates given once for many rows, which no row's citation covers."""
    dates = [
        (name, value)
        for point in case.report.points
        for name, value in (("Initial date", point.initial_date), ("Previous date", point.previous_date))
        if value
    ]
    keys = [(name, value.printed, wording.origin(value)) for name, value in dates]
    uses = Counter(keys)
    return [dated for key, dated in dict(zip(keys, dates, strict=True)).items() if uses[key] > 1]


def _section(title: str, widths: Sequence[float], rows: Sequence[Row], headings: Row) -> list[Block]:
    return [heading(title), table(title, widths, rows, headings)] if rows else []


def _quotations(sources: Iterable[Evidence]) -> list[Row]:
    """One row for each clause, without the quotes that a longer one contains."""
    clauses: dict[str, list[str]] = {}
    for source in in_clause_order(sources):
        clauses.setdefault(wording.clause(source), []).append(source.quote)
    return [
        row(name, cell(*(small(quoted(quote)) for quote in quotes if not _is_part_of_another(quote, quotes))))
        for name, quotes in clauses.items()
    ]


def _is_part_of_another(quote: str, quotes: Sequence[str]) -> bool:
    return any(quote in other and quote != other for other in quotes)


def _report_says(words: str, source: Evidence) -> Paragraph:
    return small(f"The report says: {quoted(words)} ", muted(wording.address(source)))


def _with_crop(case: Case, key: str, text: Paragraph) -> Cell:
    content = cell(text)
    if png := case.crops.get(key):
        description = f"The scan at {wording.subject(key)}"
        content.image.CopyFrom(Spec.Image(png=png, description=description, max_height=_CROP_HEIGHT))
    return content


def _minute(timestamp: str) -> str:
    return f"{timestamp[:16].replace('T', ' ')} UTC"
