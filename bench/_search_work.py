"""The files, questions and scores that the search benchmarks share."""

import json
import math
import os
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from bundwall.sample import FOLDER
from tests.driver import Appliance

DATA = Path(os.environ.get("BUNDWALL_BENCH_DATA", "../shared/data"))
SCIFACT = DATA / "retrieval-scifact"
BUDGET = 3000  # Characters of results in which an answer must stand.


def lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def plant_questions() -> list[dict[str, Any]]:
    return [question for question in lines(FOLDER / "questions.jsonl") if question["answer"]]


def holds_answer(answer: str, texts: Iterable[str]) -> bool:
    shown = " ".join(" ".join(texts).split())[:BUDGET]
    return bool(re.search(rf"(?<!\w){re.escape(answer)}(?!\w)", shown, re.IGNORECASE))


def judgements() -> dict[str, set[str]]:
    """By SciFact claim, the names of the files that bear on it."""
    claims = {claim["_id"]: claim["text"] for claim in lines(SCIFACT / "queries.jsonl")}
    relevant = defaultdict(set)
    for row in (SCIFACT / "qrels.tsv").read_text().splitlines()[1:]:
        claim, abstract, _ = row.split("\t")
        relevant[claims[claim]].add(f"{abstract}.txt")
    return relevant


def write_abstracts(folder: Path, count: int | None = None) -> list[Path]:
    """The judged ones come first."""
    judged = set().union(*judgements().values())
    abstracts = sorted(lines(SCIFACT / "corpus.jsonl"), key=lambda each: f"{each['_id']}.txt" not in judged)
    folder.mkdir()
    for each in abstracts[:count]:
        (folder / f"{each['_id']}.txt").write_text(f"{each['title']}\n\n{each['text']}\n", encoding="utf-8")
    return sorted(folder.iterdir())


def ndcg(ranked: Sequence[str], relevant: set[str]) -> float:
    """At 10, of files in the order of their best passages."""
    gain = sum(
        1 / math.log2(at + 2) for at, name in enumerate([*dict.fromkeys(ranked)][:10]) if name in relevant
    )
    return gain / sum(1 / math.log2(at + 2) for at in range(min(len(relevant), 10)))


def search_each(appliance: Appliance, queries: Iterable[str], *options: object) -> list[dict[str, Any]]:
    file = appliance.home.root / "queries.txt"
    file.write_text("\n".join(queries), encoding="utf-8")
    return list(
        map(json.loads, appliance.run("search", "--batch", file, "--json", *options).stdout.splitlines())
    )


def spread(milliseconds: Sequence[float]) -> str:
    p95 = statistics.quantiles(milliseconds, n=20)[-1]
    return f"median {statistics.median(milliseconds):.1f} ms, 95th percentile {p95:.1f} ms"
