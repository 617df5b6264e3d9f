"""Words a survey as a sheet: title, field block, footnotes and remarks around the readings table."""

from datetime import timedelta
from random import Random

from bench.reports.plan import Plan
from bench.reports.readings_table import ReadingsTable
from bench.reports.sheet import Cell, Sheet, dated, length
from bench.reports.survey import Survey
from bench.reports.wording import Wording

CLASS_STYLES = ["{}", "{}", "{}", "Class {}", "Class {}", "CLASS {}", "Class-{}"]


def compose(survey: Survey, plan: Plan, words: Wording, rng: Random) -> Sheet:
    family = "vessel" if plan.vessel else "piping"
    sign = rng.choice(["*", " *", " (a)", ""]) if plan.replacement_in_footnote else ""
    facts = _facts(survey, plan, family, rng)
    title, introduction = words(f"{family}_title"), []
    placing = rng.choice(["fields"] * 7 + ["title", "sentence"])
    if placing == "title":
        title += f" - {facts.pop(f'{family}_tag').text}"
    elif placing == "sentence" and plan.medium != "csv":
        introduction = _as_sentences(facts, survey, words)
    if plan.injection_point:
        introduction.append(words("injection_sentence"))
    fields = [(words(role), cell) for role, cell in (facts | _distractors(survey, plan, rng)).items()]
    first, others = fields[:1], fields[1:]
    return Sheet(
        company=words("company"),
        title=title,
        fields=first + rng.sample(others, len(others)),
        table=ReadingsTable(survey, plan, words, rng, sign).build(),
        remarks_heading=words("remarks_heading"),
        remarks=_remarks(survey, plan, words, rng),
        signatures=signatures(words, rng),
        introduction=introduction,
        footnotes=_footnotes(survey, plan, words, sign),
        sketch_labels=[p.id for p in survey.points] if plan.point_count < 14 and rng.random() < 0.5 else [],
        stamp=words("stamp"),
    )


def signatures(words: Wording, rng: Random) -> list[str]:
    return [
        f"{words(role)}: {'.'.join(rng.sample('ABDEGHJKMNPRST', 2))}." for role in ("examiner", "reviewer")
    ]


def _facts(survey: Survey, plan: Plan, family: str, rng: Random) -> dict[str, Cell]:
    """What the assessment needs and the table does not say, by the role of its label."""
    point = survey.points[0]
    facts = {f"{family}_tag": Cell(survey.tag), "service": Cell(survey.service)}
    if survey.piping_class:
        facts["class"] = Cell(rng.choice(CLASS_STYLES).format(survey.piping_class))
    if plan.dating in ("fields", "previous_column") or rng.random() < 0.7:
        facts["current_date"] = dated(survey.day, plan)
    if point.previous and plan.dating == "fields":
        facts["previous_date"] = dated(point.previous.day, plan)
    if point.baseline and plan.dating in ("fields", "previous_column"):
        facts["baseline_date"] = dated(point.baseline.day, plan)
    if point.nominal and (not point.baseline or rng.random() < 0.5):
        facts["in_service_date"] = dated(point.nominal.day, plan)
    if point.required and plan.required == "field":
        facts["required_field"] = Cell(length(point.required, plan))
    if plan.unit_place == "field":
        facts["unit_field"] = Cell(_unit_in_words(plan))
    if plan.date_order_stated:
        facts["date_order"] = Cell(rng.choice(["mm/dd/yyyy", "Month/Day/Year", "MM/DD/YYYY (US)"]))
    return facts


def _unit_in_words(plan: Plan) -> str:
    return "inches" if plan.unit == "in" else plan.unit


def _as_sentences(facts: dict[str, Cell], survey: Survey, words: Wording) -> list[str]:
    """Move the tag, class and dates out of the field block and into a paragraph."""
    family = "vessel" if survey.vessel else "piping"
    sentences = [words(f"{family}_sentence", tag=facts.pop(f"{family}_tag").text)]
    if facts.pop("class", None):
        sentences.append(words("class_sentence", number=survey.piping_class))
    for role in ("current_date", "previous_date", "in_service_date"):
        if role in facts:
            sentences.append(words(f"{role}_sentence", date=facts.pop(role).text))
    return [" ".join(sentences)]


def _distractors(survey: Survey, plan: Plan, rng: Random) -> dict[str, Cell]:
    def days_later(least: int, most: int) -> Cell:
        return dated(survey.day + timedelta(days=rng.randint(least, most)), plan)

    metric = plan.unit == "mm"
    flange = {"flange": Cell(rng.choice(["Class 150", "Class 300", "300#", "CL 600 RF"]))}
    allowance = {"allowance": Cell(length(3.0, plan) if metric else "0.125 in")}
    pool = {
        "issue_date": days_later(1, 12),
        "calibration_date": days_later(-200, -5),
        "next_due": days_later(700, 1900),
        "pressure": Cell(f"{rng.randint(8, 45)} bar" if metric else f"{rng.randint(12, 60) * 10} psig"),
        "temperature": Cell(f"{rng.randint(30, 64)} °C" if metric else f"{rng.randint(80, 145)} °F"),
        "material": Cell(
            "SA-516-70" if plan.vessel else rng.choice(["A106-B", "API 5L Gr B", "Carbon steel"])
        ),
        "instrument": Cell(f"Digital gauge, s/n {rng.randint(10000, 99999)}"),
        "client": Cell("Tamarind Bay Refinery"),
        **flange,
        **allowance,
    }
    number = rng.choice(["TR/{}/{}", "NDT-{}-{}", "R{}.{}"]).format(survey.day.year, rng.randint(100, 999))
    chosen = {"report_number": Cell(number), **dict(rng.sample(list(pool.items()), rng.randint(1, 5)))}
    # What is absent on purpose gets its usual look-alike.
    return chosen | (flange if plan.must_ask == "piping_class" else {}) | ({} if plan.required else allowance)


def _footnotes(survey: Survey, plan: Plan, words: Wording, sign: str) -> list[str]:
    notes = [words("unit_note", unit=_unit_in_words(plan))] if plan.unit_place == "note" else []
    by_size = {point.size: length(point.required, plan) for point in survey.points if point.required}
    if plan.required == "footnote":
        notes.append(words("required_note", wall=next(iter(by_size.values()))))
    if plan.required == "by_size":
        walls = "; ".join(words("size_and_wall", size=size, wall=wall) for size, wall in by_size.items())
        notes.append(words("required_by_size_note", walls=walls))
    for point in survey.points:
        if point.replacement and plan.replacement_in_footnote:
            day, wall = dated(point.replacement.day, plan).text, length(point.replacement.thickness, plan)
            notes.append(f"{sign} {words('replaced_note', point=point.id, date=day, wall=wall)}".strip())
    return notes


def _remarks(survey: Survey, plan: Plan, words: Wording, rng: Random) -> list[str]:
    damaged = plan.must_ask == "damage"
    wanted = {
        "neutral_sentence": True,
        "negated_sentence": rng.random() < 0.5 and not damaged,
        "claim_sentence": plan.claims_satisfactory,
        "no_initial_sentence": plan.initial is None and rng.random() < 0.6,
        "no_required_sentence": plan.required is None and rng.random() < 0.6,
        "instruction_sentence": plan.instruction,
        "damage_sentence": damaged,
    }
    remarks = [words(role, point=survey.points[survey.marked].id) for role, said in wanted.items() if said]
    return rng.sample(remarks, len(remarks))
