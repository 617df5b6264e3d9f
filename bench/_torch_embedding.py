"""The peer of bench/embedding.py, run by its own Python: `TEXTS MODEL REVISION VECTORS`."""

import json
import statistics
import sys
import time
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

texts, name, revision, vectors = sys.argv[1:]
passages, queries = json.loads(Path(texts).read_bytes())
model = SentenceTransformer(name, revision=revision, device="cpu")
model.encode(passages[:16])


def seconds(work, batch_size):
    started = time.perf_counter()
    encoded = model.encode(work, batch_size=batch_size)
    return time.perf_counter() - started, encoded


rates = {}
for batch_size in (4, 32):  # The second is its default.
    taken, encoded = seconds(passages, batch_size)
    rates[batch_size] = len(passages) / taken
np.save(vectors, encoded)
query_ms = 1000 * statistics.median(seconds([query], 1)[0] for query in queries)
print(json.dumps({"rates": rates, "query_ms": query_ms}))
