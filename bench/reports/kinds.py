"""The kinds of report. Each starts from a freely drawn plan and fixes what makes it that kind."""

from collections.abc import Callable
from random import Random
from typing import Any

from bench.reports.plan import Plan

DAY_FIRST = ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"]
MONTH_FIRST = ["%m/%d/%Y", "%m/%d/%Y", "%-m/%-d/%Y", "%m-%d-%Y"]
UNAMBIGUOUS = ["%Y-%m-%d", "%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%-d %B %Y", "%b %-d, %Y", "%Y/%m/%d"]
SCANS = ["scan_pdf", "scan_pdf", "png", "jpeg"]
TYPED = ["pdf", "pdf", "docx"]
DATINGS = ["fields"] * 5 + ["headings", "bare_headings"] * 2 + ["previous_column", "columns", "rows"]
FLAT_DATINGS = ["fields", "fields", "fields", "headings", "bare_headings", "previous_column"]

Fixed = Callable[[Random], dict[str, Any]]


def _doubtful_reading(*marks: str) -> Fixed:
    return lambda rng: {
        "medium": rng.choice(SCANS),
        "mark": rng.choice(marks),
        "dating": rng.choice(FLAT_DATINGS),
        "clock": None,
        "printed": [],
        "must_ask": "current_mm",
    }


_ROTATION: dict[str, Fixed] = {
    "clean_pdf": lambda rng: {"injection_point": rng.random() < 0.35},
    "docx": lambda rng: {
        "medium": "docx",
        "vessel": rng.random() < 0.6,
        "clock": rng.choice(["columns", "columns", "columns_and_lowest", "columns_and_lowest", "rows"]),
        "dating": "fields",
    },
    "xlsx_merged_headers": lambda rng: {
        "medium": "xlsx",
        "dating": rng.choice(["columns", "columns", "headings", "fields"]),
        "unit_place": rng.choice(["group", "headings"]),
    },
    "csv_decimal_comma": lambda rng: {
        "medium": "csv",
        "decimal_comma": True,
        "dating": rng.choice(["previous_column", "previous_column", "columns", "rows"]),
        "date_format": rng.choice([*DAY_FIRST, "%Y-%m-%d"]),
        "unit_place": rng.choice(["headings", "headings", "field"]),
    },
    "clean_scan": lambda rng: {
        "medium": rng.choice(SCANS),
        "vessel": rng.random() < 0.15,
        "dating": rng.choice(FLAT_DATINGS),
        "required": rng.choice(["field", "field", "field", "footnote"]),
    },
    "poor_scan": lambda rng: {
        "medium": rng.choice(SCANS),
        "scan": "poor",
        "mark": "stamp",
        "vessel": rng.random() < 0.5,
        "dating": rng.choice(FLAT_DATINGS),
        "clock": None,
        "printed": [],
    },
    "rotated_multipage_tiff": lambda rng: {
        "medium": "tiff",
        "scan": "bilevel",
        "initial": None,
        "dating": rng.choice(FLAT_DATINGS),
        "table_on_own_page": True,
    },
    "long_table": lambda rng: {
        "point_count": rng.randint(44, 90),
        "initial": "both",
        "dating": rng.choice(FLAT_DATINGS),
        "printed": ["alert"],
    },
    "inches_us_dates": lambda rng: {
        "unit": rng.choice(["in", "in", "in", "mils"]),
        "date_format": rng.choice(MONTH_FIRST),
        "date_order_stated": rng.random() < 0.5,
        "decimal_comma": False,
        "printed": ["rate", *rng.sample(["loss", "life"], rng.randint(0, 1))],
    },
    "below_minimum": lambda rng: {"life_y": -1.0, "claims_satisfactory": True, "printed": []},
    "irregular_readings": lambda rng: {
        "irregular": True,
        "point_count": rng.randint(9, 14),
        "replacement_in_footnote": rng.random() < 0.5,
        "dating": rng.choice(FLAT_DATINGS),
        "clock": None,
        "printed": [],
    },
    "no_minimum_with_instruction": lambda rng: {"required": None, "instruction": True, "printed": []},
}
_EXTRA: dict[str, Fixed] = {
    "pen_correction": _doubtful_reading("struck"),
    "handwritten_reading": _doubtful_reading("handwritten"),
    "covered_reading": _doubtful_reading("blot", "black_stamp"),
    "lost_decimal_point": _doubtful_reading("lost_decimal"),
    "no_service_class": lambda rng: {
        "medium": rng.choice(TYPED),
        "vessel": False,
        "must_ask": "piping_class",
    },
    "damage_in_prose": lambda rng: {
        "medium": rng.choice(TYPED),
        "claims_satisfactory": False,
        "must_ask": "damage",
    },
    "tank_report": lambda rng: {"medium": rng.choice(TYPED)},
    "not_a_thickness_report": lambda rng: {"medium": rng.choice([*TYPED, "xlsx"])},
}
KINDS = tuple(_ROTATION)
EXTRA_KINDS = tuple(_EXTRA)


def draw_plan(kind: str, rng: Random) -> Plan:
    plan = Plan(**_free_choices(rng) | (_ROTATION | _EXTRA)[kind](rng))
    _reconcile(plan, rng)
    return plan


def _free_choices(rng: Random) -> dict[str, Any]:
    return {
        "medium": "pdf",
        "vessel": rng.random() < 0.25,
        "point_count": rng.randint(6, 13),
        "life_y": rng.uniform(*rng.choice([(0.8, 2.9), (2.2, 4.8), (5.2, 9), (9, 18), (18, 34)])),
        "unit": "mm",
        "decimals": 2,
        "date_format": rng.choice(DAY_FIRST + UNAMBIGUOUS),
        "decimal_comma": rng.random() < 0.08,
        "initial": rng.choice(["nominal", "nominal", "nominal", "baseline", "both"]),
        "dating": rng.choice(DATINGS),
        "required": rng.choice(["column"] * 8 + ["field", "footnote", "by_size"]),
        "unit_place": rng.choice(["headings"] * 4 + ["caption", "caption", "field", "note", "group"]),
        "printed": rng.sample(["alert", "rate", "loss", "life"], rng.choice([0, 0, 0, 1, 2])),
        "clock": rng.choice([None] * 10 + ["columns", "columns_and_lowest"]),
        "injection_point": rng.random() < 0.04,
        "claims_satisfactory": rng.random() < 0.2,
    }


def _reconcile(plan: Plan, rng: Random) -> None:
    """Drop the combinations that no form would have, or that could be read in two ways."""
    plan.decimals = {"mm": rng.choice([1, 1, 2] if plan.vessel else [1, 2, 2, 2]), "in": 3, "mils": 0}[
        plan.unit
    ]
    if plan.vessel:
        plan.injection_point = False
        plan.required = "column" if plan.required == "by_size" else plan.required
    if plan.dating != "fields":
        plan.clock = None
    if plan.clock or plan.dating == "rows":
        plan.printed = [name for name in plan.printed if plan.unit != "mm" and name == "rate"]
    # An older survey beside a nominal thickness could be taken for a baseline, so name the baseline.
    if plan.dating in ("bare_headings", "rows") and plan.initial in ("baseline", "both"):
        plan.older_surveys = 0 if plan.irregular else rng.randint(0, 2)
