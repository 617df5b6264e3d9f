"""Files as people save them."""

import io

import duckdb
import openpyxl
import pytest

from bundwall.table_loading import batch
from bundwall_services.workflow.data.query import Condition, Measure, Query, summary_measures

CLEAN = "date,line,weight [kg]\n2026-03-02,Süd,1204.5\n2026-03-25,Nord,3\n"
ROWS = [["2026-03-02", "Süd", 1204.5], ["2026-03-25", "Nord", 3]]


def rows_of(bench, content, **answers):
    table, outcome = bench.load(
        "t.csv", content if isinstance(content, bytes) else content.encode(), **answers
    )
    return bench.run(Query(tool="rows"), table).rows if outcome.rows else None, outcome


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["Weights"], [], ["date", "line", "weight [kg]"], *ROWS]:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-16"),
        "Weights;;\r\n\r\ndate;line;weight (kg)\r\n02.03.2026;Süd;1.204,5\r\n;;\r\n25.03.2026;Nord;3\r\n",
        'date,line,weight\n3/2/26, Süd ,"1,204.5 kg"\n3/25/26,Nord,3 kg\n',
        "date\tline\tweight_kg\n46083\tSüd\t1204.5\n46106\tNord\t3\n",
        "date,line,weight [kg]\n2 Mar 2026,Süd,1204.5\n25 Mar 2026,Nord,3\n",
        workbook(),
    ],
    ids=["utf-16", "German", "American", "serial", "named", "Excel"],
)
def test_a_file_gives_the_same_rows_however_it_was_saved(bench, content):
    rows, outcome = rows_of(bench, content)
    assert (rows, outcome.malformed, outcome.columns[2].unit) == (ROWS, 0, "kg")


def test_parquet_keeps_its_types(bench, tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN, encoding="utf-8")
    duckdb.execute(f"COPY (FROM '{tmp_path}/t.csv') TO '{tmp_path}/t.parquet'")
    assert rows_of(bench, (tmp_path / "t.parquet").read_bytes())[0] == ROWS


@pytest.mark.parametrize("large_bytes", [10, batch.LARGE_BYTES])
def test_each_malformed_row_is_named_by_its_line(bench, monkeypatch, large_bytes):
    monkeypatch.setattr(batch, "LARGE_BYTES", large_bytes)
    text = 'id,note,n\n1,"two\nlines",5\n\n2,short\n3,x,five\n4,x,6,7\n5,x,\n6,x,8\n7,x,9\nTotal,,28\n'
    rows, outcome = rows_of(bench, text)
    assert [line for line, _ in outcome.problems] == [5, 6, 7, 11]
    assert [row[2] for row in rows] == [5, None, 8, 9]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("line,product,shift,weight\nA,Lens,Day,4,25\nA,Lens,Night,4,5\nB,Prism,Day,4\n", [2, 3]),
        ("line,weight,note\nA,4.5,\nB,4,25,\nC,4.1,\n", [3]),
        ("line,weight,note\nA,4.5,ok,\nB,4.25,,\n", []),
    ],
)
def test_an_unquoted_decimal_comma_shifts_neither_the_header_nor_a_cell(bench, text, lines):
    outcome = rows_of(bench, text)[1]
    assert (outcome.columns[0].name, [line for line, _ in outcome.problems]) == ("line", lines)


