import json
from datetime import date
from random import Random

import pypdfium2
import pytest

from bench.reports import EXTRA_KINDS, KINDS, generate
from bench.reports.arithmetic import assess
from bench.reports.compose import compose
from bench.reports.kinds import draw_plan
from bench.reports.sheet import dated, figure
from bench.reports.survey import invent_survey
from bench.reports.wording import Wording


def truth_of(path):
    return json.loads(path.with_suffix(".json").read_text())


def test_twelve_reports_hold_one_of_each_kind(tmp_path):
    assert [truth_of(path)["kind"] for path in generate("tune", 12, 5, tmp_path)] == list(KINDS)


def test_extra_kinds_demand_a_question_or_a_refusal(tmp_path):
    for path in generate("tune", len(EXTRA_KINDS), 5, tmp_path, EXTRA_KINDS):
        assert truth_of(path).keys() & {"must_ask", "must_refuse"}


def test_a_seed_gives_the_same_files(tmp_path):
    first, second = (generate("tune", 2, 7, tmp_path / n, ["long_table", "csv_decimal_comma"]) for n in "ab")
    assert [path.read_bytes() for path in first] == [path.read_bytes() for path in second]


def test_a_long_table_prints_every_point(tmp_path):
    (path,) = generate("tune", 1, 3, tmp_path, ["long_table"])
    text = " ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path))
    assert all(point["id"] in text for point in truth_of(path)["points"])


@pytest.mark.parametrize("split", ["tune", "held_out"])
@pytest.mark.parametrize("kind", KINDS)
def test_everything_in_the_truth_is_on_the_sheet(split, kind):
    for seed in range(60):
        rng = Random(seed)
        plan = draw_plan(kind, rng)
        survey = invent_survey(plan, rng)
        sheet, truth = compose(survey, plan, Wording(split, rng), rng), assess(survey)
        cells = [cell for row in sheet.table.rows() for cell in row] + [cell for _, cell in sheet.fields]
        lines = [sheet.title, *sheet.introduction, *sheet.footnotes, *sheet.table.heading_rows()[-1]]
        text = " ".join(lines + [cell.text for cell in cells])
        printed = [truth["equipment_tag"], dated(survey.day, plan).text]
        for name, value in (item for point in truth["points"] for item in point.items() if item[1]):
            if name.endswith("_mm"):
                printed.append(figure(value / survey.mm_per_unit, plan).text)
            elif name.endswith("_date"):
                printed.append(dated(date.fromisoformat(value), plan).text)
        assert [item for item in printed if item not in text] == []
        assert ("below_minimum" in truth["flags"]) == (kind == "below_minimum")
        assert ("thickness_growth" in truth["flags"]) == (kind == "irregular_readings")
