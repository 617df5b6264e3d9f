from concurrent.futures import ThreadPoolExecutor

import pytest

from bundwall.errors import Corrupt, Denied, InvalidInput, NotFound
from bundwall.records import sha256
from bundwall.runtime.store import Store
from bundwall.v1.policy_pb2 import Resource
from bundwall_services.artifact.files import TABLES, FileStore

TASK = Resource(name="tasks/1", owner="ana")
DOCUMENT = Resource(name="documents/1", owner="ana", collection="plant")
FOREIGN = Resource(name="tasks/2", owner="bo")


class Owners:
    """Lets each user at what they own."""

    user = "ana"

    def __call__(self, action, resource):
        return resource.owner == self.user


@pytest.fixture
def policy():
    return Owners()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "files"


@pytest.fixture
def files(tmp_path, folder, policy):
    return FileStore(Store(tmp_path / "artifact.sqlite", [TABLES]), folder, policy)


def test_a_file_is_kept_once_and_erased_with_its_last_holder(files, folder):
    digest = files.put(TASK, b"report").sha256
    assert files.put(DOCUMENT, b"report").sha256 == digest == sha256(b"report")
    assert [path.name for path in folder.iterdir()] == [digest]
    files.release(TASK.name)
    assert files.get(DOCUMENT.name, digest) == b"report"
    with pytest.raises(NotFound):
        files.get(TASK.name, digest)
    files.release(DOCUMENT.name)
    files.release(DOCUMENT.name)
    assert not list(folder.iterdir())


def test_release_keeps_what_is_named(files, folder):
    kept, _ = files.put(TASK, b""), files.put(TASK, b"old draft")
    files.release(TASK.name, [kept.sha256])
    assert files.get(TASK.name, kept.sha256) == b""
    assert [path.name for path in folder.iterdir()] == [kept.sha256]


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(b"rep0rt"), lambda path: path.unlink()])
def test_damage_is_found_at_each_read_and_mended_by_storing_again(files, folder, damage):
    digest = files.put(TASK, b"report").sha256
    assert files.get(TASK.name, digest) == b"report"
    damage(folder / digest)
    with pytest.raises(Corrupt):
        files.get(TASK.name, digest)
    files.put(TASK, b"report")
    assert files.get(TASK.name, digest) == b"report"


def test_knowing_a_hash_grants_nothing(files, policy):
    digest = files.put(TASK, b"secret").sha256
    policy.user = "bo"
    files.put(FOREIGN, b"other")
    for holder, name in [(TASK.name, digest), (FOREIGN.name, digest), (FOREIGN.name, "../artifact.sqlite")]:
        with pytest.raises(NotFound):
            files.get(holder, name)
    with pytest.raises(NotFound):
        files.release(TASK.name)
    with pytest.raises(Denied):
        files.put(Resource(name=TASK.name, owner="bo"), b"secret")
    policy.user = "ana"
    assert files.get(TASK.name, digest) == b"secret"


def test_a_file_needs_a_holder(files):
    with pytest.raises(InvalidInput):
        files.put(Resource(), b"report")


def test_sweep_erases_only_what_a_crash_left(files, folder):
    files.sweep()
    digest = files.put(TASK, b"report").sha256
    (folder / ".writing-1").write_bytes(b"half")
    (folder / sha256(b"unrecorded")).write_bytes(b"unrecorded")
    files.sweep()
    assert [path.name for path in folder.iterdir()] == [digest]


def test_one_holders_release_never_takes_anothers_file(files):
    def churn(number):
        holder = Resource(name=f"tasks/{number}", owner="ana")
        content = files.get(holder.name, files.put(holder, b"shared").sha256)
        files.release(holder.name)
        return content

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(churn, range(40))) == {b"shared"}
