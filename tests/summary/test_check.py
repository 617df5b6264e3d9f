import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall_services.workflow.inspection.summary_check import Unfaithful, check_summary
from bundwall_services.workflow.inspection.summary_facts import Facts

REPAIR = Facts(
    "Line 6-P-3310", "repair", "5", {"remaining life": "1.48 years", "next survey": "13 Feb 2027"}, []
)
REMOVE = Facts(
    "Vessel V-7",
    "remove_from_service",
    "UT-7",
    {"measured thickness": "3.73 mm", "required thickness": "4.00 mm"},
    ["not every location was measured"],
)
REPAIR_TEXT = (
    "Line 6-P-3310 must be repaired. The shortest remaining life, at location 5, is 1.48 years "
    "and the next survey is due by 13 Feb 2027."
)
REMOVE_TEXT = (
    "Vessel V-7 must be removed from service. The wall at location UT-7 measures 3.73 mm and is at or "
    "below the required 4.00 mm. Note that not every location was measured."
)
TRUE = [(REPAIR_TEXT, REPAIR), (REMOVE_TEXT, REMOVE)]


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        *TRUE,
        (
            "Line 6-P-3310 must be repaired, and its next survey is due on 13 Feb 2027. "
            "It has a remaining life of 1.48 years at location 5.",
            REPAIR,
        ),
    ],
)
def test_a_true_summary_is_kept(text, facts):
    assert check_summary(text, facts) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1.48 years", "1.5 years"),
        ("1.48 years", "11.48 years"),
        ("1.48 years", "-1.48 years"),
        ("1.48 years", "1.48 months"),
        ("1.48 years", "eighteen months"),
        ("1.48 years", "1.48 Years"),
        ("1.48 years", "at least 1.48 years"),
        ("1.48 years", "1.48 years and a half"),
        ("Feb", "Mar"),
        ("due by", "due after"),
        ("6-P-3310", "6-P-33100"),
        ("location 5", "location 15"),
        ("location 5", "location 5.1"),
        ("location 5", "location 5 and 6"),
        ("shortest", "longest"),
        ("must be repaired", "may continue in service"),
        ("must be repaired", "must not be repaired"),
        ("must be repaired", "must be repaired by 13 Feb 2027"),
        ("must be repaired.", "must be repaired and is safe."),
        ("Line 6-P-3310 must be repaired. ", ""),
        (
            "1.48 years and the next survey is due by 13 Feb 2027",
            "13 Feb 2027 and the next survey 1.48 years",
        ),
        ("2027.", "2027"),
        ("2027.", "2027. The wall is at or below the required thickness."),
        ("3.73 mm and is at or below the required 4.00", "4.00 mm and is at or below the required 3.73"),
        ("3.73 mm", "3.73 in"),
        ("at or below", "above"),
        ("at or below", "at"),
        ("at or below", "with"),
        ("is at or below", "is not at or below"),
        ("removed from service", "monitored"),
        (" Note that not every location was measured.", ""),
        ("not every", "every"),
        ("was measured.", "was measured and it is fit for service."),
    ],
)
def test_a_misleading_summary_is_dropped(old, new):
    [(text, facts)] = [(text, facts) for text, facts in TRUE if old in text]
    with pytest.raises(Unfaithful):
        check_summary(text.replace(old, new), facts)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(TRUE), st.data())
def test_no_digit_can_be_changed_added_or_lost(true, data):
    text, facts = true
    place = data.draw(st.sampled_from([digit.start() for digit in re.finditer(r"\d", text)]))
    changed = text[:place] + data.draw(st.text("0123456789", max_size=2)) + text[place + 1 :]
    if changed != text:
        with pytest.raises(Unfaithful):
            check_summary(changed, facts)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(TRUE), st.sampled_from(["not", "no", "safe", "two", "7", "½", "P-101"]), st.data())
def test_no_figure_negation_or_verdict_can_be_added_anywhere(true, word, data):
    text, facts = true
    words = text.split()
    words.insert(data.draw(st.integers(0, len(words))), word)
    with pytest.raises(Unfaithful):
        check_summary(" ".join(words), facts)
