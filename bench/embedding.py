"""Embedding through gRPC, beside sentence-transformers on PyTorch, on SciFact's abstracts and queries."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from bundwall.home import models_folder
from bundwall.models.text_encoders import EMBEDDER
from bundwall.runtime.channel import open_channel
from bundwall.topology import socket_path
from bundwall.v1.inference_pb2 import EmbedRequest
from bundwall.v1.inference_pb2_grpc import InferenceStub
from tests.driver import Appliance

DATA = Path(os.environ.get("BUNDWALL_BENCH_DATA", "../shared/data")) / "retrieval-scifact"
PEER = models_folder().parent / "bench" / "sentence-transformers"
PASSAGES, QUERIES = 256, 100


def first_texts(name: str, count: int) -> list[str]:
    rows = map(json.loads, (DATA / name).read_bytes().splitlines()[:count])
    return [f"{row.get('title', '')} {row['text']}".strip() for row in rows]


def ours(appliance: Appliance, passages: list[str], queries: list[str]) -> tuple[float, float, np.ndarray]:
    """Passages a second, a query's milliseconds and the vectors, called as the retrieval service does."""
    channel = open_channel(
        socket_path(appliance.home.sockets, "retrieval", "inference"), "inference", patient=True
    )

    def embed(texts: list[str]) -> tuple[float, bytes]:
        started = time.perf_counter()
        reply = InferenceStub(channel).Embed(EmbedRequest(texts=texts), timeout=600)
        return time.perf_counter() - started, reply.vectors

    embed(passages[:16])
    seconds, vectors = embed(passages)
    query_ms = 1000 * statistics.median(embed([query])[0] for query in queries)
    return len(passages) / seconds, query_ms, np.frombuffer(vectors, "<f4").reshape(len(passages), -1)


def install_peer() -> bool:
    if not (PEER / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", PEER], check=True)
        install = [PEER / "bin/pip", "install", "--quiet", "torch==2.13.0", "sentence-transformers==6.3.0"]
        if subprocess.run(install, check=False).returncode:
            return False
        (PEER / "ready").touch()
    return True


def compare(scratch: Path, texts: list[list[str]], rate: float, vectors: np.ndarray) -> None:
    given, theirs = scratch / "texts.json", scratch / "vectors.npy"
    given.write_text(json.dumps(texts))
    script = Path(__file__).with_name("_torch_embedding.py")
    command = [PEER / "bin/python", "-P", script, given, EMBEDDER.repository, EMBEDDER.revision, theirs]
    peer = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    rates = ", ".join(f"{each:.1f} passages/s in batches of {size}" for size, each in peer["rates"].items())
    print(f"sentence-transformers: {rates}; a query in {peer['query_ms']:.1f} ms")
    print(f"Against its best (target 4x): {rate / max(peer['rates'].values()):.1f}x")
    cosines = (vectors * np.load(theirs)).sum(axis=1)
    print(f"Cosine between its vectors and ours: mean {cosines.mean():.4f}, least {cosines.min():.4f}")


def main() -> None:
    if not DATA.is_dir():
        print(f"Skipped: {DATA} is absent. Name the data's folder in BUNDWALL_BENCH_DATA.")
        return
    texts = [first_texts("corpus.jsonl", PASSAGES), first_texts("queries.jsonl", QUERIES)]
    with tempfile.TemporaryDirectory() as scratch:
        appliance = Appliance(scratch)
        try:
            appliance.run("up")
            rate, query_ms, vectors = ours(appliance, *texts)
        finally:
            appliance.run("down")
        print(f"{EMBEDDER.name}: {rate:.1f} passages/s; a query in {query_ms:.1f} ms")
        if install_peer():
            compare(Path(scratch), texts, rate, vectors)
        else:
            print("Skipped the comparison: sentence-transformers could not be installed.")


if __name__ == "__main__":
    main()
