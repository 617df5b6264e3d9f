"""One contract for both kinds. BUNDWALL_TEST_QDRANT names a unix socket with a real server behind it;
without one, the server's adapter runs on qdrant-client's local mode."""

import os
import secrets
from pathlib import Path

import numpy as np
import pytest
from qdrant_client import QdrantClient

from bundwall_services.retrieval.search.vectors import Point
from bundwall_services.retrieval.search.vectors.edge import EdgeIndex
from bundwall_services.retrieval.search.vectors.server import ServerIndex, connect
from bundwall_services.retrieval.search.view import View
from tests.search.rig import Rig

pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes have no effect")
BIG = 2**55  # Shelves are numbers of this size.
SHELVES = frozenset({BIG, BIG + 1})
ALL = View(frozenset(), SHELVES, everything=True)
AHEAD = [1.0, 0.0, 0.0, 0.0]


def point(number):
    """Each is further from AHEAD than the last."""
    angle = number / 200
    return Point(
        number, (number - 1) // 10, BIG + number % 2, [float(np.cos(angle)), float(np.sin(angle)), 0, 0]
    )


@pytest.fixture(params=["edge", "server"])
def index(request, tmp_path):
    if request.param == "edge":
        made = EdgeIndex(tmp_path / "edge", 4)
    else:
        socket = os.environ.get("BUNDWALL_TEST_QDRANT")
        made = ServerIndex(
            connect(Path(socket)) if socket else QdrantClient(":memory:"), secrets.token_hex(6), 4
        )
    assert made.passages() == set() and made.nearest(AHEAD, ALL, 5) == []
    made.add([point(number) for number in range(300, 0, -10)] + [point(295)])
    yield made
    made.drop()


def test_the_nearest_come_first(index):
    assert index.nearest(AHEAD, ALL, 3) == [10, 20, 30]


@pytest.mark.parametrize(
    ("view", "expected"),
    [
        (View(frozenset({BIG}), frozenset({BIG + 1})), [295]),
        (ALL._replace(documents=frozenset({20, 9})), [100, 210]),
        (ALL._replace(left_out=frozenset({0, 2})), [20, 40]),
        (ALL._replace(left_out=frozenset(range(27))), [280, 290]),
        (View(frozenset(), frozenset({BIG}), documents=frozenset({5, 29}), left_out=frozenset({5})), [300]),
    ],
)
def test_what_is_out_of_view_neither_shows_nor_takes_a_place(index, view, expected):
    assert index.nearest(AHEAD, view, 2) == expected


def test_adding_and_removing_can_be_repeated(index):
    before = index.passages()
    for _ in range(2):
        index.add([point(5)])
        index.remove([10, 20, 999])
    assert index.passages() == before - {10, 20} | {5}
    assert index.nearest(AHEAD, ALL, 2) == [5, 30]


def test_a_server_that_is_down_costs_only_the_search_by_meaning(tmp_path):
    client = connect(tmp_path / "socket")
    rig = Rig(tmp_path, open_vectors=lambda embedder: ServerIndex(client, "down", embedder.model.dimensions))
    rig.add("pump.txt", "The pump is green.")
    found = rig.search("pump")
    assert len(found.hits) == 1 and "Qdrant server" in found.cautions[0]


def test_a_server_is_put_right_after_it_has_missed_a_deletion_and_lost_a_point(tmp_path):
    index = ServerIndex(QdrantClient(":memory:"), "kept", 64)
    rig = Rig(tmp_path, open_vectors=lambda embedder: index)
    gone, _, _ = (rig.add(f"{colour}.txt", f"The pump is {colour}.") for colour in ("red", "green", "blue"))
    rig.delete_only(gone)
    index.remove([2])
    rig.restart()
    rig.index.meaning.catch_up()
    assert index.passages() == {2, 3}
