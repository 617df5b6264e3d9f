"""The calculation workbook. The summary's formulas restate calculation/decision.py."""

from collections import Counter
from collections.abc import Iterator

from bundwall.v1.rendering_pb2 import WorkbookSpec
from bundwall_services.workflow.inspection.assessment import GRAVITY, Assessment, Limits, Rule
from bundwall_services.workflow.inspection.deliverables import wording
from bundwall_services.workflow.inspection.deliverables.case import Case
from bundwall_services.workflow.inspection.deliverables.cells import (
    DATE_FORMAT,
    Cell,
    Row,
    Sheet,
    constant,
    formula,
    headings,
    is_over,
    rounded_down,
)
from bundwall_services.workflow.inspection.deliverables.location_sheet import (
    BELOW,
    NO_RATE,
    NO_READING,
    NO_REQUIRED,
    column_range,
    date_input,
    location_sheet,
    status,
)
from bundwall_services.workflow.inspection.deliverables.wording import DISPOSITIONS, NONE, NOT_LIMITED
from bundwall_services.workflow.inspection.report import MM_PER_UNIT
from bundwall_services.workflow.rulebook.quantities import DAYS_PER_YEAR

SUMMARY, _LIMITS = "Summary", "Limits"
_RANGES = {"LocationIds": "id", "Lives": "life", "Statuses": "status", "Growths": "growth"}
_KEY = (
    "Blue: read from the report or the rules; change it and the answers follow. "
    "Underlined on yellow: entered by a person. Italic: a formula. "
    "An approval covers only the unchanged workbook in the signed packet."
)


def workbook_spec(case: Case) -> WorkbookSpec:
    units = f"{_LIMITS}!$A$2:$B${1 + len(MM_PER_UNIT)}"
    return WorkbookSpec(
        title=f"Thickness calculation: {case.tag}",
        author=case.preparer,
        date=case.prepared.isoformat(),
        notice=wording.SAMPLE_NOTICE if case.assessment.sample_rules else "",
        sheets=[_summary(case), location_sheet(case), _limits(case.assessment.limits), _corrections(case)],
        names={"Units": units, **{name: column_range(column, case) for name, column in _RANGES.items()}},
    )


def _line(label: str, value: Cell, name: str = "", *remarks: str) -> Row:
    value.name = name
    return Row(cells=[constant(label), value, *map(constant, remarks)])


def _summary(case: Case) -> Sheet:
    report, assessment = case.report, case.assessment
    warnings = {
        f"{wording.SAMPLE_NOTICE}. Never use them for real equipment.": assessment.sample_rules,
        "Provisional: review items are open. See the Corrections sheet.": case.review,
        "Rates and life only: with no disposition, this cannot be approved.": not assessment.disposition,
    }
    facts = {
        "Service": report.service,
        "Class": report.piping_class,
        "Report number": report.report_number,
    }
    tag, inspected = report.equipment_tag, report.inspection_date
    rows = [
        Row(cells=[constant(f"Thickness calculation: {case.tag}", Cell.TITLE, span=3)]),
        *(Row(cells=[constant(text, Cell.ALARM, span=3)]) for text, applies in warnings.items() if applies),
        Row(cells=[constant(_KEY, Cell.NOTE, span=3)]),
        Row(),
        headings("Result", "Value", "How"),
        *_results(assessment),
        Row(),
        headings("Report", "Value", "Source"),
        _line(wording.TAG, constant(case.tag), "", wording.origin(tag) if tag else ""),
        *(
            _line(name, constant(str(each.value)), "", wording.origin(each))
            for name, each in facts.items()
            if each
        ),
        _line(
            "Inspection date",
            date_input(inspected),
            "Inspected",
            wording.origin(inspected) if inspected else "",
        ),
        _line("File", constant(case.report_name), "", f"SHA-256 {case.report_sha256}"),
        _line("Prepared by", constant(case.preparer), "", f"{wording.day(case.prepared)}, task {case.task}"),
        Row(),
        headings("Working", "Value", "How"),
        *_counts(assessment),
        *_unrounded(assessment),
    ]
    return Sheet(name=SUMMARY, widths=[36, 30, 80], rows=rows)


