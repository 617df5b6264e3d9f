"""From files as people write them to steps, in-process."""

import io

import docx
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate

from bundwall.pages import letters
from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.intake_pb2 import Cell, Page
from bundwall_services.intake.blocks import add_line, add_table
from bundwall_services.intake.reading import read_document
from bundwall_services.workflow.guide.reading import read_routines
from bundwall_services.workflow.guide.reading.steps import DOUBTFUL
from bundwall_services.workflow.guide.reading.timers import read_timer
from tests.guide.reading import routines, steps_of, texts, ways

ORDERS = ["Stop the pump", "Close valve V-1.", "The panel operator confirms zero flow.", "Drain the casing."]
FRONT = "# Pump isolation\n\n## Purpose\n\nFor taking a pump out of service.\n\n"


def _word(lines, style=None):
    document, file = docx.Document(), io.BytesIO()
    document.add_heading("Pump isolation", 0)
    document.add_heading("Procedure", 1)
    for line in lines:
        document.add_paragraph(line, style)
    document.save(file)
    return file.getvalue()


def _pdf(lines):
    file, plain = io.BytesIO(), ParagraphStyle("plain", fontSize=11, leading=14)
    SimpleDocTemplate(file).build([Paragraph(line, plain) if line else PageBreak() for line in lines])
    return file.getvalue()


def _workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([None, *row])
    book.save(file)
    return file.getvalue()


def _table(rows):
    return "## Procedure\n\n" + "\n".join(f"|{row}|" for row in [rows[0], "---|---", *rows[1:]])


def _numbered(form, orders=ORDERS):
    return [form.format(n=n, a="abcdefgh"[n - 1], text=text) for n, text in enumerate(orders, 1)]


