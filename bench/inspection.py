"""The main job through the real command: accuracy on sample and held-out reports, time and memory."""

import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from bench._processes import megabytes, service_pids
from bench.reports import EXTRA_KINDS, generate
from bench.reports.scoring import Outcome, Score, score
from bundwall.sample import FOLDER
from tests.driver import Appliance

SAMPLES = FOLDER / "reports"
HELD_OUT_SEED = 4049
ONE_PAGE_SCANS = ("clean_scan", "poor_scan")
SCANS = (*ONE_PAGE_SCANS, "rotated_multipage_tiff")


def judge(appliance: Appliance, truth_file: Path) -> tuple[Score, float]:
    """The score, and the seconds from starting the command to its exit with the files written."""
    truth = json.loads(truth_file.read_text())
    with tempfile.TemporaryDirectory() as out:
        started = time.monotonic()
        arguments = ("inspect", truth_file.with_name(truth["file"]), "--out", out, "--no-summary", "--json")
        done = appliance.run(*arguments, check=False)
        seconds = time.monotonic() - started
    if "internal error" in done.stderr:
        raise RuntimeError(f"{truth['file']}: {done.stderr}")
    return score(truth, json.loads(done.stdout) if done.returncode == 0 else {"error": done.stderr}), seconds


def _report(title: str, appliance: Appliance, truths: list[Path]) -> None:
    outcomes: Counter[Outcome] = Counter()
    seconds: dict[str, list[float]] = {"text report (target 2 s)": [], "one-page scan (target 4 s)": []}
    text, scan = seconds.values()
    for truth in truths:
        result, took = judge(appliance, truth)
        outcomes[result.outcome] += 1
        kind = json.loads(truth.read_text())["kind"]
        if kind in ONE_PAGE_SCANS:
            scan.append(took)
        elif kind not in (*SCANS, *EXTRA_KINDS):
            text.append(took)
        if result.outcome != Outcome.RIGHT:
            print(f"  {truth.stem}: {result.outcome} {'; '.join(map(str, result.wrong[:2]))}")
    print(f"{title}, {len(truths)}:", ", ".join(f"{outcomes[each]} {each}" for each in Outcome))
    for name, times in seconds.items():
        if times:
            print(f"  {name}: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")


def _timed(appliance: Appliance, *arguments: object) -> float:
    started = time.monotonic()
    appliance.run(*arguments)
    return time.monotonic() - started


def main(seed: int = HELD_OUT_SEED, count: int = 72) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        held_out = generate("held_out", count, seed, Path(scratch, "held_out"))
        doubtful = generate("held_out", 2 * len(EXTRA_KINDS), seed, Path(scratch, "doubtful"), EXTRA_KINDS)
        appliance = Appliance(Path(scratch, "state"))
        try:
            print(f"up --sample, first time: {_timed(appliance, 'up', '--sample'):.2f} s")
            appliance.run("down")
            print(f"up (target 5 s): {_timed(appliance, 'up'):.2f} s")
            judge(appliance, SAMPLES / "r09.json")  # The time targets are for a warm appliance.
            _report("Samples", appliance, sorted(SAMPLES.glob("*.json")))
            _report("Held-out layouts", appliance, [path.with_suffix(".json") for path in held_out])
            _report(
                "To be asked about or refused", appliance, [path.with_suffix(".json") for path in doubtful]
            )
            proportional, resident = (
                round(megabytes(service_pids(appliance), each)) for each in ("Pss", "Rss")
            )
            print(
                f"Memory after all these (target 1,000 MB): {proportional} MB PSS, {resident} MB summed RSS"
            )
            cold, warm = (_timed(appliance, "inspect", SAMPLES / name) for name in ("r01.pdf", "r17.pdf"))
            print(f"Text report with its summary: {cold:.2f} s with the model loading, then {warm:.2f} s")
        finally:
            appliance.run("down")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
