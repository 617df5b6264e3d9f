"""Says which disk is full, since a backup and a restore each write to more than one place."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bundwall.errors import OverLimit


@contextmanager
def room_in(folder: Path, outcome: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise OverLimit(
            "NO_ROOM",
            f"There is not enough room in {folder}: {error.strerror}. {outcome}",
            "Free some space, or use another disk.",
        ) from error
