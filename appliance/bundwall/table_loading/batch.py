"""The steps of loading. The folder holds `upload`, and gets parts/*.parquet and perhaps summary.parquet."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

import duckdb

from bundwall.errors import InvalidInput
from bundwall.table_loading.cells import BLANKS, Cells, Reading
from bundwall.table_loading.columns import MOST_VALUES, WEIGHT, Column, literal, quoted
from bundwall.table_loading.outcome import (
    MOST_PROBLEMS,
    PARQUET,
    WORKBOOKS,
    Ambiguous,
    Order,
    Outcome,
    Question,
)
from bundwall.table_loading.sources import LINE, TOTAL, Delimited, Source, check_width, workbook

LARGE_BYTES = 8_000_000  # From here on, a CSV file is first tried without the line-by-line check.
LARGE_ROWS = 200_000
_UNIT = re.compile(r"(.+?)\s*(?:\[([^\]]{1,12})\]|[(（]([^)）]{1,12})[)）])")
_SUFFIX = re.compile(r".+_(mm|um|kg|ms|s|sec|bar|psi|kpa|rpm|kw|kwh|pct)", re.I)


class Loader:
    def __init__(self, folder: Path, order: Order) -> None:
        self._folder, self._order, self._upload = folder, order, folder / "upload"
        self._parts = literal(f"{folder}/parts/*.parquet")
        self._earlier = f"read_parquet({literal(f'{folder}/earlier/*')}, union_by_name=true)"
        self._large = self._upload.stat().st_size > LARGE_BYTES
        limits = {
            "memory_limit": "450MB",
            "threads": "2" if self._large else "1",
            "temp_directory": f"{folder}/tmp",
        }
        self._db = duckdb.connect(config={**limits, "autoinstall_known_extensions": False})
        self._db.execute(
            f"SET allowed_directories=[{literal(str(folder))}]; SET enable_external_access=false"
        )
        self._db.execute(f"SET enable_progress_bar=false; SET preserve_insertion_order={not self._large}")

    def load(self) -> Outcome:
        with self._upload.open("rb") as file:
            magic = file.read(4)
        outcome = Outcome()
        if magic == PARQUET:
            return self._convert(self._parquet(), outcome)
        if magic in WORKBOOKS:
            return self._convert(
                workbook(self._upload, self._order.answers.get("sheet", ""), outcome), outcome
            )
        text = Delimited(self._upload)
        if self._large and (direct := text.direct()):
            with suppress(duckdb.InvalidInputException, duckdb.ConversionException):
                return self._convert(direct, Outcome(), stop_at_a_fault=True)
        return self._convert(text.checked(outcome), outcome)

    def drop_repeats(self, outcome: Outcome) -> Outcome:
        """Against earlier/*.parquet. Rows that are alike may be a longer export or new events, so it asks."""
        names = ", ".join(quoted(c.name) for c in outcome.columns)
        self._write(
            f"SELECT {names} FROM {self._parts} EXCEPT ALL SELECT {names} FROM {self._earlier}", "new"
        )
        new = self._one(f"SELECT count(*) FROM {literal(f'{self._folder}/new/*.parquet')}")[0]
        repeated, answer = outcome.rows - new, self._order.answers.get("repeats")
        if not repeated or (new and answer == "keep"):
            return outcome
        if new and not answer:
            text = (
                f"{repeated:,} of its {outcome.rows:,} rows are the same as stored ones. Skip or keep them?"
            )
            raise Ambiguous("repeats", text, ["skip", "keep"])
        shutil.rmtree(self._folder / "parts")
        (self._folder / "new").rename(self._folder / "parts")
        outcome.repeated = repeated
        return self._survey(outcome)

    def merge(self) -> Outcome:
        self._write(f"FROM {self._earlier}", "parts")
        return Outcome(rows=self._one(f"SELECT count(*) FROM {self._parts}")[0])

    def _parquet(self) -> Source:
        file = f"read_parquet({literal(str(self._upload))}, file_row_number=true)"
        names = [row[0] for row in self._db.execute(f"DESCRIBE FROM {file}").fetchall()][:-1]
        check_width(names)
        cells = ", ".join(f"{quoted(name)} AS c{place}" for place, name in enumerate(names))
        return Source(f"(SELECT {cells}, file_row_number + 1 AS {LINE} FROM {file})", names, "point")

    def _convert(self, source: Source, outcome: Outcome, stop_at_a_fault: bool = False) -> Outcome:
        self._db.execute(f"CREATE OR REPLACE VIEW raw AS FROM {source.sql}")
        self._db.execute("CREATE OR REPLACE TABLE head AS FROM raw LIMIT 50000")
        cells = Cells(self._db, self._order.answers, source.decimal)
        readings = self._readings(source, cells, outcome)
        if outcome.questions:
            return outcome
        outcome.time_zone = cells.time_zone
        typed = (
            f"(SELECT *, {', '.join(f'{each.sql} AS v{cell}' for cell, each in readings.items())} FROM raw)"
        )
        faults = [
            f"WHEN v{cell} IS NULL AND lower(trim({cell}::VARCHAR)) NOT IN {BLANKS} THEN "
            f"{literal(f'{column.name} is not a {column.type}: ')} || left({cell}::VARCHAR, 40)"
            for cell, column in zip(readings, outcome.columns, strict=True)
            if column.type != "text"
        ]
        if stop_at_a_fault:  # Nothing else has looked for a row of totals.
            first = f"coalesce({', '.join(readings)})"
            may_be = "true" if outcome.columns[0].type == "text" else "c0 IS NULL"
            total = literal(f"(?i) *(?:{TOTAL.pattern}) *")
            faults.append(f"WHEN {may_be} AND regexp_full_match({first}, {total}) THEN 'a total'")
        fault = f"CASE WHEN false THEN '' {' '.join(faults)} END"
        filled = " OR ".join(f"v{cell} IS NOT NULL" for cell in readings)
        otherwise = "error('fault')" if stop_at_a_fault else "false"
        names = (f"v{cell} AS {quoted(c.name)}" for cell, c in zip(readings, outcome.columns, strict=True))
        sound = f"CASE WHEN {fault} IS NULL THEN {filled} ELSE {otherwise} END"
        self._write(f"SELECT {', '.join(names)} FROM {typed} WHERE {sound}", "parts")
        if not stop_at_a_fault:
            bad = f"SELECT {LINE}, {fault} AS why, count(*) OVER () FROM {typed} WHERE why IS NOT NULL"
            found = self._db.execute(f"{bad} ORDER BY 1 LIMIT {MOST_PROBLEMS}").fetchall()
            outcome.malformed += found[0][2] if found else 0
            problems = outcome.problems + [(line, why) for line, why, _ in found]
            outcome.problems = sorted(problems)[:MOST_PROBLEMS]
        return self._survey(outcome)

    def _readings(self, source: Source, cells: Cells, outcome: Outcome) -> dict[str, Reading]:
        known = {column.name.lower(): column for column in self._order.columns}
        readings, questions = dict[str, Reading](), dict[str, Question]()
        for place, heading in enumerate(source.headings):
            if not heading and not cells.samples.get(f"c{place}"):
                continue
            name, unit = _name_and_unit(heading or f"column {place + 1}", source.headings)
            earlier = known.get(name.lower())
            wanted = earlier.type if earlier and (earlier.low or earlier.type != "text") else ""
            try:
                reading = cells.reading(
                    f"c{place}", name, wanted or self._order.answers.get(f"type:{name}", "")
                )
            except Ambiguous as doubt:
                questions.setdefault(doubt.question.key, doubt.question)
                continue
            readings[f"c{place}"] = reading
            name = earlier.name if earlier else name
            outcome.columns.append(Column(name=name, type=reading.type, unit=unit or reading.unit))
        names = [column.name.lower() for column in outcome.columns]
        if twice := next((name for name in names if names.count(name) > 1 or name == WEIGHT), None):
            raise InvalidInput("SAME_NAME", f"Two columns would be called {twice}.", "Rename one.")
        outcome.questions = list(questions.values())
        return readings

    def _survey(self, outcome: Outcome) -> Outcome:
        """Each column's range and values, by which questions are understood."""
        outcome.rows = self._one(f"SELECT count(*) FROM {self._parts}")[0]
        outcome.summary_columns = []
        for column in outcome.columns:
            name = quoted(column.name)
            filled, low, high = self._one(
                f"SELECT count({name}), min({name}), max({name}) FROM {self._parts}"
            )
            column.blanks = outcome.rows - filled
            column.low, column.high = (str(low)[:40], str(high)[:40]) if filled else ("", "")
            if column.type == "text" and (outcome.rows < LARGE_ROWS or self._variety(name) <= MOST_VALUES):
                distinct = f"SELECT DISTINCT {name} FROM {self._parts} WHERE {name} IS NOT NULL"
                values = [
                    row[0] for row in self._db.execute(f"{distinct} LIMIT {MOST_VALUES + 1}").fetchall()
                ]
                short = len(values) <= MOST_VALUES and all(len(value) <= 200 for value in values)
                column.values = sorted(values) if short else None
            elif column.type == "number" and filled and {low, high} <= {0, 1}:
                between = self._one(f"SELECT count(*) FROM {self._parts} WHERE {name} NOT IN (0, 1)")[0]
                column.type = "number" if between else "flag"
        if outcome.rows >= LARGE_ROWS:
            self._summarise(outcome)
        return outcome

    def _summarise(self, outcome: Outcome) -> None:
        """Sums by day and category, from which counts and yields come without reading every row."""
        kept: dict[str, str] = {}
        for column in outcome.columns:
            name = quoted(column.name)
            if column.is_moment and not any("date_trunc" in each for each in kept.values()):
                kept[column.name] = f"date_trunc('day', {name})::TIMESTAMP AS {name}"
            elif column.type == "flag" or (column.type == "text" and self._variety(name) <= MOST_VALUES):
                kept[column.name] = name
            elif column.type == "number" and not column.blanks:
                kept[column.name] = f"sum({name}) AS {name}"
        sums = f"SELECT {', '.join([*kept.values(), f'count(*) AS {WEIGHT}'])} FROM"
        trial = f"SELECT count(*) FROM ({sums} (FROM {self._parts} LIMIT {LARGE_ROWS}) GROUP BY ALL)"
        if self._one(trial)[0] < LARGE_ROWS / 4:
            target = literal(f"{self._folder}/summary.parquet")
            self._db.execute(f"COPY ({sums} {self._parts} GROUP BY ALL) TO {target}")
            outcome.summary_columns = list(kept)

    def _variety(self, name: str) -> int:
        return self._one(
            f"SELECT count(DISTINCT {name}) FROM (SELECT {name} FROM {self._parts} LIMIT 100000)"
        )[0]

    def _write(self, select: str, folder: str) -> None:
        shutil.rmtree(self._folder / folder, ignore_errors=True)
        (self._folder / folder).mkdir()
        many = f"{literal(f'{self._folder}/{folder}')} (FORMAT parquet, FILE_SIZE_BYTES '24MB')"
        one = literal(f"{self._folder}/{folder}/rows.parquet")
        self._db.execute(f"COPY ({select}) TO {many if self._large else one}")

    def _one(self, sql: str) -> tuple[int, ...]:
        return self._db.execute(sql).fetchall()[0]


def _name_and_unit(heading: str, headings: list[str]) -> tuple[str, str]:
    heading = " ".join("".join(each if each.isprintable() else " " for each in heading).split())[:100]
    if found := _UNIT.fullmatch(heading):
        alike = re.compile(rf"{re.escape(found[1])}\s*(?:[\[(（]|$)")  # Then only the unit tells them apart.
        alone = sum(bool(alike.match(other)) for other in headings) < 2
        return found[1] if alone else heading, found[2] or found[3]
    suffix = _SUFFIX.fullmatch(heading)
    return heading, suffix[1] if suffix else ""