def _results(assessment: Assessment) -> Iterator[Row]:
    life, interval = assessment.remaining_life_y, assessment.next_inspection_years
    no_life = NOT_LIMITED if assessment.not_limited else None
    governing = f'IF(ISNUMBER(ShortestLife),INDEX(LocationIds,MATCH(ShortestLife,Lives,0)),"{NONE}")'
    due = f'IF(COUNT(Inspected,SurveyInterval)=2,Inspected+INT(ROUND(SurveyInterval*DaysPerYear,6)),"{NONE}")'
    results = [
        (
            wording.DISPOSITION,
            _disposition(assessment),
            "Disposition",
            "The first that applies, gravest first."
            + " Never milder than the engineer's ruling under Corrections." * bool(assessment.by_thickness),
        ),
        (
            wording.GOVERNING,
            formula(governing, assessment.governing_point),
            "GoverningLocation",
            "The location with the shortest life.",
        ),
        (
            wording.LIFE,
            formula(
                rounded_down("ShortestLife"), no_life if life is None else wording.rounded_down(life), "0.00"
            ),
            "RemainingLife",
            "Years, rounded down.",
        ),
        (
            wording.INTERVAL,
            formula(rounded_down("SurveyInterval"), interval and wording.rounded_down(interval), "0.00"),
            "NextInterval",
            "Years, rounded down.",
        ),
        (
            wording.DUE,
            formula(due, assessment.next_inspection_date, DATE_FORMAT),
            "NextSurveyDue",
            "The inspection date plus the unrounded interval, in whole days.",
        ),
    ]
    for label, value, name, how in results:
        value.style = Cell.RESULT
        yield _line(label, value, name, how)


def _disposition(assessment: Assessment) -> Cell:
    if assessment.disposition is None:
        return constant(wording.NOT_DECIDED)
    limits = assessment.limits
    counts = {"thickness_growth": "GrowthCount", "missing_reading": "UnreadCount"}
    monitored = [is_over("MonitorBelow", "ShortestLife", limits.monitor_below_y)]
    monitored += [f"{counts[flag]}>0" for flag in limits.monitor_on]
    tests = {
        "remove_from_service": "BelowCount>0",
        "insufficient_data": 'EnoughData="no"',
        "repair": is_over("RepairBelow", "ShortestLife", limits.repair_below_y),
        "monitor": f"OR({','.join(monitored)})",
    }
    mildest = assessment.disposition.value if assessment.by_thickness else "continue"
    graver = list(reversed(GRAVITY[GRAVITY.index(mildest) + 1 :]))
    nested = "".join(f'IF({tests[outcome]},"{DISPOSITIONS[outcome]}",' for outcome in graver)
    return formula(f'{nested}"{DISPOSITIONS[mildest]}"{")" * len(graver)}', wording.disposition(assessment))


def _counts(assessment: Assessment) -> Iterator[Row]:
    found = Counter(map(status, assessment.points))
    grown = sum("thickness_growth" in point.flags for point in assessment.points)

    def having(*statuses: str) -> Cell:
        counted = "+".join(f'COUNTIF(Statuses,"{each}")' for each in statuses)
        return formula(counted, sum(found[each] for each in statuses))

    yield _line("Locations in the report", formula("COUNTA(LocationIds)", found.total()), "LocationCount", "")
    yield _line("At or below the required thickness", having(BELOW), "BelowCount", "")
    yield _line("Without a current reading", having(NO_READING), "UnreadCount", "")
    yield _line("Without a required thickness or rate", having(NO_REQUIRED, NO_RATE), "UnassessedCount", "")
    yield _line("With apparent growth", formula('COUNTIF(Growths,"yes")', grown), "GrowthCount", "")


