"""tantivy ends each file with a checksum, but does not read it back."""

import json
import time
import zlib
from contextlib import suppress
from pathlib import Path

_KINDS = ("term", "idx", "pos", "fast", "fieldnorm", "store")
_TRUSTED_SECONDS = 3600  # A failing disk changes a file without changing its times.


class Checksums:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sound: set[tuple[str, int, float]] = set()

    def hold(self) -> bool:
        """Reads only the files that are new or touched, and each of the others once an hour."""
        while True:
            listing = self._listing()
            with suppress(OSError, ValueError, KeyError, TypeError):
                names = (each["segment_id"].replace("-", "") for each in json.loads(listing)["segments"])
                self._sound = {self._checked(f"{name}.{kind}") for name in names for kind in _KINDS}
                return True
            if listing == self._listing():  # Otherwise a merge has taken files away meanwhile.
                return False

    def _listing(self) -> bytes:
        with suppress(OSError):
            return (self._folder / "meta.json").read_bytes()
        return b""

    def _checked(self, name: str) -> tuple[str, int, float]:
        path = self._folder / name
        stamp = (name, path.stat().st_ctime_ns, time.monotonic() // _TRUSTED_SECONDS)
        if stamp not in self._sound:
            content = path.read_bytes()
            end = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
            if json.loads(content[end:-8])["crc"] != zlib.crc32(memoryview(content)[:end]):
                raise ValueError("a damaged file")
        return stamp
