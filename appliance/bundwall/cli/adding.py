"""Sends files and folders to the knowledge base: several at once, and only those that it lacks."""

import hashlib
import os
import socket
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue

from bundwall.cli import terminal
from bundwall.errors import BundwallError, Corrupt, InvalidInput, OverLimit, TimedOut
from bundwall.records import sha256
from bundwall.saved_text import sendable
from bundwall.v1 import documents_pb2 as pb

# Enough that reading one file overlaps storing and indexing others, and that a stuck one holds up little.
AT_ONCE = 6
HASHES_PER_CALL = 1000
LARGEST_HASHED = 1 << 29  # A larger file is likely to be refused, and that must be quick.
FIND_SECONDS = 600  # It may have indexing to finish.
LINE_SECONDS = 10  # Between lines of progress, where there is no terminal.
FILE_ERRORS = (InvalidInput, OverLimit, Corrupt, TimedOut, OSError)


@dataclass
class Outcome:
    # By id.
    added: set[str] = field(default_factory=set)
    unchanged: set[str] = field(default_factory=set)
    replaced: list[pb.StoredDocument] = field(default_factory=list)
    failed: dict[Path, str] = field(default_factory=dict)
    locked: list[Path] = field(default_factory=list)

    def fail(self, path: Path, error: Exception) -> None:
        self.failed[path] = f"{error.strerror}." if isinstance(error, OSError) else str(error)
        terminal.say(f"Not added: {sendable(path)}: {self.failed[path]}", "red", stderr=True)
        if isinstance(error, BundwallError) and "--password-file" in error.remedy:
            self.locked.append(path)


def files_in(paths: list[Path], outcome: Outcome) -> Iterator[Path]:
    """Inside a folder, hidden files, Office's lock files and what systems leave there are passed over."""

    def wanted(names: list[str]) -> list[str]:
        litter = ("Thumbs.db", "desktop.ini", "__MACOSX", "__pycache__")
        return sorted(name for name in names if not name.startswith((".", "~$")) and name not in litter)

    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for folder, folders, names in os.walk(path, onerror=lambda e: outcome.fail(Path(e.filename), e)):
            folders[:] = wanted(folders)
            yield from (file for name in wanted(names) if (file := Path(folder, name)).is_file())


def add_files(files: list[Path], how: pb.AddDocumentRequest, outcome: Outcome) -> None:
    client = terminal.client()

    def send(path: Path) -> pb.AddDocumentResponse:
        origin = sha256(os.fsencode(f"{socket.gethostname()}:{path.resolve()}")) if path.is_file() else ""
        request = pb.AddDocumentRequest(origin=origin)
        request.MergeFrom(how)
        return client.upload(client.documents.AddDocument, request, path)

    with terminal.working(f"Looking at {len(files):,} files") as progress:
        new = _not_stored(files, how.collection, outcome)
        progress(f"Reading {new[0].name}" if len(new) == 1 else f"Adding {len(new):,} files")
        told = time.monotonic()
        for done, (path, result) in enumerate(_several_at_once(send, new), 1):
            try:
                response = result.result()
            except FILE_ERRORS as error:
                outcome.fail(path, error)
            else:
                (outcome.added if response.added else outcome.unchanged).add(response.document.id)
                outcome.replaced += response.replaced
                outcome.failed.pop(path, None)
            progress(line := f"{done:,} of {len(new):,} files done")
            if not sys.stderr.isatty() and time.monotonic() > told + LINE_SECONDS:
                terminal.say(line, stderr=True)
                told = time.monotonic()


def _not_stored(files: list[Path], collection: str, outcome: Outcome) -> list[Path]:
    """Largest first, so that no long file starts last."""
    hashes, sizes = {}, {}
    for path in filter(Path.is_file, files):
        with suppress(OSError), path.open("rb") as file:  # Sending it will say what is wrong.
            sizes[path] = os.fstat(file.fileno()).st_size
            if sizes[path] < LARGEST_HASHED:
                hashes[path] = hashlib.file_digest(file, "sha256").hexdigest()
    stored, listed = set(), list(hashes.values())
    for start in range(0, len(listed), HASHES_PER_CALL):
        request = pb.FindDocumentsRequest(
            collection=collection, sha256=listed[start : start + HASHES_PER_CALL]
        )
        for document in terminal.client().documents.FindDocuments(request, timeout=FIND_SECONDS).documents:
            stored.add(document.sha256)
            outcome.unchanged.add(document.id)
    return sorted(
        (path for path in files if hashes.get(path) not in stored), key=lambda path: -sizes.get(path, 0)
    )


def _several_at_once(
    send: Callable[[Path], pb.AddDocumentResponse], paths: list[Path]
) -> Iterator[tuple[Path, Future[pb.AddDocumentResponse]]]:
    """Unlike an executor's, these threads do not keep an interrupted command waiting for a long scan."""
    waiting = deque(paths)
    finished: SimpleQueue[tuple[Path, Future[pb.AddDocumentResponse]]] = SimpleQueue()

    def work() -> None:
        with suppress(IndexError):
            while path := waiting.popleft():
                result: Future[pb.AddDocumentResponse] = Future()
                try:
                    result.set_result(send(path))
                except Exception as error:
                    result.set_exception(error)
                finished.put((path, result))

    for _ in range(AT_ONCE):
        threading.Thread(target=work, daemon=True).start()
    try:
        yield from (finished.get() for _ in paths)
    finally:
        waiting.clear()