def _unrounded(assessment: Assessment) -> Iterator[Row]:
    limits, life = assessment.limits, assessment.remaining_life_y
    unread = is_over("UnreadCount/MAX(LocationCount,1)", "UnmeasuredShare", limits.unmeasured_fraction)
    enough = f'IF(AND(BelowCount=0,OR(UnreadCount=LocationCount,UnassessedCount>0,{unread})),"no","yes")'
    yield _line(
        "Enough data for a life",
        formula(enough, "yes" if life is not None or assessment.not_limited else "no"),
        "EnoughData",
        "Enough locations are read, and each has a life; or one is at or below the required thickness.",
    )
    shortest = f'IF(EnoughData="no","{NONE}",IF(COUNT(Lives)=0,"{NOT_LIMITED}",MIN(Lives)))'
    stored = NOT_LIMITED if assessment.not_limited else life
    yield _line("Shortest life, unrounded", formula(shortest, stored, "0.0000"), "ShortestLife", "Years.")

    interval = constant(NONE, Cell.CALCULATED)
    ruled_out = assessment.by_thickness and assessment.next_inspection_years is None
    if assessment.disposition and limits.life_fraction and limits.interval_cap_y and not ruled_out:
        allowed = "ShortestLife*LifeFraction"
        if limits.short_life_cap_y:
            short = is_over("ShortLifeBelow", "ShortestLife", limits.short_life_below_y)
            allowed = f"IF({short},MIN(ShortestLife,ShortLifeCap),{allowed})"
        capped = f"IF(ISNUMBER(ShortestLife),MIN({allowed},IntervalCap),IntervalCap)"
        expression = f'IF(OR(BelowCount>0,EnoughData="no"),"{NONE}",{capped})'
        interval = formula(expression, assessment.next_inspection_years, "0.0000")
    yield _line(
        "Interval, unrounded", interval, "SurveyInterval", "Years: the share of the life, up to the cap."
    )


def _limits(limits: Limits) -> Sheet:
    stated: list[tuple[str, str, Rule[float] | None]] = [
        ("Rise taken as scatter, mm", "GrowthTolerance", limits.growth_tolerance_mm),
        ("Interval as a share of the life", "LifeFraction", limits.life_fraction),
        ("Interval cap, years", "IntervalCap", limits.interval_cap_y),
        ("Short-life threshold, years", "ShortLifeBelow", limits.short_life_below_y),
        ("Interval cap for a short life, years", "ShortLifeCap", limits.short_life_cap_y),
        ("Repair threshold, years", "RepairBelow", limits.repair_below_y),
        ("Monitoring threshold, years", "MonitorBelow", limits.monitor_below_y),
        ("Share of locations that may be unread", "UnmeasuredShare", limits.unmeasured_fraction),
    ]
    method = limits.governing_rate
    basis = (wording.clause(method.source), method.source.quote) if method else ("", "No rule is confirmed.")
    rows = [
        headings("Conversion", "Factor", "Meaning"),
        *(_line(unit, constant(mm), "", f"mm in one {unit}") for unit, mm in MM_PER_UNIT.items()),
        _line("year", constant(DAYS_PER_YEAR), "DaysPerYear", "days in one year"),
        Row(),
        headings("Limit", "Value", "Document and clause", "Exact wording"),
        _line(
            f"Governing rate ({', '.join(wording.METHODS.values())})",
            constant(wording.METHODS[limits.rate_method], Cell.INPUT),
            "RateMethod",
            *basis,
        ),
        *(
            _line(
                label, constant(rule.value, Cell.INPUT), name, wording.clause(rule.source), rule.source.quote
            )
            for label, name, rule in stated
            if rule
        ),
    ]
    return Sheet(name=_LIMITS, widths=[36, 11, 32, 80], rows=rows)


def _corrections(case: Case) -> Sheet:
    rows = [headings("Corrected item", "Old value", "New value", "Who", "When", "Why")]
    for each in case.corrections:
        texts = (wording.subject(each.key), each.old, each.new, each.by, each.at, each.why)
        rows.append(Row(cells=map(constant, texts)))
    if not case.corrections:
        rows.append(Row(cells=[constant("Nothing has been corrected.", Cell.NOTE, span=6)]))
    if case.review:
        titles = [constant(title, Cell.HEADING) for title in ("Open review item", "Used for now")]
        rows += [Row(), Row(cells=[*titles, constant("Question", Cell.HEADING, span=4)])]
        rows += [
            Row(
                cells=[
                    constant(wording.subject(item.key)),
                    constant(item.read),
                    constant(item.question, span=4),
                ]
            )
            for item in case.review
        ]
    return Sheet(name="Corrections", widths=[30, 20, 24, 18, 28, 44], rows=rows)
