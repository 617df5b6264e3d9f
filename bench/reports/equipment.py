"""Fictional piping circuits and vessels, with real pipe schedules."""

from dataclasses import dataclass
from random import Random

from bench.reports.plan import Plan

WALLS_MM = {
    2: [5.54],
    3: [5.49, 7.62],
    4: [6.02, 8.56],
    6: [7.11, 10.97],
    8: [8.18, 12.7],
    10: [9.27, 12.7],
    12: [9.53, 10.31],
    16: [9.53, 12.7],
}
SERVICES = [
    ("H", "Make-up hydrogen", 1),
    ("LPG", "Propane to storage", 1),
    ("SG", "Sour gas to absorber", 1),
    ("P", "Hot vacuum residue", 1),
    ("AM", "Lean amine", 2),
    ("CS", "Spent caustic", 2),
    ("HC", "Light naphtha", 2),
    ("P", "Kerosene pumparound", 2),
    ("FO", "Fuel oil to tank farm", 3),
    ("GO", "Gas oil to jetty", 3),
]
VESSELS = [
    ("V", "Flare knock-out drum"),
    ("V", "Cold separator"),
    ("D", "Overhead accumulator"),
    ("D", "Feed surge drum"),
    ("C", "Amine absorber"),
    ("E", "Reboiler shell"),
    ("R", "Guard reactor"),
]
FITTINGS = [
    "Pipe",
    "90° LR elbow",
    "Bend, outer radius",
    "Equal tee",
    "Conc. reducer",
    "D/S of control valve",
    "Horizontal spool",
    "Vertical riser",
    "Near weld W3",
    "Dead leg",
    "U/S of orifice",
    "45° bend",
]
BRANCHES = ["Vent branch", "Drain nipple", "Bypass line", "Sample take-off"]
SHELL_PARTS = ["Shell ring 1", "Shell ring 2", "Shell at inlet", "Shell, vapour space", "Shell near saddle"]
HEADS = ["North head", "South head", "Dished end, crown", "Dished end, knuckle"]
NOZZLES = ["Inlet nozzle N1", "Outlet nozzle N3", "Manway neck", "Boot"]
POINT_NAMES = ["{}", "{:02}", "TP-{:02}", "TP{}", "A{}", "K{:02}", "MP {}", "{}.1", "{}0", "S-{}", "1{:02}"]
POINT_NAMES += ["CML-{:03}", "TML {}", "{}A", "W{}"]


@dataclass(frozen=True)
class Part:
    id: str
    description: str
    size: int | None
    nominal_mm: float
    required_mm: float


@dataclass(frozen=True)
class Asset:
    tag: str
    service: str
    piping_class: int | None
    parts: list[Part]


def invent(plan: Plan, rng: Random) -> Asset:
    name = rng.choice(POINT_NAMES)
    ids = [name.format(number) for number in range(1, plan.point_count + 1)]
    one_wall = plan.required in ("field", "footnote")
    return _vessel(ids, one_wall, rng) if plan.vessel else _circuit(ids, one_wall, rng)


def _circuit(ids: list[str], one_wall: bool, rng: Random) -> Asset:
    code, service, piping_class = rng.choice(SERVICES)
    size = rng.choice([size for size in WALLS_MM if size > 2])
    wall = rng.choice(WALLS_MM[size])
    required = round(wall * rng.uniform(0.38, 0.58), 1)
    branches = [] if one_wall else rng.sample(ids, max(2, len(ids) // 7))
    parts = [
        Part(name, rng.choice(BRANCHES), 2, WALLS_MM[2][0], 1.8)
        if name in branches
        else Part(name, rng.choice(FITTINGS), size, wall, required)
        for name in ids
    ]
    number, spec = rng.randint(1000, 9899), rng.choice(["A1A", "B2A", "A3B", "C1", "D2A", "CS1"])
    usual = f"{size}-{code}-{number}-{spec}"
    tag = rng.choice([usual] * 4 + [f'{size}"-{code}-{number}-{spec}', f"{code}-{number}-{size:02}"])
    return Asset(tag, service, piping_class, parts)


def _vessel(ids: list[str], one_wall: bool, rng: Random) -> Asset:
    letter, service = rng.choice(VESSELS)
    shell = rng.choice([12.0, 14.0, 16.0, 19.0, 22.0, 25.0])
    required = round(shell - rng.uniform(3.2, 5.5), 1)
    groups = [(SHELL_PARTS, shell, required), (HEADS, shell + 2, required + 0.6), (NOZZLES, 12.7, 6.8)]
    catalogue = [
        (description, shell, required) if one_wall else (description, nominal, least)
        for descriptions, nominal, least in groups[: 2 if one_wall else 3]
        for description in descriptions
    ]
    chosen = [catalogue[index * len(catalogue) // len(ids)] for index in range(len(ids))]
    parts = [Part(name, text, None, *walls) for name, (text, *walls) in zip(ids, chosen, strict=True)]
    number = rng.randint(101, 899)
    tag = rng.choice([f"{letter}-{number}{rng.randint(1, 9)}", f"{rng.randint(11, 48)}-{letter}-{number}"])
    return Asset(tag + rng.choice(["", "", "A", "B"]), service, None, parts)
