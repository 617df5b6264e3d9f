"""Times a reader for bench/unstructured.py. As a script, in the peer's environment, it times the peer's."""

import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress

ROUNDS = 3  # The best counts, so imports and models are not included.


def timed(read: Callable[[str], str], files: list[str]) -> dict[str, tuple[float, str]]:
    """For each file that it can read, the CPU seconds and the text."""

    def once(file: str) -> tuple[float, str]:
        started = time.process_time()
        text = read(file)
        return time.process_time() - started, text

    results = {}
    for file in files:
        with suppress(Exception):
            results[file] = min(once(file) for _ in range(ROUNDS))
    return results


if __name__ == "__main__":
    from unstructured.partition.auto import partition

    print(json.dumps(timed(lambda file: " ".join(each.text for each in partition(file)), sys.argv[1:])))
