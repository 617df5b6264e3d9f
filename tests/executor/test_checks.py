"""Paths, the life of a grant, and secrets."""

import posixpath
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.errors import Denied, InvalidInput
from bundwall.runtime.store import Store
from bundwall.v1.tool_grants_pb2 import RedeemGrantRequest, ToolUse
from bundwall.workspace_paths import is_workspace_path
from bundwall_services.executor.frames import Frames, frame
from bundwall_services.policy.tool_grants import GRANT_SECONDS, ToolGrantsServicer
from bundwall_services.policy.tools import JOBS, TOOLS
from bundwall_services.workflow.tools.secrets import find_secrets, refuse_secrets

# In pieces, so that no scanner takes this file for a leak.
SECRETS = [
    "use " + "AKIA" + "Q7RZ3M5TXW2LK8PD" + " for the bucket",
    "gh" + "p_" + "k3Jd9Xw2Lq8Zr5Tb7Nc1Vm4Hs6Yf0Ge2Pa9U",
    "-----BEGIN RSA " + "PRIVATE KEY-----",
    '+DB_PASSWORD = "Tr0ub4dor&3x"',
    "{'api_key': 'k9f2m4x7q1w8z5'}",
    "TOKEN = 'f3a9c1d7e5b24680f3a9c1d7e5b24680'",
    "Connect to postgres://plant:" + "w4t3rH4mmer@historian/db",
    "Log in to the historian; the password is Hx7kq92Lm.",
    "export API_KEY=9fk2m4x7q1w8z5aa",
]
ORDINARY = [
    'Compare 6"-P-1021-A1A-HC with PSV-2041 and TBR-INS-101 rev 4 at 10.20.30.40.',
    'sha256 = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"',
    "task 123e4567-e89b-12d3-a456-426614174000, commit 551088a04d209d20d9511291bc3a29d5fc902553",
    "What is the secret to a good weld? The password is required, and must be 12 characters.",
    "password = os.environ['DB_PASSWORD']",
    "password = hashlib.sha256(raw).hexdigest()",
    "secret = base64_encoded",
    'PASSWORD_PROMPT = "Type your password"',
    'password_field = "password"',
    'api_key = "${API_KEY}"',
    "token = tokens[i + 1]",
    "See https://user:password@example.com/",
]


@pytest.mark.parametrize("line", SECRETS, ids=range(len(SECRETS)))
def test_a_secret_is_found_wherever_it_stands_and_is_not_repeated(line):
    assert {each.line for each in find_secrets(f"first\r\n{'word ' * 390}{line} {'word ' * 300}")} == {2}
    with pytest.raises(InvalidInput, match="The patch seems to hold a secret on line 1") as caught:
        refuse_secrets(line, "The patch")
    assert line[-12:] not in str(caught.value)


@pytest.mark.parametrize("line", ORDINARY)
def test_tags_hashes_prose_and_references_are_no_secrets(line):
    assert find_secrets(line) == []


@settings(derandomize=True, max_examples=200)
@given(st.text("ab./\\\0\n", max_size=8))
def test_an_accepted_path_is_inside_and_has_one_spelling(path):
    if is_workspace_path(path):
        assert posixpath.normpath(posixpath.join("/workspace", path)) == f"/workspace/{path}"


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.binary(max_size=20), max_size=5), st.integers(1, 9))
def test_frames_survive_any_split(payloads, step):
    sent, frames = b"".join(frame(b"F", payload) for payload in payloads), Frames()
    parts = (sent[start : start + step] for start in range(0, len(sent), step))
    assert [payload for part in parts for _, payload in frames.feed(part)] == payloads


def test_every_job_names_only_known_tools():
    assert {tool for tools in JOBS.values() for tool in tools} == set(TOOLS)


def test_a_grant_expires(tmp_path):
    now = [0]
    gate = SimpleNamespace(user=lambda: SimpleNamespace(name="ann"), authorize=lambda *_: [True])
    grants = ToolGrantsServicer(
        gate, SimpleNamespace(resource={}.get), Store(tmp_path / "db", [""]), lambda: now[0]
    )
    use = ToolUse(job="code", tool="list_files", arguments=b"{}")
    first, second = (RedeemGrantRequest(grant=grants.GrantTool(use, None).grant, use=use) for _ in range(2))
    now[0] = GRANT_SECONDS - 1
    assert grants.RedeemGrant(first, None).use_id
    now[0] = GRANT_SECONDS
    with pytest.raises(Denied, match="expired"):
        grants.RedeemGrant(second, None)
