"""More than one watched ruleset, and the arithmetic of counters."""

import json
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.receipts import receipt_lines
from bundwall_services.sovereignty.readings import ATTEMPT, Reading, Tally


def in_new_namespace(script, *arguments):
    alone = ["unshare", "--map-root-user", "--net"]
    return subprocess.check_output([*alone, sys.executable, Path(__file__).with_name(script), *arguments])


def test_a_set_that_grows_while_it_is_listed_is_not_miscounted():
    readings = list(map(Reading.from_json, in_new_namespace("growing_set.py").splitlines()))
    assert not any(later.fell_since(earlier) for earlier, later in pairwise(readings))
    assert [count for tally, count in readings[-1].counts.items() if tally.kind == ATTEMPT] == [1] * 1000


def test_a_second_ruleset_is_watched_with_its_peers_and_uids(tmp_path):
    receipt = json.loads(in_new_namespace("two_rulesets.py", tmp_path / "store.sqlite"))
    assert receipt["state"] == "AIR_GAPPED"
    assert [ruleset["name"] for ruleset in receipt["rulesets"]] == ["inner", "host"]
    assert [(each["ruleset"], each["service"], each["destination"]) for each in receipt["attempts"]] == [
        ("host", "gateway", "192.0.2.124")
    ]
    assert "Named peer time at 192.0.2.123:123: 76 bytes sent." in receipt_lines(receipt)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(1, 4))))
def test_rises_add_up_to_the_counts_also_through_storage(ports_between_looks):
    counts, readings = Counter(), [Reading("namespace", 2, "hash", {})]
    for ports in ports_between_looks:
        counts.update(Tally(ATTEMPT, "intake", "192.0.2.9", "tcp", port) for port in ports)
        readings.append(Reading("namespace", 2, "hash", dict(counts)))
    rises = Counter()
    for earlier, later in pairwise(readings):
        rises.update(later.rises_since(Reading.from_json(earlier.to_json())))
        assert not later.fell_since(earlier)
        assert earlier.fell_since(later) == (earlier != later)
    assert rises == counts
