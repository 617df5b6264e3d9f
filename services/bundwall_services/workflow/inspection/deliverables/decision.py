"""The top of page one: what was inspected, what is decided and why."""

from typing import Any

from bundwall.v1.rendering_pb2 import DocumentSpec as Spec
from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.inspection.assessment import Assessment, Rule
from bundwall_services.workflow.inspection.calculation.rates import falls_short, settled
from bundwall_services.workflow.inspection.deliverables import wording
from bundwall_services.workflow.inspection.deliverables.blocks import (
    Block,
    Cell,
    Paragraph,
    Piece,
    Run,
    body,
    calculated,
    callout,
    cell,
    large,
    muted,
    quoted,
    read,
    row,
    small,
    strong,
    table,
)
from bundwall_services.workflow.inspection.deliverables.case import Case
from bundwall_services.workflow.inspection.deliverables.wording import clipped
from bundwall_services.workflow.inspection.report import Value

LONGEST_NAME = 60  # Of a tag or a location on page one. Later pages give it in full.


def identity(case: Case) -> list[Block]:
    report = case.report
    kind: list[Piece] = [(report.equipment_type or "type not given").capitalize()]
    if report.piping_class:
        kind += [", ", read(report.piping_class, f"Class {report.piping_class.value}")]
    elif report.equipment_type == "piping":
        kind.append(", class not given")
    if report.injection_point and report.injection_point.value:
        kind += [", ", read(report.injection_point, "injection point")]
    inspected = report.inspection_date
    facts = row(
        _fact("Equipment", body(*kind)),
        _fact("Service", body(_given(report.service))),
        _fact(
            "Report", body(_given(report.report_number, f"No number; file {clipped(case.report_name, 40)}"))
        ),
        _fact("Inspected", body(read(inspected, wording.day(inspected.value)) if inspected else "Not given")),
    )
    tag = clipped(case.tag, LONGEST_NAME)
    runs = [
        Run(text="Approval note: "),
        read(report.equipment_tag, tag) if report.equipment_tag else Run(text=tag),
    ]
    return [
        Block(paragraph=Paragraph(style=Paragraph.TITLE, runs=runs)),
        table("Equipment", [1] * 4, [facts]),
    ]


def decision(case: Case, length: int) -> list[Block]:
    """`length` is the most characters that any one explanation may take."""
    assessment = case.assessment
    below = next((finding for finding in assessment.findings if finding.flag == "below_minimum"), None)
    provisional = " (provisional)" * bool(case.review and assessment.disposition)
    lines = [large(muted(f"{wording.DISPOSITION}: "), strong(wording.disposition(assessment)), provisional)]
    if below:
        lines.append(body(strong(f"BELOW MINIMUM. {clipped(below.text, length)}")))
    lines.append(body(reason(case)))
    if case.damage and not assessment.by_thickness:
        lines.append(body(strong("Damage is reported, and this disposition rests on thickness alone.")))
    if case.review:
        waiting = (
            f"{counted(len(case.review), 'review item')} must be settled before this note can be approved."
        )
        lines.append(body(strong(waiting), " The thin wall does not wait for that." * bool(below)))
    if assessment.disposition:
        rule = assessment.disposition.source
        lines.append(
            small(muted(f"{clipped(wording.clause(rule), 70)}: {quoted(clipped(rule.quote, length))}"))
        )

    life = wording.life(assessment.remaining_life_y, not_limited=assessment.not_limited, unit=" years")
    answers = row(
        _answer(wording.GOVERNING, clipped(assessment.governing_point or wording.NONE, LONGEST_NAME)),
        _answer(wording.LIFE, life),
        _answer(wording.DUE, wording.day(assessment.next_inspection_date)),
        _fact(
            "To be signed by",
            body(
                strong(clipped(assessment.approver.value, 60))
                if assessment.approver
                else "Cannot be approved"
            ),
        ),
    )
    return [
        callout(Spec.Callout.HEAVY if below else Spec.Callout.SOLID, *lines),
        table(wording.DECISION, [1] * 4, [answers]),
    ]


def nearest_threshold(assessment: Assessment) -> Rule[float] | None:
    """The gravest threshold that the life falls short of, or else the mildest, which it clears."""
    life, limits = assessment.remaining_life_y, assessment.limits
    rules = [rule for rule in (limits.repair_below_y, limits.monitor_below_y) if rule]
    if not (life and rules):
        return None
    return next((rule for rule in rules if falls_short(life, rule)), rules[-1])


def _fact(label: str, content: Paragraph) -> Cell:
    return cell(small(muted(label)), content)


def _answer(label: str, answer: str) -> Cell:
    if answer == wording.NONE:
        return _fact(label, body(wording.NOT_STATED))
    return _fact(label, (large if len(answer) < 18 else body)(calculated(answer, bold=True)))


def _given(value: Value[Any] | None, otherwise: str = "Not given") -> Piece:
    return read(value, clipped(str(value.value), 75)) if value else otherwise


def reason(case: Case) -> str:
    assessment = case.assessment
    if assessment.disposition is None:
        if assessment.limits.governing_rate is None:
            return (
                "No confirmed rulebook covers this equipment. The note gives rates and life only, "
                "and cannot be approved."
            )
        return "The rules give no disposition until the open issues are settled."
    if assessment.by_thickness:
        ruling = next(each for each in reversed(case.corrections) if each.key == "disposition")
        alone = wording.DISPOSITIONS[assessment.by_thickness].lower()
        return f"Ruled by {ruling.by}: {quoted(clipped(ruling.why, 200))} Thickness alone gives: {alone}."
    match assessment.disposition.value:
        case "remove_from_service":
            return "No life remains, and no survey interval is set."
        case "insufficient_data":
            return f"{_gaps(assessment)} Signing this note does not approve continued service."
        case _:
            return _by_life(assessment)


def _gaps(assessment: Assessment) -> str:
    points, measured = assessment.points, assessment.measured
    gaps = {
        "no current reading": len(points) - len(measured),
        "no required thickness": sum("missing_required_thickness" in point.flags for point in points),
        "no corrosion rate": sum(point.governing_rate_mm_y is None for point in measured),
    }
    found = " and ".join(f"{gap} at {number}" for gap, number in gaps.items() if number)
    return (
        f"There is {found} of the {counted(len(points), 'location')}." if found else "There are no readings."
    )


def _by_life(assessment: Assessment) -> str:
    life, limits = assessment.remaining_life_y, assessment.limits
    text = "No measured location is losing thickness."
    if life is not None:
        text = f"The shortest life is {wording.years(life)} years."
        if rule := nearest_threshold(assessment):
            side = "below" if falls_short(life, rule) else "not below"
            side = "at" if settled(life - rule.value) == 0 else side
            name = "repair" if rule == limits.repair_below_y else "monitoring"
            text += f" That is {side} the {name} threshold of {counted(rule.value, 'year')}."
    raised = [finding.flag for finding in assessment.findings if finding.flag in limits.monitor_on]
    if raised and assessment.disposition and assessment.disposition.value == "monitor":
        text += f" Monitoring is required for: {', '.join(wording.FLAGS[flag].lower() for flag in raised)}."
    return text
