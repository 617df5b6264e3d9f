"""Compiles a seccomp profile in Docker's format, so that both back ends enforce the same one."""

import ctypes
import errno
import os
from collections.abc import Mapping
from functools import cache
from typing import Any

_ACTIONS = {"SCMP_ACT_ALLOW": 0x7FFF0000, "SCMP_ACT_NOTIFY": 0x7FC00000, "SCMP_ACT_ERRNO": 0x00050000}
_COMPARISONS = {"SCMP_CMP_MASKED_EQ": 7}


class _Comparison(ctypes.Structure):
    _fields_ = (
        *(("index", ctypes.c_uint), ("op", ctypes.c_int)),
        *(("value", ctypes.c_uint64), ("value_two", ctypes.c_uint64)),
    )


@cache
def _libseccomp() -> ctypes.CDLL:
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    return library


def call_number(name: str) -> int:
    """Negative for a call that this processor lacks."""
    return int(_libseccomp().seccomp_syscall_resolve_name(name.encode()))


def compile_profile(profile: Mapping[str, Any]) -> bytes:
    """The BPF program. It kills a caller of any other architecture's calls."""
    library = _libseccomp()
    context = ctypes.c_void_p(library.seccomp_init(_action(profile["defaultAction"])))
    try:
        for rule in profile["syscalls"]:
            tests = [
                _Comparison(each["index"], _COMPARISONS[each["op"]], each["value"], each["valueTwo"])
                for each in rule.get("args", ())
            ]
            action = _action(rule["action"], rule.get("errnoRet", errno.EPERM))
            array = (_Comparison * len(tests))(*tests)
            for number in map(call_number, rule["names"]):
                if number >= 0:
                    _check(library.seccomp_rule_add_array(context, action, number, len(tests), array))
        with os.fdopen(os.memfd_create("seccomp"), "rb") as program:
            _check(library.seccomp_export_bpf(context, program.fileno()))
            program.seek(0)
            return program.read()
    finally:
        library.seccomp_release(context)


def _action(name: str, error: int = errno.EPERM) -> int:
    return _ACTIONS[name] | (error if name == "SCMP_ACT_ERRNO" else 0)


def _check(result: int) -> None:
    if result < 0:
        raise OSError(-result, os.strerror(-result))
