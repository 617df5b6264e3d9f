"""`bundwall code` on the real appliance, with the real model."""

import pytest

from bundwall.client import Client, Upload
from bundwall.errors import BundwallError
from bundwall.proof.verifier import verify_packet
from bundwall.v1.code_pb2 import ClaimChangeRequest
from bundwall.v1.tasks_pb2 import ApproveTaskRequest
from tests.code.repositories import write
from tests.console.web import signed_in

STUB = b'def add(a, b):\r\n    """Return the sum of a and b."""\r\n    raise NotImplementedError\r\n'
FILES = {"sums.py": STUB, "test_sums.py": b"from sums import add\ndef test_add(): assert add(2, 3) == 5\n"}
SPARE = b"def kept():\n    return 1\n\n\ndef spare():\n    return '<b>'\n"


@pytest.fixture(scope="module")
def client(appliance):
    return Client(appliance.channel("engineer"))


def refusal(call, *arguments):
    with pytest.raises(BundwallError) as raised:
        call(*arguments)
    return raised.value.reason


def test_a_change_reaches_the_folder_only_by_approval_and_only_once(appliance, client, tmp_path):
    source = write(tmp_path, FILES) / "sums.py"
    result = appliance.json("code", tmp_path, "Implement `add`", account="engineer")
    task = result["task"]
    assert (result["state"], result["tests_passed"], result["tests_before"]["failed"]) == (
        "approval",
        True,
        1,
    )
    assert "1 passed" in result["tests"]["output"] and "360M" in result["models"]["code"]["name"]
    assert (result["plan"][0]["first_line"], result["plan"][0]["last_line"]) == (1, 3)
    claim = ClaimChangeRequest(task=task, diff_sha256=result["hashes"]["change.diff"])
    assert refusal(client.code.ClaimChange, claim) == "NOT_APPROVED" and source.read_bytes() == STUB

    source.write_bytes(STUB + b"# Mine.\r\n")
    assert "sums.py changed" in appliance.refusal("approve", task, account="engineer")
    source.write_bytes(STUB)
    assert "Applied by engineer" in appliance.run("approve", task, account="engineer").stdout
    assert b"a + b\r\n" in source.read_bytes() and b"raise" not in source.read_bytes()

    assert refusal(client.code.ClaimChange, claim) == "ALREADY_APPLIED"
    assert verify_packet(client.download(task, "packet.zip"), appliance.run("key").stdout.encode())


def test_attached_code_is_handed_over_shown_and_applied_to_a_named_folder(appliance, client, tmp_path):
    request = client.start_request("Delete the function `spare`", [Upload("parts.py", SPARE)], kind="code")
    task = client.follow(client.follow(request.id).request.handed_over[0])
    assert not task.code.tests_passed and [flag.reason for flag in task.code.flags] == ["NO_TESTS"]
    page = signed_in(appliance, "engineer").get(f"/tasks/{task.id}").text
    assert '<span class="removed">-    return &#39;&lt;b&gt;&#39;' in page and "No tests ran" in page

    client.tasks.ApproveTask(ApproveTaskRequest(task=task.id, hashes=task.hashes))
    client.follow(task.id)
    claim = ClaimChangeRequest(task=task.id, diff_sha256="0" * 64)
    assert refusal(client.code.ClaimChange, claim) == "DIFF_MISMATCH"
    assert refusal(Client(appliance.channel("viewer")).code.ClaimChange, claim) == "NO_SUCH_TASK"
    appliance.run("apply", task.id, write(tmp_path, {"parts.py": SPARE}), account="engineer")
    assert (tmp_path / "parts.py").read_bytes() == b"def kept():\n    return 1\n"


@pytest.mark.parametrize(
    ("words", "path", "reason"),
    [
        (" ", "a.py", "EMPTY_REQUEST"),
        ("Log in with password = 'Zq8vT2mXw91k'", "a.py", "SECRET_FOUND"),
        ("Fix it", "../a.py", "BAD_PATH"),
        ("Fix it", ".env", "BAD_PATH"),
    ],
)
def test_bad_input_starts_no_task(client, words, path, reason):
    assert refusal(client.start_change, words, {path: b""}) == reason
