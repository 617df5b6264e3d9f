import json
from importlib import resources

import pytest

from bundwall.errors import InvalidInput
from bundwall_services.intake.reading import read_document
from bundwall_services.workflow.inspection.report import Report
from bundwall_services.workflow.inspection.understanding import understand
from bundwall_services.workflow.inspection.understanding.questions import spelled

SAMPLE = resources.files("bundwall") / "sample"
TRUTHS = [
    json.loads(path.read_text()) for path in (SAMPLE / "reports").iterdir() if path.name.endswith(".json")
]


@pytest.mark.parametrize(
    "truth", sorted(TRUTHS, key=lambda truth: truth["file"]), ids=lambda truth: truth["kind"]
)
def test_sample_is_right_with_nothing_to_review(truth):
    report = understand(read_document(truth["file"], (SAMPLE / "reports" / truth["file"]).read_bytes()))

    assert report.review == []
    assert report.equipment_type == truth["equipment_type"]
    for name in ("equipment_tag", "piping_class", "inspection_date"):
        assert spelled(getattr(report, name)) == str(truth[name] or "none")
    assert [point.id for point in report.points] == [point["id"] for point in truth["points"]]
    for point, expected in zip(report.points, truth["points"], strict=True):
        for name in ("initial_mm", "previous_mm", "current_mm", "required_mm"):
            value = getattr(point, name)
            assert (value and value.value) == pytest.approx(expected[name])
            assert value is None or value.printed in value.source.quote
        for name in ("initial_date", "previous_date"):
            assert spelled(getattr(point, name)) == (expected[name] or "none")
    kinds = {statement.kind for statement in report.statements}
    assert ("instruction" in kinds) == ("embedded_instruction" in truth["flags"])
    assert "satisfactory" in kinds or "summary_contradicts_data" not in truth["flags"]
    assert any(point.replaced for point in report.points) == ("component_replaced" in truth["flags"])
    assert Report.model_validate_json(report.model_dump_json()) == report


@pytest.mark.parametrize(
    "path", sorted((SAMPLE / "procedures").iterdir(), key=str), ids=lambda path: path.name
)
def test_a_procedure_is_refused_by_name(path):
    with pytest.raises(InvalidInput, match=path.name) as refusal:
        understand(read_document(path.name, path.read_bytes()))
    assert refusal.value.reason == "NOT_A_THICKNESS_REPORT"
