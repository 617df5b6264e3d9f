import numpy as np
import pytest

from bundwall_services.intake.pid.lettering.text import holds
from bundwall_services.intake.pid.marks import Symbol
from bundwall_services.intake.pid.symbols import _sections_joined, find_symbols
from tests.pid import pictures


@pytest.mark.parametrize("scale", [1.5, 3, 7])
def test_symbols_are_found_at_any_resolution(scale):
    found = find_symbols(np.asarray(pictures.rendered(pictures.pump_station, scale)), 5 * scale)
    for tag, (kind, x, y) in pictures.TAGGED.items():
        point = (x * scale, (pictures.HEIGHT - y) * scale) * 2
        assert kind in [symbol.kind for symbol in found if holds(symbol.box, point)], tag


def test_a_column_that_widens_is_one_vessel_and_its_neighbour_another():
    head, body, beside = (
        Symbol("vessel", "", box, 0.9) for box in [(0, 0, 100, 150), (15, 145, 85, 400), (100, 150, 200, 400)]
    )
    assert [each.box for each in _sections_joined([head, body, beside])] == [(0, 0, 100, 400), beside.box]


def test_a_drum_on_saddles_above_another_stays_apart():
    drums = [Symbol("vessel", "", box, 0.9) for box in [(100, 0, 460, 95), (0, 155, 560, 315)]]
    assert _sections_joined(drums) == drums