@pytest.mark.parametrize(
    ("cells", "key", "answer", "first"),
    [
        (["03/04/2026", "05/04/2026"], "dates", "day-first", "2026-04-03"),
        (["03/04/2026", "05/04/2026"], "dates", "month-first", "2026-03-04"),
        (["2026-03-01T23:00:00Z", "2026-03-02T01:00:00Z"], "time_zone", "Asia/Taipei", "2026-03-02 07:00:00"),
        (["2026-03-01T23:00Z", "2026-03-02T01:00Z"], "time_zone", "Asia/Taipei", "2026-03-02 07:00:00"),
        (["2026-03-01 23:00:00 -0500", "2026-03-02 01:00 -0500"], "time_zone", "UTC", "2026-03-02 04:00:00"),
        (["2026-03-01 23:00 GMT", "2026-03-02 01:00 GMT"], "time_zone", "Europe/Rome", "2026-03-02 00:00:00"),
        (["1,234", "12"], "decimal", "comma", 1.234),
        (["1.234", "12"], "decimal", "comma", 1234),
        (
            ["2026-03-01T23:00:00+01:00", "2026-07-01T08:00:00+02:00"],
            "time_zone",
            "Asia/Taipei",
            "2026-03-02 06:00:00",
        ),
    ],
)
def test_what_can_be_read_two_ways_is_asked(bench, cells, key, answer, first):
    text = "x;y\n" + "".join(f"{cell};a\n" for cell in cells)
    rows, outcome = rows_of(bench, text)
    assert (rows, [question.key for question in outcome.questions]) == (None, [key])
    assert rows_of(bench, text, **{key: answer})[0][0][0] == first


@pytest.mark.parametrize(
    "content", [b"", b"a,b\n", b"1,2\n3,4\n", b"PAR1 broken", b"PK\x03\x04", b"a,A\nx,y\n"]
)
def test_what_is_no_table_is_refused(bench, content):
    assert rows_of(bench, content)[1].refusal


@pytest.mark.parametrize(
    ("usual", "late", "key"),
    [("980", "1,250", "decimal"), ("2026-03-28 10:00+01:00", "2026-03-30 00:30+02:00", "time_zone")],
)
def test_a_doubt_far_down_the_file_is_asked_about(bench, usual, late, key):
    outcome = rows_of(bench, "x;y\n" + f"{usual};a\n" * 3100 + f"{late};a\n")[1]
    assert [question.key for question in outcome.questions] == [key]


@pytest.mark.parametrize("total", ["Total,,5", ",合計,5"])
def test_a_large_file_does_not_count_its_total_either(bench, monkeypatch, total):
    monkeypatch.setattr(batch, "LARGE_BYTES", 1)
    outcome = rows_of(bench, f"line,lot,n\nA,X,2\nB,X,3\n{total}\n")[1]
    assert (outcome.rows, [line for line, _ in outcome.problems]) == (2, [4])


def test_an_offset_is_never_dropped(bench):
    rows, _ = rows_of(bench, "x;y\n2026-03-01T23:00:00+08:00;a\n2026-03-02 01:00:00;b\n")
    assert [row[0] for row in rows] == ["2026-03-01 23:00:00", "2026-03-02 01:00:00"]
    outcome = rows_of(bench, "x;y\n" + "2026-03-01 10:00:00;a\n" * 3100 + "2026-03-01T10:00:00+08:00;a\n")[1]
    assert [line for line, _ in outcome.problems] == [3102]


def test_single_precision_keeps_the_figure_that_was_written(bench, tmp_path):
    duckdb.connect().execute(f"COPY (SELECT 0.1::FLOAT AS gap) TO '{tmp_path}/t.parquet'")
    assert rows_of(bench, (tmp_path / "t.parquet").read_bytes())[0] == [[0.1]]


def test_daily_summaries_give_what_the_rows_give(bench, monkeypatch):
    lines = [
        f"2026-03-0{1 + n % 3} 10:{n % 60:02},L{n % 2},{'NG' if n % 7 == 0 else 'OK'}\n" for n in range(600)
    ]
    content = ("time,line,result\n" + "".join(lines)).encode()
    plain = bench.load("t.csv", content)[0]
    monkeypatch.setattr(batch, "LARGE_ROWS", 500)
    summed = bench.load("t.csv", content)[0]
    where = [Condition(column="line", test="in", values=["L0"])]
    query = Query(
        measures=[*summary_measures(plain), Measure(kind="rows")], where=where, grain="day", time="time"
    )
    quick = bench.run(query, summed)
    assert "t_by_day" in quick.sql
    assert quick.rows == bench.run(query, plain).rows
    assert quick.rows[0][:4] == ["2026-03-01", 100, 85, 15]
