"""Runs the loader in a process of its own, and carries its folder between services."""

import re
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from bundwall.errors import Corrupt, InvalidInput, OverLimit, TimedOut
from bundwall.runtime.storage_faults import disk_full, disk_is_full
from bundwall.runtime.transfer import CHUNK_BYTES
from bundwall.settings import MEGABYTE
from bundwall.table_loading.outcome import MAX_MEMORY, Order
from bundwall.v1.transfer_pb2 import Chunk

GIVEN, MADE = r"order\.json|upload", r"outcome\.json|summary\.parquet|parts/\w{1,40}\.parquet"


def run_loader(folder: Path, seconds: int) -> None:
    """So that it can be stopped, and gives its memory back."""
    name = Order.model_validate_json((folder / "order.json").read_bytes()).name
    command = [sys.executable, "-P", "-m", "bundwall.table_loading", str(folder)]
    try:
        done = subprocess.run(command, capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        raise TimedOut("LOAD_TIMED_OUT", f"{name} took too long to read.", "Split the file.") from None
    if disk_is_full():  # The file is then not to blame for whatever went wrong.
        raise disk_full()
    if done.returncode == -signal.SIGABRT:
        raise OverLimit(
            "TOO_MUCH_MEMORY",
            f"Reading {name} needs more than the limit of {MAX_MEMORY // MEGABYTE:,} MB of memory.",
            "Delete stray cells far from the data, or save it as CSV.",
        )
    if done.returncode:
        raise InvalidInput("UNREADABLE", f"{name} cannot be read as a table.", "Export it again, as CSV.")


def send_files(folder: Path, names: str) -> Iterator[Chunk]:
    for path in sorted(folder.rglob("*")):
        if re.fullmatch(names, name := str(path.relative_to(folder))):
            with path.open("rb") as file:
                yield Chunk(name=name, content=file.read(CHUNK_BYTES))
                while content := file.read(CHUNK_BYTES):
                    yield Chunk(name=name, content=content)


def receive_files(chunks: Iterable[Chunk], folder: Path, names: str) -> None:
    for chunk in chunks:
        if not re.fullmatch(names, chunk.name):
            raise Corrupt("BAD_TABLE_PART", "The reading of a table gave a file that it has no use for.")
        (folder / chunk.name).parent.mkdir(exist_ok=True)
        with (folder / chunk.name).open("ab") as file:
            file.write(chunk.content)
