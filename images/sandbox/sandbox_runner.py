"""Process 1 of every sandbox: fills the workspace, runs the code in a child, and sends back what came of it.

It speaks to the executor in frames on its standard input and output; executor/conversation.py lists them.
Every run waits for this file's imports, so they are few.
"""
# ruff: noqa: PTH102, PTH103, PTH116, PTH118, PTH120, PTH123, PTH208, PTH211

import _signal
import _socket
import ctypes
import os
import resource
import select
import stat
import struct
import sys

HEADER = struct.Struct("!cI")
WORKSPACE = "/workspace"
REPORT = 3  # The descriptor on which the child reports its tests.
LONG_AGO = 1_000_000_000  # Given files get this date, so that any change to one shows.
MOST_FILES = 1000
PR_SET_DUMPABLE = 4
Stamp = tuple[int, int, int]
libc = ctypes.CDLL(None, use_errno=True)


def send(kind: bytes, payload: bytes = b"") -> None:
    left = memoryview(HEADER.pack(kind, len(payload)) + payload)
    while left:
        left = left[os.write(1, left) :]


def receive() -> tuple[bytes, bytes]:
    kind, size = HEADER.unpack(sys.stdin.buffer.read(HEADER.size))
    return kind, sys.stdin.buffer.read(size)


def hand_over_forks(seccomp_call: int, program: bytes) -> None:
    """From here on, each new process or thread waits for the executor's leave. See executor/fork_gate.py."""
    code = ctypes.create_string_buffer(program)
    set_filter, new_listener = 1, 8
    described = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    listener = libc.syscall(seccomp_call, set_filter, new_listener, described)
    if listener < 0:
        sys.exit(f"seccomp: {os.strerror(ctypes.get_errno())}")
    executor = _socket.socket(fileno=os.dup(1))
    executor.sendmsg([b"L"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener))])
    executor.close()
    os.close(listener)


def stamp(found: os.stat_result) -> Stamp:
    return found.st_ino, found.st_size, found.st_mtime_ns


def fill_workspace() -> tuple[dict[bytes, Stamp], list[str]]:
    """The stamps of the given files, and the job's fields."""
    given = {}
    while (frame := receive())[0] == b"F":
        path, _, content = frame[1].partition(b"\0")
        os.makedirs(os.path.dirname(path) or b".", exist_ok=True)
        with open(path, "wb") as file:
            file.write(content)
        os.utime(path, (LONG_AGO, LONG_AGO))
        given[path] = stamp(os.stat(path))
    return given, frame[1].decode().split("\0")


def relay_until_exit(child: int, streams: dict[int, bytes], most: int) -> int:
    """Sends one byte more than `most` of a longer stream, so that the executor knows of the cut."""
    room = dict.fromkeys(streams, most + 1)

    def relay(stream: int) -> None:
        data = os.read(stream, 1 << 16)
        if kept := data[: room[stream]]:
            room[stream] -= len(kept)
            send(streams[stream], kept)
        if not data:
            del room[stream]

    ended, code = os.pidfd_open(child), None
    while code is None:
        for ready in select.select([0, ended, *room], [], [], 0.05)[0]:
            if ready == 0:
                sys.exit("the executor has gone")
            if ready != ended:
                relay(ready)
        while code is None and (reaped := os.waitpid(-1, os.WNOHANG))[0]:
            code = os.waitstatus_to_exitcode(reaped[1]) if reaped[0] == child else None
    end_the_rest()
    while unread := select.select(list(room), [], [], 0)[0]:
        relay(unread[0])
    return code


def end_the_rest() -> None:
    try:
        while True:
            os.kill(-1, _signal.SIGKILL)
            os.wait()
    except (ProcessLookupError, ChildProcessError):
        pass


def send_changed_files(given: dict[bytes, Stamp], room: int) -> int:
    """Returns how many were left out. No other process is alive to swap a file for a link."""
    left_out, sent, folders = 0, 0, [b""]
    while folders:
        folder = folders.pop()
        try:
            names = sorted(os.listdir(folder or b"."))
        except OSError:
            left_out, names = left_out + 1, []
        for path in (folder + name for name in names):
            try:
                found = os.lstat(path)
                if stat.S_ISDIR(found.st_mode):
                    folders.append(path + b"/")
                elif given.get(path) == stamp(found):
                    continue
                elif stat.S_ISREG(found.st_mode) and found.st_size <= room and sent < MOST_FILES:
                    with open(path, "rb") as file:
                        send(b"F", path + b"\0" + file.read())
                    room, sent = room - found.st_size, sent + 1
                else:
                    left_out += 1
            except OSError:
                left_out += 1
    return left_out


def become_the_child(outputs: list[int], processes: int, data_bytes: int) -> None:
    nothing = os.open(os.devnull, os.O_RDONLY)
    for number, descriptor in enumerate([nothing, *outputs]):
        os.dup2(descriptor, number, inheritable=number != REPORT)
    os.closerange(REPORT + 1, 64)
    _signal.signal(_signal.SIGINT, _signal.default_int_handler)
    limits = {"NPROC": processes, "DATA": data_bytes, "NOFILE": 256, "CORE": 0, "SIGPENDING": 256}
    for name, most in limits.items():
        resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (most, most))


def run_as_main(entry: str) -> None:
    """As `python ENTRY` would, without the cost of starting it."""
    module = sys.modules["__main__"] = type(sys)("__main__")
    module.__file__ = os.path.join(WORKSPACE, entry)
    sys.argv = [entry]
    sys.path.insert(0, os.path.dirname(module.__file__))
    with open(entry, "rb") as file:
        source = file.read()
    try:
        exec(compile(source, module.__file__, "exec"), vars(module))
    except Exception as error:
        error.__traceback__ = error.__traceback__.tb_next if error.__traceback__ else None
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(1)


def main() -> None:
    if os.getpid() != 1:
        sys.exit("This runs only as the first process of a sandbox.")
    # Now the code can neither signal this process nor open its descriptors.
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    if sys.argv[1:]:
        hand_over_forks(int(sys.argv[1]), bytes.fromhex(sys.argv[2]))
    # matplotlib uses its list of fonts only from a folder that it can write.
    os.mkdir(os.environ["MPLCONFIGDIR"])
    for name in os.listdir("/sandbox/fonts"):
        os.symlink(f"/sandbox/fonts/{name}", os.path.join(os.environ["MPLCONFIGDIR"], name))
    os.chdir(WORKSPACE)
    send(b"R")

    given, (mode, entry, *limits) = fill_workspace()
    processes, data_bytes, output_bytes, returned_bytes = map(int, limits)
    pipes = {kind: os.pipe() for kind in (b"O", b"E", b"T")}
    if not (child := os.fork()):
        become_the_child([writer for _, writer in pipes.values()], processes, data_bytes)
        if mode == "tests":
            from counted_tests import run_tests

            sys.exit(run_tests(entry, REPORT))
        os.close(REPORT)
        run_as_main(entry)
        return
    for _, writer in pipes.values():
        os.close(writer)
    code = relay_until_exit(child, {reader: kind for kind, (reader, _) in pipes.items()}, output_bytes)
    send(b"X", struct.pack("!iI", code, send_changed_files(given, returned_bytes)))
    os._exit(0)
