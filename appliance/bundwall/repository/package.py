"""The files of a code package, which an approval binds."""

import difflib
import io
from collections.abc import Mapping

DIFF = "change.diff"
BASE = "base.json"  # The SHA-256 of each file that the change rests on; "" for one that must not yet exist.
NEW_FILES = "files/"


def unified_diff(before: Mapping[str, bytes], after: Mapping[str, bytes]) -> bytes:
    """Of the files in `after`, as `git apply` and `patch -p1` read it. Line endings stay as they are."""
    lines: list[bytes] = []
    for path in sorted(after):
        old, new = (io.BytesIO(files.get(path, b"")).readlines() for files in (before, after))
        name = path.encode() + b"\t" * (" " in path)
        source = b"a/" + name if path in before else b"/dev/null"
        lines += difflib.diff_bytes(difflib.unified_diff, old, new, source, b"b/" + name)
    return b"".join(n if n.endswith(b"\n") else n + b"\n\\ No newline at end of file\n" for n in lines)
