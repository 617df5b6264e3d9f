"""Taking a snapshot of a folder, and writing a change into it."""

import multiprocessing
import os
import subprocess
from pathlib import Path

import pytest

from bundwall.errors import BundwallError, NotReady
from bundwall.records import sha256
from bundwall.repository import rules
from bundwall.repository.applying import apply_change, finish_change
from bundwall.repository.package import unified_diff
from bundwall.repository.snapshot import take_snapshot
from tests.code.repositories import write

OLD = {"a.py": b"x = 1\r\ny = 2\r\n", "my tool.py": b"z = 1", "other.py": b""}
NEW = {"a.py": b"x = 1\r\ny = 3\r\n", "my tool.py": b"z = 2", "new/b.py": b"b = 1\n"}
BASE = {path: sha256(content) for path, content in OLD.items()}


def contents(folder):
    return {str(n.relative_to(folder)): n.is_file() and n.read_bytes() for n in folder.rglob("*")}


def test_a_snapshot_holds_what_git_would_and_no_secret_or_link(tmp_path):
    kept = {
        ".gitignore": b"build/\n",
        "a.py": b"",
        "sub/.gitignore": b"*.csv\n!keep.log\n",
        "sub/keep.log": b"",
    }
    ignored = [
        "build/x.py",
        "sub/data.csv",
        "run.log",
        "sub/.git/config",
        "env/pyvenv.cfg",
        "__pycache__/a.pyc",
    ]
    folder = write(tmp_path / "project", kept | dict.fromkeys([*ignored, ".env", "sub/site.PEM"], b"x"))
    write(tmp_path, {".git/HEAD": b"", ".gitignore": b"*.log\n", "outside/secret.py": b"x"})
    (folder / "link.py").symlink_to(tmp_path / "outside/secret.py")
    (folder / "linked").symlink_to(tmp_path / "outside")
    (folder / "big.bin").write_bytes(bytes(rules.LARGEST_FILE + 1))
    os.mkfifo(folder / "pipe")
    snapshot = take_snapshot(folder)
    assert snapshot.files == kept
    assert set(snapshot.left_out) == {".env", "sub/site.PEM", "link.py", "linked", "big.bin", "pipe"}


def test_an_endless_upload_is_refused_at_the_limit():
    with pytest.raises(BundwallError, match="more than 5,000 files"):
        rules.checked_files(iter(lambda: ("a.py", b""), None))


def test_a_change_keeps_modes_and_line_endings_and_git_agrees(tmp_path):
    ours, theirs, claimed = write(tmp_path / "ours", OLD), write(tmp_path / "theirs", OLD), []
    (ours / "a.py").chmod(0o751)
    apply_change(ours, BASE, NEW, claimed.append)
    subprocess.run(["git", "apply", "-"], input=unified_diff(OLD, NEW), cwd=theirs, check=True)
    assert contents(ours) == contents(theirs) == OLD | NEW | {"new": False}
    assert (ours / "a.py").stat().st_mode & 0o777 == 0o751 and claimed == [sha256(unified_diff(OLD, NEW))]


@pytest.mark.parametrize(
    "meddle",
    [
        lambda folder: write(folder, {"a.py": b"x = 1\ny = 2\n"}),
        lambda folder: write(folder, {"new/b.py": b""}),
        lambda folder: (folder / "other.py").unlink(),
        lambda folder: (folder / "new").symlink_to(folder.parent),
    ],
)
def test_a_change_is_void_once_the_files_differ(tmp_path, meddle):
    folder, claimed = write(tmp_path / "project", OLD), []
    meddle(folder)
    before = contents(tmp_path)
    with pytest.raises(BundwallError, match="Nothing was written"):
        apply_change(folder, BASE, NEW, claimed.append)
    assert contents(tmp_path) == before and not claimed


def test_a_refusal_or_a_failure_half_way_leaves_the_folder_as_it_was(tmp_path, monkeypatch):
    def refuse(digest):
        raise NotReady("ALREADY_APPLIED", "No.")

    def replace(source, target):
        if target.name == "b.py":
            raise OSError("The disk has failed.")
        os.rename(source, target)  # noqa: PTH104

    write(tmp_path, OLD)
    with pytest.raises(NotReady):
        apply_change(tmp_path, BASE, NEW, refuse)
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(OSError, match="disk"):
        apply_change(tmp_path, BASE, NEW, lambda digest: None)
    assert contents(tmp_path) == OLD


def test_a_change_that_a_crash_cut_short_is_finished_once(tmp_path):
    write(tmp_path, OLD)

    def die_after_the_first_file():
        replace = Path.replace
        Path.replace = lambda staged, file: replace(staged, file) and os._exit(0)
        apply_change(tmp_path, BASE, NEW, lambda digest: None)

    (crash := multiprocessing.get_context("fork").Process(target=die_after_the_first_file)).start()
    crash.join()
    assert [(tmp_path / name).read_bytes() for name in ("a.py", "my tool.py")] == [NEW["a.py"], b"z = 1"]
    assert finish_change(tmp_path, BASE, NEW)
    assert contents(tmp_path) == OLD | NEW | {"new": False}
    assert not finish_change(tmp_path, BASE, NEW)
