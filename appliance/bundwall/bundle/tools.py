"""Runs the programs that gather a bundle's parts."""

import subprocess
from pathlib import Path

from bundwall.errors import Unavailable


def run_tool(purpose: str, *command: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        complaint = " ".join(done.stderr.strip().splitlines()[-3:])
        raise Unavailable(
            "BUNDLE_PART_FAILED",
            f"Could not {purpose}: {complaint}",
            "Making a bundle needs pip and apt to reach their usual sources. What was fetched is kept.",
        )
    return done.stdout