@pytest.mark.parametrize(
    "form",
    [
        *("{n}. {text}", "1. {text}", "{n}) {text}", "({n}) {text}", "Step {n}: {text}", "STEP {n} - {text}"),
        *("**Step {n}.** {text}", "### Step {n}: {text}", "4.{n} {text}", "{a}) {text}", "- {text}"),
        *("- [ ] {text}", "Step {n}\n{text}", "{n} {text}"),
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_any_way_of_numbering_gives_the_same_steps(form, gap):
    assert texts(steps_of(f"{FRONT}## Procedure\n\n{gap.join(_numbered(form))}\n")) == ORDERS


@pytest.mark.parametrize(
    "make",
    [
        lambda: _word(ORDERS, "List Number"),
        lambda: _word(ORDERS, "List Bullet"),
        lambda: _word(_numbered("{n}.\t{text}")),
        lambda: _pdf(["Pump isolation", "Procedure", *_numbered("Step {n}. {text}")]),
        lambda: _pdf(["Pump isolation", "1 Scope", "All pumps.", "2 Method", *_numbered("2.{n} {text}")]),
        lambda: _workbook(
            [["Pump isolation"], ["No.", "Who", "Action"], *([n, "Op", t] for n, t in enumerate(ORDERS, 1))]
        ),
        lambda: ("Step;Instruction\n" + "\n".join(_numbered("{n};{text}"))).encode(),
        lambda: ("<html><h1>Pump isolation</h1><ol>" + "".join(_numbered("<li>{text}</li>"))).encode(),
        lambda: ("Pump isolation\nScope: all pumps.\n" + "\n".join(_numbered("  {n}. {text}"))).encode(),
    ],
)
def test_any_format_gives_the_same_steps(make):
    assert texts(steps_of(make(), "procedure")) == ORDERS


def test_a_printed_step_runs_over_lines_and_pages_and_keeps_its_warning():
    long = "Open the vent " + "slowly and with care " * 9 + "and, if it is blocked, go to step"
    lines = [
        "Procedure",
        "1. Stop the pump.",
        "WARNING",
        "It is hot.",
        f"2. {long}",
        "",
        "4. Otherwise go on.",
    ]
    steps = steps_of(_pdf([*lines, "3. Drain it.", "4. Tag it."]), "p.pdf")
    assert texts(steps) == ["Stop the pump.", f"{long} 4. Otherwise go on.", "Drain it.", "Tag it."]
    assert texts(steps[1].warnings) == ["WARNING It is hot."] and ways(steps[1]) == {"yes": 4, "no": 3}
    assert [step.citation.page for step in steps] == [1, 1, 2, 2]


def test_an_inner_list_stays_in_its_step_and_takes_no_jump():
    steps = steps_of(
        "1. Isolate:\n   1. Close A.\n   2. Close B.\n   3. Close C.\n2. Vent.\n3. Go to step 2.\n"
    )
    assert texts(steps) == ["Isolate:\n1) Close A.\n2) Close B.\n3) Close C.", "Vent.", "Go to step 2."]
    assert ways(steps[2]) == {"done": 2}


def test_an_inner_list_that_ends_on_its_steps_own_number_stays_inside():
    steps = steps_of("1. Stop it.\n2. Isolate:\n   1. Close A.\n   2. Close B.\n3. Go to step 1.\n")
    assert texts(steps) == ["Stop it.", "Isolate:\n1) Close A.\n2) Close B.", "Go to step 1."]
    assert ways(steps[2]) == {"done": 1}


def test_a_step_that_is_worded_like_a_heading_is_kept():
    orders = ["Safety Checks", "Open the vent.", "Training", "Remove the lid.", "Records", "Close out"]
    assert texts(steps_of("## Procedure\n\n" + "\n".join(_numbered("{n}. {text}", orders)))) == orders


def test_a_table_that_numbers_its_actions_keeps_its_other_column():
    rows = ["1. Check the level.|Go to step 3.", "2. Start the pump.|WARNING: It is loud.", "3. Tag it.| "]
    first, second, _ = steps_of(_table(["Action|Response not obtained", *rows]))
    assert ways(first) == {"yes": 2, "no": 3} and "It is loud" in second.warnings[0].text


def test_each_row_of_an_action_table_is_a_step_and_a_warning_row_guards_the_next():
    rows = [f"Operator|{text}" for text in ORDERS]
    steps = steps_of(_table(["Who|Action", rows[0], "WARNING|Never add water.", *rows[1:]]))
    assert texts(steps) == ORDERS and texts(steps[1].warnings) == ["WARNING: Never add water."]
    steps = steps_of(_table(["Item|Action", "Burner|OFF", "Feed|CLOSE", "Vent|Open"]))
    assert texts(steps) == ["Burner: OFF", "Feed: CLOSE", "Vent: Open"]


@pytest.mark.parametrize(
    "warning",
    [
        "### Warning\n\nIt is hot.",
        "Hazard: It is hot.",
        "⚠ It is hot.",
        "## Precautions\n\nIt is hot.\n\n## Steps",
    ],
)
def test_a_warning_between_steps_guards_the_next(warning):
    steps = steps_of(f"## Steps\n\n1. Stop it.\n\n{warning}\n\n2. Vent it.\n3. Tag it.\n")
    assert len(steps) == 3 and steps[1].warnings[0].text.endswith("It is hot.")


def test_a_warning_beside_another_list_is_kept_and_a_closing_part_is_named():
    (whole,) = routines(
        "## Scope\n\nWARNING: It is hot.\n\n1. Pumps.\n2. Fans.\n\n## Steps\n\n1. Stop it.\n2. Vent it.\n\n"
        "## Restarting\n\nThe vent is closed by the operator.\n"
    )
    assert texts(whole.steps[0].warnings) == ["WARNING: It is hot."] and whole.other_parts == ["Restarting"]


@pytest.mark.parametrize("text", ["Skip steps 3 and 4 if it is cold.", "Go to step three."])
def test_a_jump_that_is_not_understood_is_marked(text):
    assert "Follow the page" in steps_of(f"1. Start it.\n2. {text}\n3. Vent it.\n")[1].marks[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("In case of fire, go to step 5.", {"yes": 5, "no": 3}),
        ("Should the alarm persist, go to step 1.", {"yes": 1, "no": 3}),
        ("Check it. IF it is high THEN\n   a) Open A.\n   b) Go to step 5.", {"yes": 5, "no": 3}),
        ("Is it running? If yes, go to step 4. If no, go to step 5.", {"yes": 4, "no": 5}),
        ("Is it running? YES: go to step 4. NO: continue.", {"yes": 4, "no": 3}),
        ("Is it running? Yes → step 5; No → step 4", {"yes": 5, "no": 4}),
        ("Is it running?\n   - No: stop it. Go to step 1.\n   - Yes: go to 4.", {"yes": 4, "no": 1}),
        ("Check that it runs. If not, go to step 5.", {"yes": 3, "no": 5}),
        ("IF the level is high, THEN GO TO Step 5.", {"yes": 5, "no": 3}),
        ("If no flow is seen, go to step 4, otherwise go to step 5.", {"yes": 4, "no": 5}),
        ("Go to step 5 if the level is high.", {"yes": 5, "no": 3}),
        ("If it is high, go to step 4. If it is low, go to step 5.", {"1": 4, "2": 5, "3": 3}),
        ("Is it running? If it has stopped, go to step 5.", {"1": 5, "2": 3}),
        ("Is it clear? If yes, stop here.", {"yes": 6, "no": 3}),
        ("If it leaks, tighten the gland.", {"done": 3, "no": 3}),
        ("Repeat step 1 until it is clean.", {"done": 3, "again": 1}),
        ("Let the pressure return to 4 bar.", {"done": 3}),
        ("Do not go to step 4 before it is cold.", {"done": 3}),
    ],
)
def test_where_a_step_leads(text, expected):
    steps = steps_of(f"1. Start it.\n2. {text}\n3. Vent it.\n4. Drain it.\n5. Tag it.\n")
    assert ways(steps[1]) == expected and not steps[1].marks


@pytest.mark.parametrize("place", ["step 9", "step 1 of OPS-12"])
def test_a_jump_to_nowhere_is_marked(place):
    step = steps_of(f"1. Start it.\n2. Go to {place}.\n3. Vent it.\n")[1]
    assert ways(step) == {"done": 3} and "cannot place" in step.marks[0]


def test_a_missing_number_and_a_doubtful_reading_are_marked():
    document = read_document("p.md", b"Steps\n\n1. Start it.\n2. Open to 143 bar.\n4. Vent it.\n")
    document.pages[0].blocks[2].line.cells[0].doubt = Cell.DISAGREEMENT
    first, second, third = read_routines(document.pages, Evidence())[0].steps
    assert not first.marks and second.marks == [DOUBTFUL] and "from 2 to 4" in third.marks[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Wait five minutes.", ("wait", 300)),
        ("Flush for at least 1.5 h.", ("wait", 5400)),
        ("Wait 1 hour 30 minutes.", ("wait", 5400)),
        ("Wait approx. half an hour.", ("wait", 1800)),
        ("Do not wait 10 minutes.", None),
        ("Report within 30 s.", ("within", 30)),
        ("Run it for no more than 2 min.", ("within", 120)),
        ("Read it every 10-15 minutes.", ("every", 600)),
        ("If it has been off for 2 hours, vent it.", None),
        ("Keep back for 30 m.", None),
    ],
)
def test_timers(text, expected):
    timer = read_timer(text)
    assert (timer and (timer.kind, timer.seconds)) == expected


