"""Questions and fixed tools, against figures that are worked out another way."""

import io
from contextlib import suppress
from datetime import datetime

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.sample import optical_line
from bundwall.v1.data_answer_pb2 import DataAnswer
from bundwall_services.workflow.data.asking.question import understand
from bundwall_services.workflow.data.asking.vocabulary import Vocabulary
from bundwall_services.workflow.data.change import look_into
from bundwall_services.workflow.data.findings import set_rows
from bundwall_services.workflow.data.query import Unclear
from tests.data.conftest import NOW

LOTS = pd.read_csv(io.BytesIO(optical_line.tables(NOW.date())["production.csv"]))
PHRASES = """
yield by line 2 3 lot shift not night and or top most lowest average total cycle_time failed above 95 %
defects scratch how many rows which day weekly in August since yesterday down machine status trend
pareto share of list control limits between to summary 良率 每 二號線 的 最高 上週 '; B0412
"""


def rows(bench, vocabularies, question):
    table, query = understand(question, vocabularies, NOW)
    return bench.run(query, table).rows


def one_table(bench, text, **answers):
    return [Vocabulary(bench.load("log.csv", text.encode(), **answers)[0])]


@pytest.mark.parametrize(
    ("question", "kept"),
    [
        ("What was line 2's yield last week?", "line == 'Line 2' and '2026-09-21' <= time < '2026-09-28'"),
        ("二號線上週的良率是多少？", "line == 'Line 2' and '2026-09-21' <= time < '2026-09-28'"),
        ("yield before August, except the night shift", "time < '2026-08-01' and shift != 'Night'"),
        ("yield for all but line 2", "line != 'Line 2'"),
        ("八月之前不含夜班的良率", "time < '2026-08-01' and shift != 'Night'"),
        ("yield of lenses from 1 Aug to 15 Aug", "product == 'Lens' and '2026-08-01' <= time < '2026-08-16'"),
    ],
)
def test_a_yield_is_pooled_over_the_rows_that_the_question_names(bench, line, question, kept):
    lots = LOTS.query(kept)
    assert rows(bench, line, question) == [[pytest.approx(100 * lots.passed.sum() / lots.inspected.sum())]]


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("average humidity", "humidity"),
        ("How many cycle time failures?", "Which|measurement"),
        ("downtime trend", "two kinds"),
        ("How many days had a yield below 95%?", "count days"),
        ("average rejects per lot", "single rows"),
        ("yield on line 7", "no value “7”"),
        ("下雨天的不良率", "下雨"),
        ("yield on 03/08/2026", "day first"),
        ("lots with a cycle time above 3 hours", "is in s"),
        ("yield in July and September", "one period"),
        ("What percentage of rejects are on line 2?", "share of the total"),
    ],
)
def test_a_word_that_cannot_be_used_is_asked_about(line, question, named):
    with pytest.raises(Unclear, match=named):
        understand(question, line, NOW)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(words=st.lists(st.sampled_from(PHRASES.split()), min_size=1, max_size=5))
def test_any_words_are_asked_about_or_run(bench, line, words):
    with suppress(Unclear):
        table, query = understand(" ".join(words), line, NOW)
        answer = DataAnswer()
        set_rows(answer, query, table, bench.run(query, table))
        assert all(len(row.values) == len(answer.columns) for row in answer.rows)


def test_the_fewest_may_be_none_and_a_value_stays_a_value(bench):
    log = one_table(bench, "line,defect\nA1,O'Ring\nA2,O'Ring\nA2,Dent\nA3,Dent\n")
    assert rows(bench, log, "Which line has the fewest dents?") == [["A1", 0]]
    assert rows(bench, log, "How many O'Ring defects?") == [[2]]


def test_a_blank_is_not_a_zero(bench):
    log = one_table(bench, "批號,檢驗數,良品數\nX,100,90\nY,100,\n")
    assert rows(bench, log, "yield") == [[90]]


def test_status_counts_only_recorded_time_and_each_hour_once(bench):
    spans = [(0, 4, "Running"), (2, 5, "Running"), (8, 10, "Down"), (9, 12, "Idle")]
    lines = [f"M1,2026-03-29 {a:02}:00,2026-03-29 {b:02}:00,{state}\n" for a, b, state in spans]
    log = one_table(bench, "machine,start,end,state\n" + "".join(lines), time_zone="Europe/London")
    hours = {row[1]: row[2] for row in rows(bench, log, "machine status on 2026-03-29")}
    # The clocks went forward at one, so the day had 23 hours.
    assert hours == {"Running": 4, "Down": 1, "conflicting": 1, "Idle": 2, "unknown": 15}


def test_control_limits_come_from_the_moving_range(bench):
    log = one_table(
        bench, "date,size\n" + "".join(f"2026-03-0{n + 1},{v}\n" for n, v in enumerate([10, 12, 11, 13]))
    )
    assert rows(bench, log, "control limits of size")[0][2:] == pytest.approx(
        [11.5, 11.5 - 2.66 * 5 / 3, 11.5 + 2.66 * 5 / 3, 0]
    )


@pytest.mark.parametrize(
    ("number", "grown", "said"), [(2, ["Low contrast"], "does not show a cause"), (1, [], "no clear change")]
)
def test_a_drop_is_dated_and_never_taken_for_granted(bench, line, number, grown, said):
    table, query = understand(f"Why did yield drop on line {number}?", line, NOW)
    answer = DataAnswer()
    assert look_into(answer, query, table, [each.table for each in line], bench.run)[0] == grown
    assert said in answer.interpreted[0]
    assert not grown or f"from {datetime(2026, 9, 17):%Y-%m-%d}" in answer.calculated[0]
