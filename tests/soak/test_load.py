"""People at work during a bulk ingest. Times are for `python -m bench.load` to judge."""

import pytest

from bench import load
from tests.driver import running


@pytest.fixture
def plant(tmp_path):
    """Not the shared one, whose searches the bulk would change."""
    with running(tmp_path / "state", "--sample") as appliance:
        yield appliance


def assert_served(results):
    assert not results.errors, results
    assert len(results.held_back) <= results.calls / 100, results
    assert {"search", "page", load.BULK} <= results.milliseconds.keys(), results


def test_a_few_hasty_people_meet_no_error(plant):
    assert_served(load.run(plant, "load", seconds=2, count=6, pause=(0.02, 0.2)))


@pytest.mark.soak
def test_fifty_people_for_ten_minutes_meet_no_error_and_nothing_leaks(plant):
    results = load.run(plant, "load", seconds=600, count=50)
    assert_served(results)
    for series in results.megabytes, results.descriptors:
        _, settled, _, last = load.quarters(series)  # Pools and caches fill in the first quarter.
        assert last < 1.1 * settled, results