def test_phases_make_one_procedure_and_subjects_make_several():
    phases = "## Precautions\n- Wear gloves.\n## Isolating\n1. Stop it.\n2. Lock it.\n## Draining\n3. Vent."
    (whole,) = routines(FRONT + phases)
    assert len(whole.steps) == 3 and texts(whole.steps[0].warnings) == ["Wear gloves."]
    cards = "# Aid\nCards.\n## Burns\n### Treatment\n1. Cool it.\n## Cuts\n### Treatment\n1. Press it."
    assert [(each.part, each.may_be_several, texts(each.steps)) for each in routines(cards)] == [
        ("", True, ["Cool it.", "Press it."]),
        ("Burns", False, ["Cool it."]),
        ("Cuts", False, ["Press it."]),
    ]


def test_prose_and_references_are_no_procedure():
    assert not routines(f"{FRONT}## References\n\n1. API 610.\n2. The maker's manual.\n")


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(
                ["1. ", "2. ", "3) ", "4.1 ", "a) ", "- ", "", "WARNING: ", "NOTE: ", "Step 2: "]
            ),
            st.sampled_from(["Close {}.", "Is {} on? If no, go to step 2.", "The {} is hot.", "Check {}:"]),
        ),
        max_size=12,
    )
)
def test_no_line_of_a_procedure_is_lost_or_moved_and_every_way_leads_somewhere(items):
    names = [f"valve{'q' * (at + 1)}x" for at in range(len(items))]
    lines = [label + text.format(name) for (label, text), name in zip(items, names, strict=True)]
    steps = steps_of("\n\n".join([f"{FRONT}## Procedure", "1. Stop it.", *lines]))
    shown = letters(" ".join(each.text for step in steps for each in (*step.warnings, step, *step.notes)))
    assert all(shown.count(name) == 1 for name in names)
    own = letters(" ".join(texts(steps)))
    assert [own.index(name) for name in names if name in own] == sorted(
        own.index(n) for n in names if n in own
    )
    assert all(step.ways and 1 <= way.leads_to <= len(steps) + 1 for step in steps for way in step.ways)


_CELLS = [
    "",
    "1",
    "2.",
    "4.1",
    "Step",
    "Action",
    "Close it.",
    "a) Vent?",
    "WARNING",
    "Scope",
    "If no, go to 2.",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.lists(st.lists(st.sampled_from(_CELLS), min_size=1, max_size=3), max_size=5), max_size=4))
def test_no_jumble_of_lines_and_tables_stops_the_reader(blocks):
    page = Page(number=1)
    for rows in blocks:
        add_table(page, {(r, c): Cell(text=text) for r, row in enumerate(rows) for c, text in enumerate(row)})
        add_line(page, [Cell(text=text) for row in rows[:1] for text in row], heading=len(rows) % 2)
    assert all(step.ways for each in read_routines([page], Evidence()) for step in each.steps)
