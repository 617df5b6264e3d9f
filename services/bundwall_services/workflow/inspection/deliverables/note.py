"""The approval note: page one decides, and the later pages hold the evidence."""

from bundwall.v1.rendering_pb2 import DocumentSpec
from bundwall_services.workflow.inspection.deliverables import evidence, wording
from bundwall_services.workflow.inspection.deliverables.blocks import body, calculated, entered, model_written
from bundwall_services.workflow.inspection.deliverables.case import Case
from bundwall_services.workflow.inspection.deliverables.first_page import first_page
from bundwall_services.workflow.inspection.deliverables.readings import readings
from bundwall_services.workflow.inspection.deliverables.trend import trend

_CHART_HEIGHT = 160


def note_spec(case: Case) -> DocumentSpec:
    first = first_page(case)
    charted = any(block.HasField("chart") for block in first)
    rest = [
        *evidence.review_items(case),
        *([] if charted else trend(case, _CHART_HEIGHT)),
        *evidence.findings(case),
        *evidence.all_actions(case, first),
        *evidence.corrections(case),
        *evidence.model_summary(case),
        *readings(case),
        *evidence.rules(case),
        *evidence.provenance(case),
    ]
    rest[0].paragraph.new_page = True
    key = (
        calculated("calculated"),
        "  ·  ",
        entered("entered by a person"),
        "  ·  ",
        model_written("model-written"),
    )
    return DocumentSpec(
        title=f"Approval note: {case.tag}",
        author=case.preparer,
        date=case.prepared.isoformat(),
        header=body(f"Thickness inspection  ·  {wording.clipped(case.tag, 32)}"),
        notice=wording.SAMPLE_NOTICE if case.assessment.sample_rules else "",
        status_mark="DRAFT",
        footer=body("Key: read from the report  ·  ", *key),
        blocks=[*first, *rest],
    )
