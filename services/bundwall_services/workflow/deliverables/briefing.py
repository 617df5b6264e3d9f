"""A deliverable as PowerPoint slides."""

from bundwall.v1.rendering_pb2 import SlidesSpec as Spec
from bundwall_services.workflow.deliverables.model import Deliverable, Imprint, Table
from bundwall_services.workflow.deliverables.wording import KINDS, Citations, Excerpt, chart_spec, excerpts


def briefing_excerpts(table: Table) -> list[Excerpt]:
    return excerpts(table, most_rows=40, longest_cell=160)


def briefing_spec(deliverable: Deliverable, imprint: Imprint) -> Spec:
    citations = Citations(deliverable)
    spec = Spec(
        title=deliverable.title, author=imprint.author, date=imprint.day.isoformat(), subtitle=str(imprint)
    )
    for section in deliverable.sections:
        if section.claims or not (section.charts or section.tables):
            bullets = [
                Spec.Bullet(label=f"{KINDS[each.kind]}:", text=citations.cited(each))
                for each in section.claims
            ]
            spec.slides.add(title=section.heading, bullets=Spec.Bullets(bullets=bullets))
        for chart in section.charts:
            title = _title(section.heading, chart.title)
            spec.slides.add(title=title, chart=chart_spec(chart), sources=citations.caption(chart.evidence))
        for table in section.tables:
            for part in briefing_excerpts(table):
                sources = citations.caption(table.evidence, part.remark)
                spec.slides.add(
                    title=_title(section.heading, table.title), table=_table(part), sources=sources
                )
    if citations.lines:
        bullets = [Spec.Bullet(text=line) for line in citations.lines]
        spec.slides.add(title="Sources", bullets=Spec.Bullets(bullets=bullets, small=True))
    return spec


def _title(heading: str, title: str) -> str:
    return title if heading == title else f"{heading}: {title}"


def _table(part: Excerpt) -> Spec.Table:
    table = Spec.Table(rows=[Spec.Row(cells=cells) for cells in part.rows])
    for heading, width, numeric in zip(part.headings, part.widths, part.numeric, strict=True):
        table.columns.add(heading=heading, width=width, align_right=numeric)
    if part.has_totals:
        table.rows[-1].bold = True
    return table
