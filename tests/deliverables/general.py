"""A deliverable with one of everything, and site templates to render it in."""

import io
from datetime import date

import docx
import openpyxl
import pptx
from docx.shared import Pt, RGBColor
from openpyxl.drawing.image import Image as Picture
from openpyxl.styles import Font, PatternFill
from PIL import Image

from bundwall.v1.evidence_pb2 import Evidence
from bundwall_services.artifact.document import render_document
from bundwall_services.artifact.slides import render_slides
from bundwall_services.artifact.workbook import render_workbook
from bundwall_services.workflow.deliverables import Chart, Claim, Column, Deliverable, Formula, Section, Table
from bundwall_services.workflow.deliverables.briefing import briefing_spec
from bundwall_services.workflow.deliverables.model import Imprint
from bundwall_services.workflow.deliverables.report import report_spec
from bundwall_services.workflow.deliverables.workbook import workbook_spec

FORMATS = ("docx", "xlsx", "pptx")
MANUAL = Evidence(document="aoi.pdf", page=4, clause="7.2", sha256="ab" * 32, quote="Clean the stencil.")
DATA = Evidence(document="boards.csv", sha256="cd" * 32)
IMPRINT = Imprint(task="5f3a", author="eli", day=date(2026, 3, 1))


def rendered(deliverable, file_format, template=None):
    describe, render = {
        "docx": (report_spec, render_document),
        "xlsx": (workbook_spec, render_workbook),
        "pptx": (briefing_spec, render_slides),
    }[file_format]
    return render(describe(deliverable, IMPRINT), template)


def example(text="Line 2", rows=3):
    made = [
        [f"{text} {row}", 200, 190 - row, Formula(formula="{2}/{1}", value=(190 - row) / 200)]
        for row in range(rows)
    ]
    sums = [Formula(formula=f"SUM({{{at}:all}})", value=sum(row[at] for row in made)) for at in (1, 2)]
    columns = [
        Column(name=text),
        Column(name="Made"),
        Column(name="Good"),
        Column(name="Yield", decimals=1, percent=True),
    ]
    table = Table(title=text, columns=columns, rows=made, totals=["All", *sums, None], evidence=[DATA])
    claims = [
        Claim(text="Yield fell to 94.0 % in week 3.", kind="calculated", evidence=[DATA]),
        Claim(text=f"{text}: the stencil is to be cleaned.", kind="read", evidence=[MANUAL]),
        Claim(text="The fall coincides with more bridges.", kind="model_written"),
        Claim(text="No cleaning log was found.", kind="missing"),
    ]
    weeks, by_line = ["W1", "W2", "W3", "W4"], {text: [97, 96, 94, None], "Line 1": [98, 97, 98, 97]}
    charts = [
        Chart(
            kind="pareto", title=text, categories=[text, "Bridge", "Void"], series={"Defects": [5, 30, 15]}
        ),
        Chart(kind="line", title="Yield", y_label=text, categories=weeks, series=by_line, evidence=[DATA]),
        Chart(kind="bar", title="Good boards", categories=weeks, series=by_line),
    ]
    sections = [
        Section(heading="Findings", claims=claims),
        Section(heading="Data", charts=charts, tables=[table]),
    ]
    return Deliverable(title=f"Yield of {text}", sections=sections)


def saved(file):
    file.save(content := io.BytesIO())
    return content.getvalue()


def site_template(file_format):
    """Each says ACME in its look, and OLD in its content."""
    Image.new("RGB", (120, 40), "darkgreen").save(logo := io.BytesIO(), "PNG")
    if file_format == "docx":
        file = docx.Document()
        file.add_paragraph("OLD words")
        file.styles["Heading 1"].font.color.rgb = RGBColor(0, 100, 0)
        section = file.sections[0]
        section.different_first_page_header_footer = True
        section.header.paragraphs[0].text = "ACME"
        section.first_page_header.paragraphs[0].add_run("ACME Works ").add_picture(logo, height=Pt(20))
    elif file_format == "xlsx":
        file = openpyxl.Workbook()
        cell = file.active.cell(3, 1, "OLD words")
        cell.fill, cell.font = PatternFill("solid", fgColor="006400"), Font(color="FFFFFF")
        file.active.oddHeader.left.text = "ACME"
        file.active.add_image(Picture(logo), "A1")
    else:
        file = pptx.Presentation()
        slide = file.slides.add_slide(file.slide_layouts[0])
        slide.shapes.title.text = "OLD words"
        mark = slide.shapes.add_textbox(0, 0, Pt(99), Pt(20))
        mark.text_frame.text = "ACME"
        file.slide_master.shapes._spTree.append(mark.element)
    return saved(file)
