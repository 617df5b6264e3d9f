"""Bundwall and Open WebUI, each with its defaults, on the same files and queries, one after the other.

Open WebUI needs a virtual environment of its own, in ~/.cache/bundwall-bench/open-webui or wherever
BUNDWALL_OPEN_WEBUI says: `pip install torch==2.13.0 open-webui==0.12.4`. An argument sets how many abstracts.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download

from bench._processes import megabytes, service_pids
from bench._search_work import (
    BUDGET,
    DATA,
    SCIFACT,
    holds_answer,
    judgements,
    ndcg,
    plant_questions,
    search_each,
    write_abstracts,
)
from bundwall.sample import FOLDER
from tests.driver import running

PEER = Path(os.environ.get("BUNDWALL_OPEN_WEBUI", Path.home() / ".cache/bundwall-bench/open-webui"))
PEER_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PDFS = DATA / "industrial-docs"
ABSTRACTS = 1400
WARM_UP_SECONDS = 5  # Some services load their libraries once they are ready.
Work = dict[str, list[str]]


def prepare(scratch: Path, count: int) -> Work:
    abstracts = write_abstracts(scratch / "abstracts", count)
    names = {path.name for path in abstracts}
    return {
        "procedures": sorted(map(str, (FOLDER / "procedures").iterdir())),
        "questions": [question["question"] for question in plant_questions()],
        "abstracts": list(map(str, abstracts)),
        "claims": [claim for claim, relevant in judgements().items() if relevant <= names],
        "pdfs": [str(pdf.resolve()) for pdf in sorted(PDFS.glob("*.pdf")) if not pdf.name.startswith("scan")],
    }


def bundwall(scratch: Path, work: Work) -> dict[str, Any]:
    started = time.perf_counter()
    with running(scratch / "state") as appliance:
        results: dict[str, Any] = {"start_seconds": time.perf_counter() - started}
        time.sleep(WARM_UP_SECONDS)
        results["idle_megabytes"] = megabytes(service_pids(appliance))
        appliance.run("docs", "add", *work["procedures"])
        results["questions"] = search_each(appliance, work["questions"])
        appliance.run("docs", "add", *work["abstracts"], "--collection", "abstracts")
        results["claims"] = search_each(appliance, work["claims"], "--collection", "abstracts")
        results["megabytes"] = megabytes(service_pids(appliance))
        started = time.perf_counter()
        appliance.run("docs", "add", *work["pdfs"])
        results["ingest_seconds"] = time.perf_counter() - started
    return results


def open_webui(scratch: Path, work: Work) -> dict[str, Any]:
    model = snapshot_download(PEER_MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    (scratch / "work.json").write_text(json.dumps(work))
    alone = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
    with_loopback = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    run = [sys.executable, "-m", "bench._open_webui_run", str(PEER / "bin/open-webui"), model, str(scratch)]
    subprocess.run([*alone, *with_loopback, *run], check=True)
    return json.loads((scratch / "results.json").read_text())


def figures(work: Work, results: dict[str, Any]) -> dict[str, float]:
    relevant = judgements()
    claims = zip(work["claims"], results["claims"], strict=True)
    answered = zip(plant_questions(), results["questions"], strict=True)
    return {
        "Seconds to start on an empty folder (target: a third)": results["start_seconds"],
        "MB when idle": results["idle_megabytes"],
        "Seconds to make the text PDFs searchable (target: a quarter)": results["ingest_seconds"],
        "Median search in ms (target: a third)": statistics.median(each["ms"] for each in results["claims"]),
        f"MB after {len(work['abstracts'])} files (target: a third)": results["megabytes"],
        "nDCG@10 on those files": statistics.mean(
            ndcg([hit["document"] for hit in found["hits"]], relevant[claim]) for claim, found in claims
        ),
        f"Share of the sample's answers in the first {BUDGET} characters (target 0.8)": statistics.mean(
            holds_answer(asked["answer"], (hit["text"] for hit in found["hits"])) for asked, found in answered
        ),
    }


def main() -> None:
    if not (SCIFACT.is_dir() and PDFS.is_dir()):
        print(f"Skipped: {SCIFACT} or {PDFS} is missing. Name the data's folder in BUNDWALL_BENCH_DATA.")
        return
    with tempfile.TemporaryDirectory() as folder:
        work = prepare(Path(folder), int(sys.argv[1]) if sys.argv[1:] else ABSTRACTS)
        ours = figures(work, bundwall(Path(folder), work))
        if not (PEER / "bin/open-webui").exists():
            print(f"Open WebUI is skipped: it is not installed in {PEER}.")
            print(*(f"{title}: {value:.4g}" for title, value in ours.items()), sep="\n")
            return
        theirs = figures(work, open_webui(Path(folder), work))
    for title, value in ours.items():
        print(f"{title}: {value:.4g}; Open WebUI {theirs[title]:.4g}; ratio {value / theirs[title]:.2f}")


if __name__ == "__main__":
    main()
