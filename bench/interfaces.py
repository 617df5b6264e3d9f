"""Each feature through the command line, gRPC and the console, on a small and a large input.

A figure is the median of a few rounds, after one that warms up. Arguments name the features to time.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench._features import Ways, features
from tests.driver import running

MOST_ROUNDS = 9
ENOUGH_SECONDS = 1.5  # A slow cell gets fewer rounds.


def milliseconds(work: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < MOST_ROUNDS and sum(times) < ENOUGH_SECONDS:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def main(*wanted: str) -> None:
    with tempfile.TemporaryDirectory() as scratch, running(Path(scratch, "state"), "--sample") as appliance:
        ways = Ways(appliance, Path(scratch))
        print(f"{'Feature':11}{'Input':34}{'First ms':>9}{'Command':>9}{'gRPC':>9}{'Console':>9}")
        for feature in features(ways):
            if wanted and feature.name not in wanted:
                continue
            for title, prepare in feature.inputs.items():
                if isinstance(given := prepare(), Path) and not given.exists():
                    print(f"{feature.name:11}{title:34}skipped: see BUNDWALL_BENCH_DATA")
                    continue
                started = time.perf_counter()
                (feature.grpc or feature.command)(given)
                first = (time.perf_counter() - started) * 1000
                cells = (
                    f"{milliseconds(partial(way, given)):9.0f}" if way else f"{'-':>9}"
                    for way in (feature.command, feature.grpc, feature.console)
                )
                print(f"{feature.name:11}{title:34}{first:9.0f}{''.join(cells)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
