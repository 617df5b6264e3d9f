"""A fictional plant's three optical-inspection lines. Line 2's light fades in the last two weeks."""

import csv
import io
import random
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from pathlib import Path

MANUALS = Path(__file__).with_name("line_manuals")
DAYS, FADED_DAYS = 91, 14
_DEFECTS = {"Scratch": 9, "Particle": 7, "Misalignment": 4, "Low contrast": 2, "Crack": 1}
_STATES = {"Running": 14, "Idle": 3, "Down": 2, "Maintenance": 1}
_SHIFTS = {6: "Day", 14: "Evening", 22: "Night"}
_PRODUCTS = ("Lens", "Prism", "Filter")
Row = list[object]


def tables(today: date) -> dict[str, bytes]:
    """CSV files by name, for the thirteen weeks before `today`. The figures never vary."""
    chance, first = random.Random(8), datetime.combine(today - timedelta(DAYS), time())
    production: list[Row] = [
        ["time", "line", "lot", "product", "shift", "inspected", "passed", "failed", "cycle_time [s]"]
    ]
    defects: list[Row] = [["time", "line", "lot", "product", "shift", "defect_type", "quantity"]]
    for day in range(DAYS):
        for hour, shift in _SHIFTS.items():
            for line in (1, 2, 3):
                lot = [first + timedelta(day, hours=hour), f"Line {line}", f"B{len(production):04}"]
                lot += [chance.choice(_PRODUCTS), shift]
                inspected = chance.randint(380, 520)
                found = Counter(
                    chance.choices(list(_DEFECTS), list(_DEFECTS.values()), k=chance.randint(5, 15))
                )
                if line == 2 and day >= DAYS - FADED_DAYS:
                    found["Low contrast"] += chance.randint(18, 32)
                failed, cycle = found.total(), round(chance.gauss(4 + line / 5, 0.15), 2)
                production.append([*lot, inspected, inspected - failed, failed, cycle])
                defects += [[*lot, *each] for each in sorted(found.items())]
    states: list[Row] = [["machine", "line", "start", "end", "state"], *_states(chance, first)]
    files = {"production.csv": production, "defects.csv": defects, "machine_states.csv": states}
    return {name: _as_csv(rows) for name, rows in files.items()}


def _states(chance: random.Random, first: datetime) -> Iterator[Row]:
    last = first + timedelta(DAYS)
    for line in (1, 2, 3):
        start = first
        while start < last:
            (state,) = chance.choices(list(_STATES), list(_STATES.values()))
            minutes = chance.randint(240, 900) if state == "Running" else chance.randint(15, 180)
            end = min(start + timedelta(minutes=minutes), last)
            if chance.random() > 0.02:  # Now and then the logger was off.
                yield [f"AOI-{line}", f"Line {line}", start, end, state]
            start = end


def _as_csv(rows: list[Row]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
