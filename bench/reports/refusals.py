"""Documents that look like a thickness report from afar, and that the product must refuse."""

from datetime import date, timedelta
from random import Random

from bench.reports.compose import signatures
from bench.reports.sheet import Cell, Column, Sheet, Table
from bench.reports.wording import Wording


def _numbers(heading: str, values: list[float]) -> Column:
    return Column(heading, [Cell(f"{value:.1f}", round(value, 1)) for value in values])


def _day(rng: Random, years_ago: int) -> Cell:
    day = date(2026 - years_ago, 1, 1) + timedelta(days=rng.randrange(320))
    return Cell(day.strftime("%d-%b-%Y"), day)


def _tank_report(words: Wording, rng: Random) -> Sheet:
    nominal = [16.0, 14.0, 12.0, 10.0, 8.0, 8.0]
    previous = [wall - rng.uniform(0.4, 0.9) for wall in nominal]
    columns = [
        Column(words("id"), [Cell(f"S{number}") for number in range(1, 7)], prose=True),
        Column(words("description"), [Cell(f"Shell course {n}") for n in range(1, 7)], prose=True),
        _numbers(words("nominal"), nominal),
        _numbers(words("previous"), previous),
        _numbers(words("current"), [wall - rng.uniform(0.1, 0.5) for wall in previous]),
        _numbers(words("required"), [wall * 0.7 for wall in nominal]),
    ]
    fields = [
        (words("tank_tag"), Cell(f"{rng.choice(['TK', 'T'])}-{rng.randint(101, 899)}")),
        (words("service"), Cell(rng.choice(["Diesel", "Crude oil", "Slops"]))),
        (words("current_date"), _day(rng, 0)),
        (words("previous_date"), _day(rng, 5)),
        (words("in_service_date"), _day(rng, 21)),
    ]
    return _sheet(
        words("tank_title"), fields, Table(words("caption_with_unit", unit="mm"), columns), words, rng
    )


def _other_document(words: Wording, rng: Random) -> Sheet:
    title, name, *headings = words("other_document").split(";")
    columns = [Column(name, [Cell(str(number)) for number in range(1, 9)], prose=True)]
    columns += [_numbers(heading, [rng.uniform(3, 14) for _ in range(8)]) for heading in headings]
    fields = [
        (words("client"), Cell("Tamarind Bay Refinery")),
        (words("report_number"), Cell(f"M-{rng.randint(1000, 9999)}")),
        (words("issue_date"), _day(rng, 0)),
    ]
    return _sheet(title, fields, Table("", columns), words, rng)


def _sheet(title: str, fields: list[tuple[str, Cell]], table: Table, words: Wording, rng: Random) -> Sheet:
    remarks = [words("closing_sentence")]
    return Sheet(
        words("company"), title, fields, table, words("remarks_heading"), remarks, signatures(words, rng)
    )


REFUSALS = {"tank_report": _tank_report, "not_a_thickness_report": _other_document}
