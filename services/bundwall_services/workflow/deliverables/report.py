"""A deliverable as a Word report, with a place for the signature."""

from collections.abc import Iterator

from bundwall.v1.rendering_pb2 import DocumentSpec as Spec
from bundwall_services.workflow.deliverables.model import Claim, Deliverable, Imprint, Section, Table
from bundwall_services.workflow.deliverables.wording import KINDS, Citations, Excerpt, chart_spec, excerpts

_UNSIGNED = "Nobody has signed this document."


def report_excerpts(table: Table) -> list[Excerpt]:
    return excerpts(table, most_rows=500, longest_cell=5000)


def report_spec(deliverable: Deliverable, imprint: Imprint) -> Spec:
    citations = Citations(deliverable)
    blocks = [_block(deliverable.title, Spec.Paragraph.TITLE), _block(str(imprint), Spec.Paragraph.SMALL)]
    blocks.append(Spec.Block(signature_block=_text(_UNSIGNED)))
    for section in deliverable.sections:
        blocks += _section(section, citations)
    if citations.lines:
        blocks.append(_block("Sources", Spec.Paragraph.HEADING))
        blocks += [_block(line, Spec.Paragraph.SMALL) for line in citations.lines]
    return Spec(
        title=deliverable.title,
        author=imprint.author,
        date=imprint.day.isoformat(),
        header=_text(f"Task {imprint.task}"),
        status_mark="NOT SIGNED",
        footer=_text("Each statement is marked as read, calculated, interpreted, model-written or missing."),
        blocks=blocks,
    )


def _section(section: Section, citations: Citations) -> Iterator[Spec.Block]:
    yield _block(section.heading, Spec.Paragraph.HEADING)
    if section.claims:
        rows = [_claim(claim, citations) for claim in section.claims]
        yield Spec.Block(table=Spec.Table(title=section.heading, widths=[1, 5], rows=rows))
    for chart in section.charts:
        yield Spec.Block(category_chart=chart_spec(chart))
        yield _block(citations.caption(chart.evidence), Spec.Paragraph.SMALL)
    for table in section.tables:
        for part in report_excerpts(table):
            yield Spec.Block(
                paragraph=Spec.Paragraph(runs=[Spec.Run(text=table.title, bold=True)], keep_with_next=True)
            )
            rows = [_row(cells, part) for cells in part.rows]
            if part.has_totals:
                rows[-1].shaded = True
            headings = [_row(part.headings, part)]
            yield Spec.Block(
                table=Spec.Table(title=table.title, widths=part.widths, headings=headings, rows=rows)
            )
            yield _block(citations.caption(table.evidence, part.remark), Spec.Paragraph.SMALL)


def _claim(claim: Claim, citations: Citations) -> Spec.Row:
    """In the inspection note's type: italic for calculated, typewriter for a model's words."""
    run = Spec.Run(
        text=citations.cited(claim),
        italic=claim.kind == "calculated",
        monospace=claim.kind == "model_written",
    )
    runs = (Spec.Run(text=KINDS[claim.kind], muted=True), run)
    return Spec.Row(cells=[Spec.Cell(paragraphs=[Spec.Paragraph(runs=[each])]) for each in runs])


def _row(cells: list[str], part: Excerpt) -> Spec.Row:
    paragraphs = (_text(text, right=right) for text, right in zip(cells, part.numeric, strict=True))
    return Spec.Row(cells=[Spec.Cell(paragraphs=[paragraph]) for paragraph in paragraphs])


def _text(text: str, *, right: bool = False) -> Spec.Paragraph:
    return Spec.Paragraph(runs=[Spec.Run(text=text)], align_right=right)


def _block(text: str, style: "Spec.Paragraph.Style.ValueType") -> Spec.Block:
    return Spec.Block(paragraph=Spec.Paragraph(runs=[Spec.Run(text=text)], style=style))
