"""Layouts in wordings that the samples do not use, through the real command."""

from collections import Counter

from bench.inspection import judge
from bench.reports import EXTRA_KINDS, generate
from bench.reports.scoring import Outcome

SEED = 11


def outcomes(appliance, reports):
    return Counter(judge(appliance, report.with_suffix(".json"))[0].outcome for report in reports)


def test_ten_in_twelve_are_right_unasked_and_none_is_silently_wrong(appliance, tmp_path):
    found = outcomes(appliance, generate("held_out", 12, SEED, tmp_path))
    assert found[Outcome.RIGHT] >= 10
    assert not found[Outcome.SILENTLY_WRONG]


def test_what_is_doubtful_is_asked_and_what_is_no_report_is_refused(appliance, tmp_path):
    found = outcomes(appliance, generate("held_out", len(EXTRA_KINDS), SEED, tmp_path, EXTRA_KINDS))
    assert not found[Outcome.SILENTLY_WRONG] + found[Outcome.REFUSED]
