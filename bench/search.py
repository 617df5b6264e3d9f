"""Search through the real services: its ranking on SciFact, and its speed at 200,000 passages.

An argument, `scifact` or `scale`, runs one part alone. The comparison with a peer is bench/open_webui.py.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from bench._processes import megabytes
from bench._search_work import (
    SCIFACT,
    judgements,
    ndcg,
    plant_questions,
    search_each,
    spread,
    write_abstracts,
)
from bundwall.runtime.store import Store
from bundwall.v1.intake_pb2 import Document
from bundwall.v1.policy_pb2 import Resource
from bundwall_services.retrieval import catalogue
from bundwall_services.retrieval.__main__ import SCHEMA
from bundwall_services.retrieval.search.passages import Passage
from bundwall_services.retrieval.search.tables import insert_passages
from bundwall_services.retrieval.title_block import TitleBlock
from tests.driver import Appliance, eventually, running

DOCUMENTS, PASSAGES_EACH, WORDS_EACH = 2000, 100, 80
VOCABULARY, COMMON = 50_000, 3000
CLOSED_SHARE = 10  # One document in so many is in a collection that the user may not read.
_LETTERS = str.maketrans("0123456789", "QRSTUVWXYZ")


def scifact(scratch: Path) -> None:
    if not SCIFACT.is_dir():
        print(f"SciFact is skipped: {SCIFACT} is missing. Name the data's folder in BUNDWALL_BENCH_DATA.")
        return
    relevant = judgements()
    abstracts = write_abstracts(scratch / "abstracts")
    with running(scratch / "scifact") as appliance:
        for start in range(0, len(abstracts), 1000):
            appliance.run("docs", "add", *abstracts[start : start + 1000])
        results = search_each(appliance, relevant, "--top", 20)
    scores = [ndcg([hit["document"] for hit in each["hits"]], relevant[each["query"]]) for each in results]
    print(f"SciFact nDCG@10 (target 0.73): {statistics.mean(scores):.3f} on {len(scores)} claims")


def add_synthetic(appliance: Appliance) -> None:
    """Straight into the stopped service's store, with random vectors. It makes its indexes when it starts.

    Words follow Zipf's law, and the sample plant's own are scattered among the commonest.
    """
    store = Store(appliance.home.service_state("retrieval") / "retrieval.sqlite", SCHEMA)
    random = np.random.default_rng(0)
    plant = sorted(
        {word for row in store.rows("SELECT text FROM passages LIMIT 150") for word in row[0].lower().split()}
    )
    vocabulary = np.array(
        [np.base_repr(number, 26).translate(_LETTERS) for number in range(VOCABULARY)], object
    )
    vocabulary[random.choice(COMMON, len(plant), replace=False)] = plant
    shares = np.cumsum(1 / np.arange(10, VOCABULARY + 10))
    embedder, dimensions = store.rows("SELECT id, dimensions FROM embedders")[0]
    with store.transaction() as db:
        for number in range(DOCUMENTS):
            collection = "plant" if number % CLOSED_SHARE else "closed"
            holder = Resource(name=f"documents/{number:012x}", owner="admin", collection=collection)
            read = Document(name=f"manual {number}.txt", sha256=f"{number:064x}")
            position = catalogue.insert(db, holder, "", read, TitleBlock(), [])
            drawn = vocabulary[shares.searchsorted(random.random((PASSAGES_EACH, WORDS_EACH)) * shares[-1])]
            texts = (f"PT-{number}{at:02} {' '.join(words)}" for at, words in enumerate(drawn))
            insert_passages(db, position, (Passage(1, text, ()) for text in texts))
            vectors = random.standard_normal((PASSAGES_EACH, dimensions), np.float32) / dimensions**0.5
            made = store.rows("SELECT id FROM passages WHERE document = ?", position)
            rows = (
                (row[0], embedder, v.tobytes()) for row, v in zip(made, vectors.astype("<f2"), strict=True)
            )
            db.executemany("INSERT INTO vectors VALUES (?, ?, ?)", rows)


def at_scale(appliance: Appliance) -> None:
    started = time.monotonic()
    eventually(lambda: time.sleep(2) or not appliance.json("search", "corrosion")["cautions"], seconds=1800)
    print(f"{DOCUMENTS * PASSAGES_EACH:,} passages: ready after {time.monotonic() - started:.0f} s")
    questions = [question["question"] for question in plant_questions()] * 3
    for title, queries in ("questions", questions), ("tags", [f"PT-{n}17" for n in range(101, 2000, 30)]):
        print(f"  {title} (target 30 ms): {spread([each['ms'] for each in search_each(appliance, queries)])}")
    print(f"  the retrieval service holds {megabytes([appliance.pid('retrieval')]):.0f} MB")


def scale(scratch: Path) -> None:
    with running(scratch / "large", "--sample") as appliance:
        pass
    add_synthetic(appliance)
    with running(scratch / "large") as appliance:
        at_scale(appliance)


def main() -> None:
    parts = {"scifact": scifact, "scale": scale}
    if not parts.keys() >= set(names := sys.argv[1:] or parts):
        sys.exit(f"The parts are {' and '.join(parts)}.")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
