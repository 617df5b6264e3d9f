import json

import pytest

from bundwall_services.workflow.inspection.assessment import Assessment
from bundwall_services.workflow.inspection.calculation import assess
from tests.calculation.reports import SAMPLE, report_from_truth, sample_rulebook


def close_to(expected):
    return None if expected is None else pytest.approx(expected, abs=0.00006)


@pytest.mark.parametrize("number", range(1, 24, 2))
def test_reproduces_the_truth(number):
    truth = json.loads((SAMPLE / "reports" / f"r{number:02}.json").read_text())
    result = assess(report_from_truth(truth), sample_rulebook())

    for got, expected in zip(result.points, truth["points"], strict=True):
        for field in ("short_term_rate_mm_y", "long_term_rate_mm_y", "remaining_life_y"):
            assert getattr(got, field) == close_to(expected[field]), (got.id, field)
    assert result.governing_point == truth["governing_point"]
    assert result.remaining_life_y == close_to(truth["remaining_life_y"])
    assert result.next_inspection_years == close_to(truth["next_inspection_years"])
    assert result.disposition.value == truth["disposition"]
    assert sorted(finding.flag for finding in result.findings) == truth["flags"]
    assert {f"{source.number} {source.clause}" for source in result.citations} >= set(truth["clauses"])
    assert result.approver and result.sample_rules and not result.review
    assert Assessment.model_validate_json(result.model_dump_json()) == result
