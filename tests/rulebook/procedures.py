"""Procedures for tests: the sample plant's, and invented plants' (model-written), in several formats."""

import io
import tomllib
from importlib.resources import files
from pathlib import Path
from xml.sax.saxutils import escape

import docx
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate, Spacer, Table

from bundwall.v1.documents_pb2 import DocumentText, StoredDocument
from bundwall_services.intake.reading import read_document
from bundwall_services.retrieval.clauses import split_clauses
from bundwall_services.retrieval.title_block import read_title_block
from bundwall_services.workflow.rulebook.model import Limit, Method, Post

SAMPLE = Path(str(files("bundwall") / "sample"))
REV3, REV4, VESSELS, REPAIRS = sorted((SAMPLE / "procedures").iterdir())
PLANTS = Path(__file__).parent / "plants"


def parsed(content):
    document = read_document("procedure", content)
    clauses = split_clauses(document)
    block = read_title_block(document, clauses[0])
    stored = StoredDocument(number=block.number, revision=block.revision, title=block.title)
    return DocumentText(document=stored, clauses=clauses)


def revised(path, *replacements):
    """A sample procedure as Markdown, with some words changed."""
    parts = []
    for clause in parsed(path.read_bytes()).clauses:
        parts.append(f"{clause.number} {clause.heading}" + ("." if clause.heading and clause.text else ""))
        for index, part in enumerate(clause.text.split("\n\n")):
            rows = [f"| {line} |" for line in part.splitlines()]
            table = "\n".join([rows[0], "|---|---|", *rows[1:]]) if " | " in part else ""
            parts[-1] += f"\n\n{table}" if table else f"{' ' if index == 0 else chr(10) * 2}{part}"
    text = "\n\n".join(part.strip() for part in parts)
    for old, new in replacements:
        assert old in text, old
        text = text.replace(old, new)
    return text


def _blocks(markdown):
    for block in markdown.strip().split("\n\n"):
        if block.startswith("|"):
            lines = [line for line in block.splitlines() if "---" not in line]
            yield [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
        else:
            yield from (line.lstrip("# ") for line in block.splitlines())


def as_docx(markdown):
    document, out = docx.Document(), io.BytesIO()
    for block in _blocks(markdown):
        if isinstance(block, str):
            document.add_paragraph(block)
            continue
        table = document.add_table(len(block), len(block[0]))
        for row, texts in zip(table.rows, block, strict=True):
            for cell, text in zip(row.cells, texts, strict=True):
                cell.text = text
    document.save(out)
    return out.getvalue()


def as_pdf(markdown):
    """On small pages, so that lines wrap and clauses and tables run over page breaks."""
    style, out, story = getSampleStyleSheet()["BodyText"], io.BytesIO(), []
    for block in _blocks(markdown):
        if isinstance(block, str):
            story.append(Paragraph(escape(block), style))
        else:
            rows = [[Paragraph(escape(cell), style) for cell in row] for row in block]
            grid = Table(rows, style=[("GRID", (0, 0), (-1, -1), 0.5, "black")], repeatRows=1)
            story += [Spacer(1, 8), grid, Spacer(1, 8)]

    def footer(canvas, document):
        canvas.drawString(72, 24, f"Uncontrolled when printed - page {document.page}")

    SimpleDocTemplate(out, pagesize=(560, 480)).build(story, onFirstPage=footer, onLaterPages=footer)
    return out.getvalue()


FORMATS = {"md": str.encode, "docx": as_docx, "pdf": as_pdf}


def values_of(rulebook):
    return {
        name: round(rule.value, 4) if isinstance(rule, Limit) else rule.value
        for name, rule in rulebook.entries()
        if isinstance(rule, Limit | Method | Post) and not name.endswith("procedure_owner")
    }


def expected_values(plant):
    sections = tomllib.loads((plant / "expected.toml").read_text())
    return {
        ".".join(filter(None, [equipment, name, key])): value
        for equipment in sections.keys() - {"both"}
        for name, held in (sections.get("both", {}) | sections[equipment]).items()
        for key, value in (held if isinstance(held, dict) else {"": held}).items()
    }
