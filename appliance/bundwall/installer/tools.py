"""Runs the system's programs, with none of the operator's environment."""

import subprocess
from pathlib import Path

from bundwall.errors import NotReady
from bundwall.launcher.requirements import SYSTEM_PATH

_ENVIRONMENT = {
    "PATH": SYSTEM_PATH,
    "LANG": "C.UTF-8",
    "DEBIAN_FRONTEND": "noninteractive",
    "PIP_CONFIG_FILE": "/dev/null",
}


def run(purpose: str, *command: str | Path) -> str:
    # In a session of its own, so that a lost terminal does not stop it half-way.
    done = subprocess.run(
        command,
        env=_ENVIRONMENT,
        cwd="/",
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        start_new_session=True,
    )
    if done.returncode:
        said = " ".join(" ".join((done.stderr.strip() or done.stdout).splitlines()[-5:]).split())
        raise NotReady("STEP_FAILED", f"Could not {purpose}: {said.rstrip('.')}.")
    return done.stdout


def systemctl(*arguments: str) -> str:
    return run(f"run systemctl {' '.join(arguments)}", "systemctl", *arguments)
