"""Everyday wordings give the query of a plain one, whose figures test_questions.py checks."""

import pytest

from bundwall_services.workflow.data.asking.question import understand
from bundwall_services.workflow.data.query import Unclear
from tests.data.conftest import NOW
from tests.data.test_questions import one_table, rows

SAME = """
What is the pass rate across all three lines for the third quarter = yield in Q3
Which of the three shifts has the highest reject rate? = which shift has the highest reject rate
三條線的良率 = yield by line
良率最差的兩條線 = 2 lines with the worst yield
第三條線的良率 = yield on line #3
二號線這個月的良率 = yield on line 2 this month
夜班的良率是百分之幾 = night shift yield
每條線各生產了幾批 = how many lots by line
Rejects on Sept. 15 = rejects on 2026-09-15
yield in the last two weeks of August = yield from 18 Aug to 31 Aug
九月最後一週的良率 = yield from 24 Sep to 30 Sep
yield for the week of 16 September = yield in week 38
Did yield improve from August to September? = yield in August vs September
How has the yield changed month over month? = monthly yield
mean cycle time for Prism lots on line 3 = mean cycle time of prisms on line 3
How many prism lots did we run? = how many lots of prisms
How many defects did we record in July? = how many defects in July
Were there any cracks yesterday? = how many cracks yesterday
What's causing most of the rejects? = top defect
How many bad parts did the day shift produce? = rejects on day shift
most rejects in a single lot = which lot had the most rejects
Which shift is slowest on cycle time? = which shift has the highest average cycle time
Do lenses get more scratches than prisms? = scratches on lenses vs prisms
How many hours did we lose to downtime? = total downtime
Which lot had the lowest yield across all lines? = which lot had the lowest yield
top line 2 defects = top defects on line 2
How many units a day do we inspect? = throughput
異物佔二號線缺陷的比例 = what share of line 2's defects are particles
Line 1八月的良率 = yield on line 1 in August
Line 1二月的良率 = yield on line 1 in February
AOI-2八月停機幾次 = how many times was AOI-2 down in August
9月17日以後的良率 = yield since 17 Sep
9月17日之後的良率 = yield after 17 Sep
稜鏡的刮傷數量，依產線分 = 稜鏡各產線的刮傷數量
產品有幾種 = how many different products
Which product is giving us the most cracks? = which product has the most cracks
"""


@pytest.mark.parametrize("pair", SAME.strip().splitlines())
def test_a_wording_is_read_as_the_plain_one(line, pair):
    everyday, plain = pair.split(" = ")
    assert understand(everyday, line, NOW) == understand(plain, line, NOW)


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("How many lots had both scratches and cracks?", "had both"),
        ("hours of AOI-1 in maintenance vs down", "add those states"),
        ("Which machine needed the most maintenance?", "most times"),
        ("Which line has the greatest share of scratches?", "share of what"),
        ("Which of the two shifts has the best yield?", "Name them"),
        ("rejects yesterday 45", "“45”"),
        ("不良數超過2千筆", "“1000”"),
        ("有幾種不良", "defect types"),
        ("how many different rejects on line 2", "defect types"),
    ],
)
def test_two_readings_are_asked_about(line, question, named):
    with pytest.raises(Unclear, match=named):
        understand(question, line, NOW)


def test_another_plant_has_its_own_columns(bench):
    heading = "Operator,Part No,Good Qty,Scrap Qty,Downtime (min),Melt Temp,Alarm\n"
    log = one_table(bench, heading + "Chen,A1,90,10,5,200,\nChen,B2,80,20,7,210,\nLin,A1,99,1,30,190,Jam\n")
    assert rows(bench, log, "How many good parts did Chen make?") == [[170]]
    assert rows(bench, log, "Who had the most downtime?") == [["Lin", 30]]
    assert rows(bench, log, "melt temp by operator") == [["Chen", 205, 200, 210], ["Lin", 190, 190, 190]]
    assert rows(bench, log, "most common alarm") == [["Jam", 1]]
    with pytest.raises(Unclear, match="different Part No"):
        understand("How many parts did Chen make?", log, NOW)


def test_a_share_of_lots_is_not_weighted_by_their_size(bench):
    lots = "".join(f"B{n:02},{'Lens,10' if n < 15 else 'Prism,170'},1\n" for n in range(20))
    log = one_table(bench, "lot,product,inspected,failed\n" + lots)
    assert rows(bench, log, "What percent of lots were prisms?") == [[25]]
    assert rows(bench, log, "What share of the records are prisms?") == [[25]]
    assert rows(bench, log, "What percent of units were prisms?") == [[85]]
