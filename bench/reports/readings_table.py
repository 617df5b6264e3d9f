"""Lays a survey's readings out as columns."""

from collections.abc import Iterable
from dataclasses import replace
from random import Random

from bench.reports.arithmetic import assess_point
from bench.reports.plan import Plan
from bench.reports.sheet import Cell, Column, Table, dated, figure, length
from bench.reports.survey import Point, Reading, Survey
from bench.reports.wording import Wording

UNIT_NAMES = {"mm": ["mm"], "in": ["in", "in.", "inch"], "mils": ["mils"]}
MISSING = ["N/A", "-", "--", "", "NR", "n/a", "No access", "Not taken", "N.M.", "NA", "—"]
BLANK = Cell("")


class ReadingsTable:
    def __init__(self, survey: Survey, plan: Plan, words: Wording, rng: Random, footnote_sign: str) -> None:
        self.survey, self.points, self.plan, self.words, self.rng = survey, survey.points, plan, words, rng
        self.footnote_sign = footnote_sign
        self.unit = rng.choice(UNIT_NAMES[plan.unit])
        self.unit_style = rng.choice(["{} ({})", "{} ({})", "{} [{}]", "{}, {}", "{}\n({})", "{}\n{}"])
        self.missing = Cell(rng.choice(MISSING))

    def build(self) -> Table:
        plan, rng = self.plan, self.rng
        names, limits, surveys = self._names(), self._limits(), self._surveys()
        if rng.random() < 0.25:
            surveys.reverse()
        history = [column for columns in surveys for column in columns]
        nominal = [self._nominal()] if plan.initial in ("nominal", "both") else []
        walls = rng.choice(
            [nominal + history + limits, nominal + limits + history, limits + nominal + history]
        )
        if plan.unit_place == "group":
            self._merge_under_unit(walls)
        columns = names + walls + self._examiner_results() + self._remarks()
        if plan.dating == "rows" or plan.clock == "rows":
            self._stretch(columns, history)
        in_caption = plan.unit_place == "caption"
        caption = self.words("caption_with_unit", unit=self.unit) if in_caption else self.words("caption")
        return Table(caption, columns)

    def _wall(self, heading: str, values: Iterable[float | None], group: str = "") -> Column:
        if self.plan.unit_place == "headings":
            heading = self.unit_style.format(heading, self.unit)
        cells = [self.missing if value is None else figure(value, self.plan) for value in values]
        return Column(heading, cells, group)

    def _merge_under_unit(self, walls: list[Column]) -> None:
        walls = [column for column in walls if any(isinstance(cell.value, float) for cell in column.cells)]
        shared = self.plan.dating in ("fields", "headings", "bare_headings") and not self.plan.clock
        for column in walls:
            if shared:
                column.group = f"{self.words('wall_group')} ({self.unit})"
            else:
                column.heading = self.unit_style.format(column.heading, self.unit)

    def _names(self) -> list[Column]:
        points, words = self.points, self.words
        columns = [Column(words("id"), [Cell(point.id) for point in points], prose=True)]
        if self.rng.random() < 0.85:
            cells = [Cell(point.description) for point in points]
            columns.append(Column(words("description"), cells, prose=True))
        if self.plan.required == "by_size" or (not self.plan.vessel and self.rng.random() < 0.3):
            style = self.rng.choice(['{}"', '{}"', "{} in"])
            columns.append(Column(words("size"), [Cell(style.format(point.size)) for point in points]))
        lettered = points[0].id[0].isalpha()
        if lettered and self.plan.dating != "rows" and not self.plan.clock and self.rng.random() < 0.2:
            columns.insert(0, Column(words("serial"), [Cell(str(n + 1), n + 1) for n in range(len(points))]))
        return columns

    def _nominal(self) -> Column:
        # "As built" and the like stand for a nominal thickness only where no baseline competes with them.
        role = "nominal" if self.plan.initial == "both" else self.rng.choice(["nominal", "original"])
        return self._wall(self.words(role), [p.nominal.thickness for p in self.points if p.nominal])

    def _limits(self) -> list[Column]:
        required = [point.required for point in self.points if point.required]
        columns = [self._wall(self.words("required"), required)] if self.plan.required == "column" else []
        if "alert" in self.plan.printed:
            columns.append(self._wall(self.words("alert"), [value * 1.2 for value in required]))
        self.rng.shuffle(columns)
        return columns

    def _surveys(self) -> list[list[Column]]:
        """The columns of each survey, oldest first."""
        if self.plan.dating == "rows":
            return [self._row_per_survey()]
        points = self.points
        history = [("baseline", [p.baseline for p in points if p.baseline])]
        history += [("older", [p.older[index] for p in points]) for index in range(self.plan.older_surveys)]
        history.append(("previous", [p.previous for p in points if p.previous]))
        surveys = [self._survey(role, readings) for role, readings in history if readings]
        if self.plan.clock:
            return [*surveys, self._clock_readings()]
        current = self._survey("current", [Reading(p.current or 0.0, self.survey.day) for p in points])
        self._annotate(next(column for column in current if isinstance(column.cells[0].value, float)))
        return [*surveys, current]

    def _survey(self, role: str, readings: list[Reading]) -> list[Column]:
        plan, words = self.plan, self.words
        values, days = [r.thickness for r in readings], [dated(r.day, plan) for r in readings]
        if plan.dating == "bare_headings" and role != "baseline":
            return [self._wall(days[0].text, values)]
        if plan.dating in ("headings", "bare_headings"):
            column = self._wall(words(role), values)
            return [replace(column, heading=f"{column.heading}\n{days[0].text}")]
        if plan.dating == "columns" and plan.medium != "csv":
            group = words(f"{role}_group")
            return [Column(words("sub_date"), days, group), self._wall(words("sub_wall"), values, group)]
        if plan.dating == "columns" or (plan.dating == "previous_column" and role == "previous"):
            return [Column(words(f"{role}_date"), days), self._wall(words(role), values)]
        return [self._wall(words(role), values)]

    def _annotate(self, current: Column) -> None:
        for index, point in enumerate(self.points):
            cell = current.cells[index]
            if point.current is None:
                cell = self.missing
            elif point.replacement and self.footnote_sign:
                cell = Cell(cell.text + self.footnote_sign)
            current.cells[index] = replace(cell, marked=bool(self.plan.mark) and index == self.survey.marked)

    def _around(self, point: Point) -> list[float]:
        """Four readings whose lowest is the point's current thickness."""
        lowest = point.current or 0.0
        readings = [lowest] + [lowest * self.rng.uniform(1.005, 1.05) for _ in range(3)]
        return self.rng.sample(readings, 4)

    def _clock_readings(self) -> list[Column]:
        words, positions = self.words, self.words("clock_positions").split(";")
        around = [self._around(point) for point in self.points]
        if self.plan.clock == "rows":
            return [
                Column(words("clock"), [Cell(name) for _ in around for name in positions]),
                self._wall(words("current"), [value for four in around for value in four]),
            ]
        group = words("current_group")
        columns = [self._wall(name, [four[i] for four in around], group) for i, name in enumerate(positions)]
        if self.plan.clock == "columns_and_lowest":
            columns.append(self._wall(words("lowest"), [min(four) for four in around], group))
        return columns

    def _row_per_survey(self) -> list[Column]:
        newest_first = self.rng.random() < 0.3
        readings, notes = [], []
        for point in self.points:
            current = Reading(point.current or 0.0, self.survey.day)
            history = [r for r in (point.baseline, *point.older, point.previous, current) if r]
            for reading in reversed(history) if newest_first else history:
                readings.append(reading)
                notes.append(Cell(self.words("baseline_group" if reading is point.baseline else "routine")))
        columns = [
            Column(self.words("sub_date"), [dated(reading.day, self.plan) for reading in readings]),
            self._wall(self.words("sub_wall"), [reading.thickness for reading in readings]),
        ]
        if self.points[0].baseline:
            columns.insert(0, Column(self.words("survey_type"), notes, prose=True))
        return columns

    def _stretch(self, columns: list[Column], history: list[Column]) -> None:
        """Give each point several rows: its own cells are repeated, or left blank after the first."""
        rows_each = max(len(column.cells) for column in history) // len(self.points)
        repeat = self.plan.medium == "csv" or self.rng.random() < 0.6
        for column in columns:
            if len(column.cells) == len(self.points):
                column.cells = [
                    c if repeat or n == 0 else BLANK for c in column.cells for n in range(rows_each)
                ]

    def _examiner_results(self) -> list[Column]:
        plan, words = self.plan, self.words
        rows = [assess_point(point, self.survey) for point in self.points]
        columns = []
        if "loss" in plan.printed:
            losses = [(row["previous_mm"] - row["current_mm"]) / self.survey.mm_per_unit for row in rows]
            columns.append(Column(f"{words('loss')} ({self.unit})", [figure(loss, plan) for loss in losses]))
        if "rate" in plan.printed:
            unit, scale, places = ("mm/yr", 1, 3) if plan.unit == "mm" else ("mpy", 1 / 0.0254, 1)
            rates = [row["long_term_rate_mm_y"] or row["short_term_rate_mm_y"] or 0 for row in rows]
            columns.append(
                Column(f"{words('rate')} ({unit})", [figure(r * scale, plan, places) for r in rates])
            )
        if "life" in plan.printed:
            # Stale on purpose: the examiner's own results are never the truth.
            lives = [(row["remaining_life_y"] or 0) * 1.15 for row in rows]
            columns.append(Column(words("life"), [figure(life, plan, 1) for life in lives]))
        return columns

    def _remarks(self) -> list[Column]:
        if not self.plan.irregular and self.rng.random() < 0.85:
            return []
        cells = []
        for point in self.points:
            text = self.words("harmless_remark") if self.rng.random() < 0.2 else ""
            if point.current is None:
                text = self.words("missing_remark")
            elif point.replacement and not self.plan.replacement_in_footnote:
                fitted, wall = point.replacement.day, point.replacement.thickness
                text = self.words(
                    "replaced_remark", date=dated(fitted, self.plan).text, wall=length(wall, self.plan)
                )
            cells.append(Cell(text))
        return [Column(self.words("remarks"), cells, prose=True)]
