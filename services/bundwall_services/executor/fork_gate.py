"""The limit on processes where root started the appliance: the kernel exempts root from RLIMIT_NPROC.

The runner has the kernel hold each attempt to make a process or thread until it is answered here.
"""

import errno
import fcntl
import os
import select
import struct
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from bundwall_services.executor.seccomp import call_number, compile_profile

# From linux/seccomp.h.
_RECEIVE, _ANSWER, _CONTINUE = 0xC0502100, 0xC0182101, 1
_NOTICE_BYTES = 80


@cache
def runner_arguments() -> tuple[str, str]:
    held = {"names": ["clone", "fork", "vfork"], "action": "SCMP_ACT_NOTIFY"}
    program = compile_profile({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [held]})
    return str(call_number("seccomp")), program.hex()


def answer_forks(listener: int, has_room: Callable[[], bool]) -> None:
    """Returns when the sandbox has gone."""
    waiting = select.poll()
    waiting.register(listener, select.POLLIN)
    try:
        while waiting.poll()[0][1] == select.POLLIN:
            notice = bytearray(_NOTICE_BYTES)
            with suppress(FileNotFoundError):  # The caller was interrupted meanwhile.
                fcntl.ioctl(listener, _RECEIVE, notice)
                error, flags = (0, _CONTINUE) if has_room() else (-errno.EAGAIN, 0)
                fcntl.ioctl(listener, _ANSWER, struct.pack("8sqiI", notice[:8], 0, error, flags))
    finally:
        os.close(listener)
