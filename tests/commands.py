"""Runs the bundwall command in a process forked from one that has imported its libraries.

Imports are most of a command's time, and the tests give a thousand commands.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    ["pytest", "bundwall.cli.main", "bundwall.cli.terminal", "bundwall.client", "rich.table", "rich.status"]
)


def _be_the_command(arguments, environment, outputs):
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for descriptor, path in enumerate(outputs, start=1):
        os.dup2(os.open(path, os.O_WRONLY), descriptor)
    sys.argv = ["bundwall", *arguments]
    from bundwall.cli.main import main

    main()


def run_forked(arguments, environment, seconds):
    with tempfile.NamedTemporaryFile() as out, tempfile.NamedTemporaryFile() as err:
        outputs = (out.name, err.name)
        process = _FORKS.Process(target=_be_the_command, args=(arguments, environment, outputs))
        process.start()
        process.join(seconds)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, seconds)
        return subprocess.CompletedProcess(
            arguments, process.exitcode, *(Path(path).read_text() for path in outputs)
        )
