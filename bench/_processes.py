"""What some processes and all their descendants hold and have used, from /proc."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from bundwall.launcher.probe import serving_pid
from bundwall.topology import SERVICES
from tests.driver import Appliance


def service_pids(appliance: Appliance) -> list[int]:
    return [pid for service in SERVICES if (pid := serving_pid(appliance.home, service))]


def megabytes(pids: Iterable[int], measure: str = "Pss") -> float:
    """`Pss` counts a shared page once, and `Rss` in each process."""
    texts = (_read(f"/proc/{pid}/smaps_rollup") for pid in _with_descendants(pids))
    return (
        sum(int(kb) for text in texts for kb in re.findall(rf"^{measure}: +(\d+)", text, re.M)) * 1024 / 1e6
    )


def peak_megabytes(pids: Iterable[int]) -> float:
    """The sum of the most that each living process has held."""
    texts = (_read(f"/proc/{pid}/status") for pid in _with_descendants(pids))
    return sum(int(kb) for text in texts for kb in re.findall(r"^VmHWM:\s+(\d+)", text, re.M)) * 1024 / 1e6


def descriptors(pids: Iterable[int]) -> int:
    return sum(len(_listed(f"/proc/{pid}/fd")) for pid in _with_descendants(pids))


def cpu_ms(pids: Iterable[int]) -> float:
    """Unlike the time waited, it hardly depends on other load. Children that have ended are included."""
    fields = (_read(f"/proc/{pid}/stat").rpartition(")")[2].split() for pid in _with_descendants(pids))
    return sum(int(ticks) for each in fields for ticks in each[11:15]) * 1000 / os.sysconf("SC_CLK_TCK")


def _with_descendants(pids: Iterable[int]) -> set[int]:
    family = list(pids)
    for pid in family:  # Grows as children are found.
        for thread in _listed(f"/proc/{pid}/task"):
            family += map(int, _read(thread / "children").split())
    return set(family)


def _read(path: Path | str) -> str:
    try:
        return Path(path).read_text()
    except OSError:  # A worker may end at any moment.
        return ""


def _listed(folder: str) -> list[Path]:
    try:
        return list(Path(folder).iterdir())
    except OSError:
        return []
