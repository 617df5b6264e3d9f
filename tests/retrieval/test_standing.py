from datetime import date
from itertools import permutations

import pytest

from bundwall_services.retrieval.standing import Edition, standing

TODAY, PAST, FUTURE = date(2026, 6, 1), date(2020, 1, 1), date(2026, 6, 2)


def edition(id, revision, effective=PAST, sha256=None, **marks):
    return Edition(id, sha256 or str(id), revision, effective, **marks)


@pytest.mark.parametrize(
    ("editions", "statuses"),
    [
        ([edition(0, "9"), edition(1, "10")], ["superseded", "in_force"]),
        ([edition(0, "2.9"), edition(1, "2.10"), edition(2, "2")], ["superseded", "in_force", "superseded"]),
        ([edition(0, "Z"), edition(1, "AA")], ["superseded", "in_force"]),
        ([edition(0, "4"), edition(1, "4A")], ["superseded", "in_force"]),
        ([edition(0, "4"), edition(1, "5", FUTURE)], ["in_force", "not_yet_in_force"]),
        ([edition(0, "4"), edition(1, "5", TODAY)], ["superseded", "in_force"]),
        ([edition(0, "4"), edition(1, "5", draft=True)], ["in_force", "not_yet_in_force"]),
        ([edition(0, "4"), edition(1, "04"), edition(2, "3")], ["conflict", "conflict", "superseded"]),
        ([edition(0, "4", sha256="x"), edition(1, "4", sha256="x")], ["in_force", "in_force"]),
        ([edition(0, "7"), edition(1, "A", TODAY)], ["superseded", "in_force"]),
        ([edition(0, "7"), edition(1, "", None)], ["conflict", "conflict"]),
        ([edition(0, "4"), edition(1, "5", removed=True)], ["superseded"]),
        ([edition(0, "4"), edition(1, "4", removed=True)], ["in_force"]),
    ],
)
def test_in_any_order(editions, statuses):
    for order in permutations(editions):
        assert standing(order, [], TODAY) == dict(enumerate(statuses))


def test_another_number_may_replace_it_from_its_effective_date():
    assert standing([edition(0, "4")], [edition(1, "0")], TODAY) == {0: "superseded"}
    assert standing([edition(0, "4")], [edition(1, "0", FUTURE)], TODAY) == {0: "in_force"}
