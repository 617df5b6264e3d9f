"""How well and how fast `bundwall pid read` reads the OPEN100 sheets, and then the DEXPI reference sheet.

Run: python -m bench.pid [SHEET ...], where a sheet is a number or "dexpi". With none, all are read.
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from statistics import mean

from bench import _pid_dexpi
from bench._pid_score import DATA, KINDS, TUNING, Tally, labelled, link_tally, printed, symbol_tallies
from bench._processes import cpu_ms, peak_megabytes
from tests.driver import Appliance, running

DEXPI = "dexpi"


@dataclass(frozen=True)
class Reading:
    symbols: dict[str, Tally]  # By kind.
    links: Tally
    seconds: float
    cpu_seconds: float
    megabytes: float


def read(appliance: Appliance, sheet: str) -> Reading:
    intake = [appliance.pid("intake")]
    started, cpu, peak = time.perf_counter(), cpu_ms(intake), 0.0
    with ThreadPoolExecutor(1) as beside:
        command = beside.submit(appliance.json, "pid", "read", DATA / f"{sheet}.png")
        while wait([command], 0.05).not_done:  # A large worker is retired as soon as it has answered.
            peak = max(peak, peak_megabytes(intake))
    seconds, cpu = time.perf_counter() - started, cpu_ms(intake) - cpu
    found, truth = printed(command.result()), labelled(DATA / f"{sheet}.graphml")
    return Reading(symbol_tallies(found, truth), link_tally(found, truth), seconds, cpu / 1000, peak)


def row(name: str, readings: list[Reading]) -> str:
    symbols = sum((tally for each in readings for tally in each.symbols.values()), Tally())
    links = sum((each.links for each in readings), Tally())
    seconds, cpu = mean(each.seconds for each in readings), mean(each.cpu_seconds for each in readings)
    peak = max(each.megabytes for each in readings)
    return f"| {name} | {symbols} | {links} | {seconds:.1f} | {cpu:.1f} | {peak:.0f} |"


def open100(sheets: list[str]) -> None:
    with tempfile.TemporaryDirectory() as state, running(state) as appliance:
        readings = {sheet: read(appliance, sheet) for sheet in sheets}
    print("| Sheet | Symbol F1 | Link F1 | Seconds a sheet | CPU seconds of intake | Peak MB of intake |")
    print("|---|---|---|---|---|---|")
    print("| Target | 0.85 | 0.70 | 10 | | 2000 |")
    for name, tuned in (("tuning", True), ("kept aside", False)):
        group = {sheet: reading for sheet, reading in readings.items() if (sheet in TUNING) == tuned}
        for sheet, reading in group.items():
            print(row(f"{sheet}, {name}", [reading]))
        if group:
            print(row(f"All {name}", list(group.values())))
    for kind in KINDS:
        print(f"F1 of {kind}:", sum((reading.symbols[kind] for reading in readings.values()), Tally()))


def main() -> None:
    present = sorted((path.stem for path in DATA.glob("*.graphml")), key=int)
    chosen = sys.argv[1:] or [*present, DEXPI]
    if not present:
        print(f"OPEN100: skipped, since {DATA} is absent. Name the data's folder in BUNDWALL_BENCH_DATA.")
    elif unknown := set(chosen) - {*present, DEXPI}:
        sys.exit(f"There are no labels for {', '.join(sorted(unknown))}. Choose from {', '.join(present)}.")
    elif sheets := [sheet for sheet in chosen if sheet != DEXPI]:
        open100(sheets)
    if DEXPI in chosen:
        _pid_dexpi.main()


if __name__ == "__main__":
    main()
