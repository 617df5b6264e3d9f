"""Seeded, fictional thickness reports in many layouts, each with its truth.

A report is made in steps: `kinds` draws a plan, `survey` invents the figures, `compose` words them as a
format-neutral sheet, a writer saves it, and `arithmetic` works out the truth. Nothing here imports the
product, so that agreement with it means something.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from random import Random

from bench.reports.arithmetic import assess
from bench.reports.compose import compose
from bench.reports.kinds import EXTRA_KINDS, KINDS, draw_plan
from bench.reports.refusals import REFUSALS
from bench.reports.survey import invent_survey
from bench.reports.wording import Split, Wording
from bench.reports.writers import WRITERS

__all__ = ["EXTRA_KINDS", "KINDS", "generate"]


def generate(
    split: Split, count: int, seed: int, folder: Path, kinds: Sequence[str] | None = None
) -> list[Path]:
    """Write `count` reports, taking `kinds` in turn, with NAME.json beside each. Returns the reports."""
    rotation = kinds or KINDS
    if unknown := set(rotation) - {*KINDS, *EXTRA_KINDS}:
        raise ValueError(f"Unknown kinds {sorted(unknown)}; choose from {[*KINDS, *EXTRA_KINDS]}")
    folder.mkdir(parents=True, exist_ok=True)
    return [_write(split, seed, index, rotation[index % len(rotation)], folder) for index in range(count)]


def _write(split: Split, seed: int, index: int, kind: str, folder: Path) -> Path:
    rng = Random(f"{split} {seed} {index} {kind}")
    plan = draw_plan(kind, rng)
    words = Wording(split, rng)
    truth: dict[str, object]
    if kind in REFUSALS:
        sheet, truth = REFUSALS[kind](words, rng), {"must_refuse": True}
    else:
        survey = invent_survey(plan, rng)
        sheet, truth = compose(survey, plan, words, rng), assess(survey)
        if plan.must_ask:
            truth["must_ask"] = [plan.must_ask]
        if plan.must_ask == "current_mm":
            truth["must_ask_point"] = survey.points[survey.marked].id
    suffix, write = WRITERS[plan.medium]
    path = folder / f"{split}_{seed}_{index:03}_{kind}{suffix}"
    write(sheet, plan, path, rng)
    path.with_suffix(".json").write_text(json.dumps({"file": path.name, "kind": kind, **truth}, indent=1))
    return path
