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
from bundwall_services.workflow.data.asking.accounting import unaccounted
from bundwall_services.workflow.data.asking.periods import cut_periods
from bundwall_services.workflow.data.asking.question import understand
from bundwall_services.workflow.data.asking.vocabulary import Vocabulary
from bundwall_services.workflow.data.asking.words import normalised, tokens
from bundwall_services.workflow.data.change import look_into
from bundwall_services.workflow.data.findings import set_rows
from bundwall_services.workflow.data.query import Unclear
from bundwall_services.workflow.data.report import deliverable
from tests.data.conftest import NOW

LOTS = pd.read_csv(io.BytesIO(optical_line.tables(NOW.date())["production.csv"]))
PHRASES = """
yield by line 2 3 lot shift not night and or top most lowest average total cycle_time failed above 95 %
defects scratch how many rows which day weekly in August since yesterday down machine status trend
vs difference days second worst weekends 以外 all sorted only September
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
        ("前天的良率", "'2026-09-29' <= time < '2026-09-30'"),
        ("二號線前天的良率", "line == 'Line 2' and '2026-09-29' <= time < '2026-09-30'"),
        ("前三天的良率", "'2026-09-28' <= time < '2026-10-01'"),
        ("上上週的良率", "'2026-09-14' <= time < '2026-09-21'"),
        ("9月1日到15日的良率", "'2026-09-01' <= time < '2026-09-16'"),
        ("9月1到15日的良率", "'2026-09-01' <= time < '2026-09-16'"),
        ("first pass yield from 1 to 15 August", "'2026-08-01' <= time < '2026-08-16'"),
        ("yield from 2026-09-01 06:00 to 2026-09-02 06:00", "'2026-09-01 06' <= time < '2026-09-02 06'"),
        ("夜班之外的良率", "shift != 'Night'"),
        ("yield excluding August", "time < '2026-08-01' or time >= '2026-09-01'"),
        ("overall yield across all shifts", "passed >= 0"),
        ("yield Aug 1-15", "'2026-08-01' <= time < '2026-08-16'"),
        ("yield in week 37", "'2026-09-07' <= time < '2026-09-14'"),
        ("yield last Monday", "'2026-09-28' <= time < '2026-09-29'"),
        ("yield last weekend", "'2026-09-26' <= time < '2026-09-28'"),
        ("上週一的良率", "'2026-09-21' <= time < '2026-09-22'"),
        ("今年九月中旬的良率", "'2026-09-11' <= time < '2026-09-21'"),
        ("到9月10日為止的良率", "time < '2026-09-11'"),
        ("total yield of lines 1 and 3", "line != 'Line 2'"),
        ("yield L2 yesterday", "line == 'Line 2' and '2026-09-30' <= time < '2026-10-01'"),
        ("yield of lots B0700 to B0710", "'B0700' <= lot <= 'B0710'"),
        ("yield between Sep 10 and 20", "'2026-09-10' <= time < '2026-09-21'"),
        ("9/10-9/20 良率", "'2026-09-10' <= time < '2026-09-21'"),
        ("民國115年8月的良率", "'2026-08-01' <= time < '2026-09-01'"),
        ("yield on Mondays", "time.astype('datetime64[s]').dt.day_of_week == 0"),
        ("yield for everything except filters", "product != 'Filter'"),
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
        ("average rejects per shift", "single rows"),
        ("yield on line 2 vs overall", "“vs” join"),
        ("What is the yield on line 2? And overall?", "“and” join"),
        ("line 2 vs night shift yield", "“vs” join"),
        ("yield on line 1 and night shift rejects", "Which condition"),
        ("yield excluding line 2 night shift", "reach"),
        ("what percentage of lots had cracks", "For each lot"),
        ("lots with only scratches", "“only”"),
        ("percentage of defects by month", "“percentage”"),
        ("每日累計產量", "“cumulative”"),
        ("top 10% of defects", "“10”"),
        ("top 3 lines", "By which figure"),
        ("which line has the longest cycle time", "average cycle_time"),
        ("how many records have rejects", "“how many”"),
        ("yield on 9/1", "day first"),
        ("What was the longest downtime on AOI-3?", "one interval"),
        ("How many lots had no cracks?", "never had Crack"),
        ("沒有刮傷的批號", "never had Scratch"),
        ("How many lots failed on line 2?", "Give a limit"),
        ("rejects in 2 lots", "“2”"),
        ("週末跟平日的良率", "side by side"),
        ("average yield of the worst 5 lots", "together"),
        ("良率最差的五批的平均良率", "together"),
        ("yield on line 7", "no value “7”"),
        ("下雨天的不良率", "下雨"),
        ("yield on 03/08/2026", "day first"),
        ("lots with a cycle time above 3 hours", "is in s"),
        ("yield in Q3 and September", "overlap"),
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


def test_groups_are_those_that_were_asked_for(bench, line):
    both = LOTS.query("line != 'Line 2'")
    by_shift = both.groupby("shift").failed.sum().to_dict()
    assert dict(rows(bench, line, "rejects on lines 1 and 3 by shift")) == by_shift
    assert len(rows(bench, line, "compare rejects on lines 1 and 3 by shift")) == 6
    assert [row[0] for row in rows(bench, line, "top 2 machines by downtime")] == ["AOI-3", "AOI-1"]
    assert len(rows(bench, line, "which defects other than scratches")) == 4
    assert len(rows(bench, line, "良率最高的前三天")) == 3
    assert rows(bench, line, "二號線的批號有幾個") == [[len(LOTS) - len(both)]]
    daily = LOTS.groupby(LOTS.time.str[:10]).inspected.sum().mean()
    assert rows(bench, line, "Average number of units inspected per day") == [[pytest.approx(daily)]]


def test_groups_are_counted_averaged_and_ranked_in_a_second_step(bench, line):
    days = LOTS.groupby(LOTS.time.str[:10]).failed.sum()
    assert rows(bench, line, "how many days had more than 120 rejects") == [[(days > 120).sum()]]
    assert rows(bench, line, "平均每天的不良數") == [[pytest.approx(days.mean())]]
    assert rows(bench, line, "second worst day for rejects")[0][1] == sorted(set(days))[-2]
    assert [row[1] for row in rows(bench, line, "各線最常見的缺陷")] == ["Scratch", "Low contrast", "Scratch"]
    log = one_table(bench, "date,defect\n2026-03-01,Dent\n2026-03-01,Dent\n2026-03-02,Chip\n")
    assert rows(bench, log, "average number of dents per day") == [[1]]


def test_two_periods_stand_side_by_side_with_their_difference(bench, line):
    table, query = understand("compare rejects between August and September", line, NOW)
    answer, months = DataAnswer(), LOTS.groupby(LOTS.time.str[5:7]).failed.sum()
    set_rows(answer, query, table, bench.run(query, table))
    assert [row.values[1].number for row in answer.rows] == [months["08"], months["09"]]
    assert f"is {months['09'] - months['08']:,} below" in answer.calculated[0]


def test_a_reader_that_drops_any_part_is_caught(line):
    question = "top 2 shifts by reject rate in August, except line 2, with cycle time above 4"
    table, query = understand(question, line, NOW)
    items = line[0].read(tokens(cut_periods(normalised(question))[0]))
    assert not unaccounted(items, query, table)
    unnegated = [each.model_copy(update={"negated": False}) for each in query.where]
    faults = [{"where": query.where[:1]}, {"where": query.where[1:]}, {"where": unnegated}, {"by": []}]
    for fault in [*faults, {"limit": 1}, {"order": ""}, {"start": None, "end": None}, {"measures": []}]:
        assert unaccounted(items, query.model_copy(update=fault), table), fault


def test_a_value_is_not_lost_among_everyday_words_or_synonyms(bench):
    log = one_table(bench, "pump,mode,fate,flow\nP1,On,Scrap,30\nP1,Off,Reject,35\nP2,On,Kept,3040\n")
    assert rows(bench, log, "how many rows on P1 with mode on") == [[1]]
    assert rows(bench, log, "how many rows with flow 30-40") == [[2]]
    for question in ("how many rows with flow above 30 and below 40", "流量31以上40以下有幾筆"):
        assert rows(bench, log, question) == [[1]]
    for question in ("how many rows are on", "how many scrap"):
        with pytest.raises(Unclear, match="Is “"):
            understand(question, log, NOW)


def test_a_figure_that_counts_lots_is_no_limit_on_the_rejects(bench, line):
    assert {row[1] for row in rows(bench, line, "most rejects in one lot")} == {LOTS.failed.max()}


def test_a_defect_rate_is_not_asked_of_the_table_of_defects(bench, line):
    assert rows(bench, line, "defect rate") == [
        [pytest.approx(100 * LOTS.failed.sum() / LOTS.inspected.sum())]
    ]


def test_a_ranking_by_a_measurement_and_a_share_with_two_readings(bench):
    log = one_table(bench, "type,wear,torque,failed\nL,9,10,1\nL,5,30,0\nM,2,50,0\n")
    assert rows(bench, log, "top 1 by wear") == [["L", 9, 10, 1]]
    assert rows(bench, log, "mean torque of failed vs non-failed") == [[0, 40], [1, 10]]
    for question in ("average torque of top 2 by wear", "L型的故障佔比"):
        with pytest.raises(Unclear):
            understand(question, log, NOW)


def test_the_rate_of_a_defect_is_of_all_units(bench):
    log = one_table(bench, "result,defect\nOK,\nOK,\nNG,Dent\nNG,Chip\n")
    assert rows(bench, log, "dent reject rate") == [[25]]


def test_an_interval_counts_on_each_day_that_it_lasts_into(bench):
    spans = "M1,2026-09-29 22:00,2026-10-01 12:00,Down\nM2,2026-09-29 20:00,2026-09-30 00:00,Down\n"
    log = one_table(bench, "machine,start,end,state\n" + spans)
    assert rows(bench, log, "How many machines were down yesterday?") == [[1]]
    assert rows(bench, log, "Which machines are down now?") == [["M1", 1]]
    assert rows(bench, log, "How many times did M1 go down yesterday?") == [[0]]


def test_hours_are_not_a_count(bench):
    log = one_table(bench, "machine,start,end,state\nM1,2026-09-29 02:00,2026-09-29 07:00,Maintenance\n")
    assert rows(bench, log, "各機台的保養時數") == rows(bench, log, "各機台的保養時間") == [["M1", 5, 0]]


def test_rows_that_were_cut_off_get_no_total_and_no_shares_of_it(bench):
    log = one_table(bench, "lot,defect\n" + "".join(f"L{n},Dent\n" for n in range(2500)))
    table, query = understand("pareto by lot", log, NOW)
    answer = DataAnswer(query=query.model_dump_json(exclude_defaults=True))
    set_rows(answer, query, table, bench.run(query, table))
    written = deliverable(answer, "xlsx").sections[-1].tables[0]
    assert (written.totals, written.rows[0][2]) == ([], 0.04)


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
    answer.query = "{}"
    sections = {each.heading: each for each in deliverable(answer, "docx").sections}
    assert {claim.kind for claim in sections["Interpreted"].claims} == {"interpreted"}
    assert not grown or f"from {datetime(2026, 9, 17):%Y-%m-%d}" in answer.calculated[0]
