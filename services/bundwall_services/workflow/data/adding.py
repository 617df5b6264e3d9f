"""Adds a file's rows to a table: all that are sound, or none."""

import hashlib
import re
import secrets
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args
from zoneinfo import available_timezones

from bundwall.errors import Corrupt, InvalidInput, OverLimit
from bundwall.records import salted
from bundwall.runtime.access import SHARED_COLLECTION
from bundwall.runtime.holders import Holders
from bundwall.runtime.node import Node
from bundwall.runtime.transfer import join
from bundwall.settings import MEGABYTE
from bundwall.table_loading.child import GIVEN, MADE, receive_files, run_loader, send_files
from bundwall.table_loading.columns import ColumnType
from bundwall.table_loading.outcome import PARQUET, WORKBOOKS, Order, Outcome
from bundwall.v1.artifact_pb2 import GetFileRequest, PutFileRequest, ReleaseFilesRequest
from bundwall.v1.artifact_pb2_grpc import FilesStub
from bundwall.v1.data_pb2 import AddDataRequest
from bundwall.v1.intake_pb2_grpc import IntakeStub
from bundwall.v1.transfer_pb2 import Chunk
from bundwall_services.workflow.data.approved import DUE, READINGS
from bundwall_services.workflow.data.catalogue import Catalogue, resource_of
from bundwall_services.workflow.data.roles import guess_roles
from bundwall_services.workflow.data.schema import Batch, Table

_CHOICES = {"dates": ("day-first", "month-first"), "decimal": ("point", "comma"), "repeats": ("skip", "keep")}
_MERGE_AT, _SMALL_ROWS = 40, 50_000  # A query opens every part, and a plant system may send one a minute.


def table_name(text: str) -> str:
    name = "_".join(re.findall(r"[^\W_]+", text.lower()))[:60]
    if not name or name in (DUE, READINGS):
        raise InvalidInput(
            "BAD_TABLE_NAME", f"A table cannot be called “{text[:60]}”.", "Give another with --table."
        )
    return name


def check_answers(answers: dict[str, str]) -> None:
    for key, answer in answers.items():
        if key == "time_zone" and answer not in available_timezones():
            raise InvalidInput(
                "BAD_TIME_ZONE", f"There is no time zone {answer[:60]}.", "Name one as Asia/Taipei is."
            )
        choices = get_args(ColumnType) if key.startswith("type:") else _CHOICES.get(key, ())
        if key not in ("time_zone", "sheet") and answer not in choices:
            remedy = f"Give {' or '.join(choices)}." if choices else "See `bundwall data add --help`."
            raise InvalidInput(
                "BAD_ANSWER", f"{key[:60]}={answer[:60]} is not an answer that it takes.", remedy
            )


def take_in(table: Table, outcome: Outcome) -> None:
    """Widens the table's columns by a batch's, which must be the same ones."""
    if outcome.time_zone:
        table.answers.setdefault("time_zone", outcome.time_zone)
    if not table.columns:
        table.columns = outcome.columns
        guess_roles(table.columns)
        return
    new = {column.name: column for column in outcome.columns}
    for column in table.columns:
        column.type = column.type if column.low or not new[column.name].low else new[column.name].type
        column.widen(new[column.name])


def _check_columns(table: Table, outcome: Outcome, file: str) -> None:
    old, new = ({each.name: each.unit for each in columns} for columns in (table.columns, outcome.columns))
    faults = [f"lacks {name}" for name in old if name not in new]
    faults += [f"adds {name}" for name in new if name not in old]
    faults += [
        f"has {name} in {new[name]}, not {unit}"
        for name, unit in old.items()
        if unit and new.get(name) not in (None, "", unit)
    ]
    if old and faults:
        message = f"{file} does not fit the table {table.name}: it {' and '.join(faults[:8])}."
        raise InvalidInput("OTHER_COLUMNS", message, "Put it in a table of its own, with --table.")


