"""Hands freed memory back to the system. glibc would keep the peak of each large job for good."""

import ctypes
import time

_TRIM_SECONDS = 5


def trim() -> None:
    ctypes.CDLL(None).malloc_trim(0)


def trim_forever() -> None:
    while True:
        time.sleep(_TRIM_SECONDS)
        trim()
