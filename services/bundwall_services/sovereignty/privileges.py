"""Entering the host's network namespace takes CAP_SYS_ADMIN, and nothing after that does."""

import ctypes
import os

_VERSION_3 = 0x20080522
_NET_ADMIN = 1 << 12


def keep_only_net_admin() -> None:
    """For this thread, and the threads and programs that it starts. See capset(2)."""
    libc = ctypes.CDLL(None, use_errno=True)
    header, sets = (ctypes.c_uint32 * 2)(_VERSION_3, 0), (ctypes.c_uint32 * 6)()
    failed = libc.capget(header, sets)
    # Effective, permitted and inheritable. The other three, for numbers over 31, are left empty.
    kept = (ctypes.c_uint32 * 6)(*(held & _NET_ADMIN for held in sets[:3]))
    if failed or libc.capset(header, kept):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