class Adder:
    def __init__(self, node: Node, catalogue: Catalogue, holders: Holders) -> None:
        self._holders = holders
        self._catalogue, self._access, self._settings = catalogue, node.access, node.settings
        self._files = FilesStub(node.channel("artifact"))
        self._intake = IntakeStub(node.channel("intake"))
        self._scratch = node.state / "loading"
        shutil.rmtree(self._scratch, ignore_errors=True)
        self.changing = threading.Lock()  # One load at a time also bounds the memory.

    def add(self, requests: Iterator[AddDataRequest]) -> tuple[Table, Outcome]:
        first = next(requests, AddDataRequest())
        file, answers = join([Chunk(name=first.chunk.name)])[0], dict(first.answers)
        check_answers(answers)
        name = table_name(first.table or Path(file).stem)
        with self._folder() as folder:
            digest = self._receive(file, (each.chunk for each in chain([first], requests)), folder / "upload")
            with self.changing:
                table = self._table(name, first.collection)
                if table.time_zone and answers.get("time_zone", table.time_zone) != table.time_zone:
                    raise InvalidInput(
                        "OTHER_TIME_ZONE", f"{name} is kept in {table.time_zone}.", "Use another --table."
                    )
                table.answers |= answers
                same = next((b for b in table.batches if b.sha256 == digest and not b.malformed), None)
                if same and "sheet" not in answers:
                    return table, Outcome(repeated=same.rows)
                with nullcontext() if table.batches else self._holders.creating(resource_of(table).name):
                    return table, self._load(table, Batch(file=file, sha256=digest, rows=0), folder)

    def remove(self, name: str) -> Table:
        with self.changing:
            table = self._catalogue.to_change(name)
            self._catalogue.remove(table)
        self._holders.erase(resource_of(table).name)
        return table

    def _release_unused(self, table: Table) -> None:
        keep = [part for batch in table.batches for part in [*batch.parts, batch.summary]]
        self._files.Release(ReleaseFilesRequest(holder=resource_of(table).name, keep=keep))

    def _table(self, name: str, collection: str) -> Table:
        if not collection and any(entry.table.name == name for entry in self._catalogue.readable()):
            return self._catalogue.to_change(name)
        collection = self._access.open_collection(collection) if collection else SHARED_COLLECTION
        table = Table(id=secrets.token_hex(8), name=name, collection=collection, salt=secrets.token_hex(16))
        self._access.require("change", resource_of(table))
        exists = any(
            (e.table.name, e.table.collection) == (name, collection) for e in self._catalogue.readable()
        )
        return self._catalogue.to_change(f"{collection}/{name}") if exists else table

    def _load(self, table: Table, batch: Batch, folder: Path) -> Outcome:
        order = Order(name=batch.file, answers=table.answers, columns=table.columns)
        outcome = self._run(folder, order)
        if outcome.questions:
            return outcome
        _check_columns(table, outcome, batch.file)
        first, last = _time_range(table, outcome)
        overlapping = [
            each
            for each in table.batches
            if not (first and each.first) or (each.first <= last and first <= each.last)
        ]
        if outcome.rows and self._fetch(table, overlapping, folder):
            outcome = self._run(folder, order.model_copy(update={"work": "drop_repeats"}))
        if outcome.questions or not outcome.rows:
            return outcome
        take_in(table, outcome)
        self._access.place(resource_of(table))
        batch.rows, batch.malformed = outcome.rows, outcome.malformed
        batch.summary_columns = outcome.summary_columns
        batch.first, batch.last = _time_range(table, outcome)
        batch.parts = self._put(table, (folder / "parts").iterdir())
        batch.summary = self._put(table, [folder / "summary.parquet"])[0] if batch.summary_columns else ""
        for earlier in table.batches:
            if outcome.repeated and earlier.file == batch.file:  # This is that file, mended.
                earlier.malformed = 0
        table.batches.append(batch)
        merged = self._merge_small_parts(table)
        table.answers.pop("repeats", None)
        self._catalogue.save(table, "data.added", file=salted(table.salt, batch.sha256))
        if merged:
            self._release_unused(table)
        return outcome

    def _merge_small_parts(self, table: Table) -> bool:
        small = [
            batch for batch in table.batches if batch.parts and batch.rows < _SMALL_ROWS and not batch.merged
        ]
        if len(small) < _MERGE_AT:
            return False
        small += [b for b in table.batches if b.parts and 0 < b.merged < 20 * _SMALL_ROWS]
        with self._folder() as folder:
            self._fetch(table, small, folder)
            (folder / "upload").touch()
            rows = self._run(folder, Order(name=table.name, work="merge")).rows
            parts = self._put(table, (folder / "parts").iterdir())
        first, last = min(batch.first for batch in small), max(batch.last for batch in small)
        for batch in small:
            batch.parts = []
        small[0].parts, small[0].merged, small[0].first, small[0].last = parts, rows, first, last
        return True

    def _run(self, folder: Path, order: Order) -> Outcome:
        (folder / "order.json").write_text(order.model_dump_json(), encoding="utf-8")
        seconds = self._settings.task_seconds
        if order.work == "load" and not self._is_large_text(folder / "upload"):
            receive_files(self._intake.LoadTable(send_files(folder, GIVEN), timeout=seconds), folder, MADE)
        else:
            run_loader(folder, seconds)
        outcome = Outcome.model_validate_json((folder / "outcome.json").read_bytes())
        if outcome.refusal:
            raise InvalidInput(*outcome.refusal)
        return outcome

    def _is_large_text(self, upload: Path) -> bool:
        """Intake has no disk, so it would hold such a file in memory."""
        with upload.open("rb") as file:
            is_text = file.read(4) not in (PARQUET, *WORKBOOKS)
        return is_text and upload.stat().st_size > self._settings.max_file_mb * MEGABYTE

    def _receive(self, name: str, chunks: Iterable[Chunk], target: Path) -> str:
        digest, stated, limit = hashlib.sha256(), "", self._settings.max_table_file_mb
        with target.open("wb") as file:
            for chunk in chunks:
                content, stated = chunk.content, stated or chunk.sha256
                digest.update(content)
                file.write(content)
                if file.tell() > limit * MEGABYTE:
                    remedy = "Split the file, or raise max_table_file_mb in settings.toml."
                    raise OverLimit(
                        "FILE_TOO_LARGE", f"{name} is larger than the limit of {limit} MB.", remedy
                    )
        if stated and stated != digest.hexdigest():
            raise Corrupt("HASH_MISMATCH", f"{name} changed in transit.", "Try again.")
        return digest.hexdigest()

    def _fetch(self, table: Table, batches: list[Batch], folder: Path) -> bool:
        (folder / "earlier").mkdir()
        parts = [part for batch in batches for part in batch.parts]
        for place, part in enumerate(parts):
            stored = self._files.Get(GetFileRequest(holder=resource_of(table).name, sha256=part))
            (folder / "earlier" / f"{place:06}.parquet").write_bytes(stored.content)
        return bool(parts)

    def _put(self, table: Table, paths: Iterable[Path]) -> list[str]:
        requests = (
            PutFileRequest(holder=resource_of(table), content=path.read_bytes()) for path in sorted(paths)
        )
        return [self._files.Put(request).sha256 for request in requests]

    @contextmanager
    def _folder(self) -> Iterator[Path]:
        self._scratch.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=self._scratch) as folder:
            yield Path(folder)


def _time_range(table: Table, outcome: Outcome) -> tuple[str, str]:
    """Of the table's first column of dates, whatever role it is given later."""
    name = next((column.name for column in table.columns if column.is_moment), "")
    return next(((each.low, each.high) for each in outcome.columns if each.name == name), ("", ""))
