"""Builds parsed documents from a few lines of text, around one survey whose truth is known."""

from datetime import date

from bundwall.v1.intake_pb2 import Cell, Document
from bundwall_services.workflow.inspection.understanding import understand

TAG = "6-P-2210-A1A"
STARTED, BEFORE, INSPECTED = date(2008, 4, 3), date(2020, 6, 5), date(2025, 9, 8)
FIELDS = f"""Piping thickness report
| Line | {TAG} | Class | 2
| Inspection date | 8 Sep 2025 | Previous inspection | 5 Jun 2020
| In service since | 3 Apr 2008 | Report | UT-25-117
"""
COLUMNS = {
    "id": ["K1", "K2", "K3", "K4", "K5", "K6"],
    "part": ["Straight", "Elbow", "Tee", "Reducer", "Drain", "Vent"],
    "size": ['6"', '6"', '6"', '6"', '2"', '2"'],
    "nominal": [7.11, 7.11, 7.11, 7.11, 5.54, 5.54],
    "baseline": [7.25, 7.31, 7.08, 7.19, 5.61, 5.49],
    "earlier": [6.83, 6.71, 6.92, 6.55, 5.22, 5.31],
    "previous": [6.42, 6.18, 6.61, 5.97, 4.88, 5.02],
    "current": [6.11, 5.74, 6.37, 5.21, 4.59, 4.83],
    "alert": [3.9, 3.9, 3.9, 3.9, 2.4, 2.4],
    "required": [2.8, 2.8, 2.8, 2.8, 1.8, 1.8],
    "allowance": [3.0] * 6,
    "loss": [0.31, 0.44, 0.24, 0.76, 0.29, 0.19],
    "life": [55.2, 35.1, 78.3, 16.7, 50.6, 83.9],
    "r1": [6.11, 5.91, 6.52, 5.33, 4.59, 4.99],
    "r2": [6.31, 5.74, 6.41, 5.48, 4.71, 4.83],
    "r3": [6.22, 5.88, 6.37, 5.21, 4.66, 4.91],
    "started": ["03.04.2008"] * 6,
    "before": ["05.06.2020"] * 6,
    "inspected": ["08.09.2025"] * 6,
    "blank": [""] * 6,
}
USUAL = "id=CML; part=Component; nominal=Nominal; previous=Previous; current=Current; required=T-min"
DOUBTS = {"?": Cell.DISAGREEMENT, "~": Cell.UNREAD, "&": Cell.STRUCK_THROUGH, "$": Cell.HIDDEN}


def table(spec=USUAL, show="{:.2f}".format, rows=slice(None), headed=True):
    """`spec` lists "column=Heading" in printed order."""
    pairs = [part.strip().split("=", 1) for part in spec.split(";")]
    cells = [[show(v) if isinstance(v, float) else v for v in COLUMNS[name][rows]] for name, _ in pairs]
    lines = [[heading for _, heading in pairs]] * headed + list(zip(*cells, strict=True))
    return "".join("| " + " | ".join(line) + "\n" for line in lines)


def document(*parts, scanned=False):
    """| starts a table row and --- a page; "text<3>" and "text^3" are merged; "{?}text" is doubted."""
    parsed = Document(name="report.pdf", sha256="0" * 64, format="docx")
    page, grid = parsed.pages.add(number=1, scanned=scanned), None
    for number, line in enumerate("\n".join(parts).splitlines(), 1):
        line = line.strip()
        if line == "---":
            page, grid = parsed.pages.add(number=len(parsed.pages) + 1, scanned=scanned), None
        elif line.startswith("|"):
            grid = grid if grid is not None else page.blocks.add().table
            cells = [
                _cell(text, f"row {number}, column {i}") for i, text in enumerate(line[1:].split("|"), 1)
            ]
            grid.rows.add(cells=cells)
            width = max(len(grid.rows[0].cells), len(cells))
            for row in grid.rows if width > len(grid.rows[0].cells) else [grid.rows[-1]]:
                row.cells.extend(Cell() for _ in range(width - len(row.cells)))
        else:
            grid = None
            if line:
                page.blocks.add().line.cells.extend(_cell(text, "") for text in line.split("    "))
    return parsed


def _cell(text, address):
    cell = Cell(text=text.strip().replace("\\n", "\n"), address=address)
    if cell.text[:1] == "{":
        cell.doubt, cell.text = DOUBTS[cell.text[1]], cell.text[3:]
    if cell.text[-3:-2] == "<" and cell.text.endswith(">"):
        cell.column_span, cell.text = int(cell.text[-2]), cell.text[:-3]
    if cell.text[-2:-1] == "^":
        cell.row_span, cell.text = int(cell.text[-1]), cell.text[:-2]
    return cell


def read(*parts, answers=None, memory=None):
    return understand(document(*parts), answers or {}, memory)


def values(report, field):
    found = (getattr(point, field) for point in report.points)
    return [value and (round(value.value, 2) if field.endswith("_mm") else value.value) for value in found]


def asked(report):
    return [item.key for item in report.review]


def assert_right(report, initial="nominal", required="required", previous="previous", started=STARTED):
    nothing = [None] * 6
    assert [item.question for item in report.review] == []
    assert (report.equipment_tag.value, report.equipment_type, report.piping_class.value) == (
        TAG,
        "piping",
        2,
    )
    assert report.inspection_date.value == INSPECTED
    assert [point.id for point in report.points] == COLUMNS["id"]
    assert values(report, "current_mm") == COLUMNS["current"]
    assert values(report, "previous_mm") == COLUMNS.get(previous, nothing)
    assert values(report, "previous_date") == ([BEFORE] * 6 if previous else nothing)
    assert values(report, "initial_mm") == COLUMNS.get(initial, nothing)
    assert values(report, "initial_date") == ([started] * 6 if initial else nothing)
    assert values(report, "required_mm") == COLUMNS.get(required, nothing)
