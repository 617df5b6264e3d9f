"""Code and state may lie anywhere. Each layout is tried in a real bubblewrap."""

import subprocess
from pathlib import Path

import pytest

from bundwall.launcher.mounts import read_only

SYSTEM = [Path(path) for path in ("/usr", "/bin", "/lib", "/lib64")]


def can_read(path, wanted, hidden):
    sandbox = ["bwrap", "--unshare-user", "--tmpfs", "/tmp", *read_only([*SYSTEM, *wanted], hidden)]
    done = subprocess.run(
        [*sandbox, "/bin/sh", "-c", 'test -r "$0" && echo yes || echo no', path], capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout == b"yes\n"


@pytest.mark.parametrize(
    ("code", "state"),
    [("a", "b"), ("a", "a/b c"), ("a/b", "a"), ("a/b/c", "a/b"), ("a b", "a"), ("a", "a b")],
)
def test_code_is_shown_and_state_hidden(tmp_path, code, state):
    for file in (tmp_path / code / "module", tmp_path / state / "secret"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    places = [tmp_path / code], [tmp_path / state]
    assert can_read(tmp_path / code / "module", *places)
    assert not can_read(tmp_path / state / "secret", *places)


def test_a_chain_of_links_is_followed_without_showing_its_neighbours(tmp_path):
    for folder in ("venv/bin", "local", "pythons/3.11.7"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "pythons/3.11.7/python").touch()
    (tmp_path / "local/private").touch()
    (tmp_path / "pythons/3.11").symlink_to("3.11.7")
    (tmp_path / "local/python").symlink_to("../pythons/3.11/python")
    (tmp_path / "venv/bin/python").symlink_to(tmp_path / "local/python")
    wanted = [tmp_path / "venv/bin", tmp_path / "venv/bin/python"]
    assert can_read(tmp_path / "venv/bin/python", wanted, [])
    assert not can_read(tmp_path / "local/private", wanted, [])
