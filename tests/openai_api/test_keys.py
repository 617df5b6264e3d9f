"""Who gets a key, and what it opens."""

import re
import time
from contextlib import ExitStack
from types import SimpleNamespace

import openai
import pytest

from bundwall.client import Client, all_pages
from bundwall.errors import Denied, InvalidInput, NotFound, OverLimit, Unauthenticated
from bundwall.runtime.channel import open_channel
from bundwall.runtime.store import Store
from bundwall.settings import Settings
from bundwall.topology import LOCAL, socket_path
from bundwall.v1.api_keys_pb2 import IssueApiKeyRequest, ListApiKeysRequest, RevokeApiKeyRequest
from bundwall.v1.users_pb2 import GetUserRequest, User
from bundwall_services.gateway import api_keys, credentials
from bundwall_services.gateway.callers import Caller, Origin, current_caller
from bundwall_services.gateway.openai_api.door import MOST_AT_ONCE, Door
from tests.console.web import signed_in


def listed(appliance, account):
    stub = Client(appliance.channel(account)).api_keys
    return [key.id for key in all_pages(stub.ListApiKeys, ListApiKeysRequest(page_size=1), "keys")]


def test_a_key_from_issue_to_revocation_by_command(appliance, official):
    issued = appliance.json("api-keys", "issue", "editor", "--days", "2", account="engineer")
    assert str(official(issued["secret"]).base_url).rstrip("/") == issued["base_url"]
    official(issued["secret"]).models.list()
    newest = appliance.json("api-keys", "list", account="engineer")["keys"][0]
    assert (newest["id"], newest["status"]) == (issued["id"], "valid") and newest["last_used"]
    assert issued["secret"] not in str(newest)
    assert "revoked" in appliance.run("api-keys", "revoke", issued["id"], account="engineer").stdout
    with pytest.raises(openai.AuthenticationError, match="revoked") as error:
        official(issued["secret"]).models.list()
    assert error.value.code == "invalid_api_key"


def test_a_key_opens_only_this_api_and_nothing_else_opens_it(appliance, official, issue):
    headers = [("authorization", f"Bearer {issue().secret}")]
    socket = socket_path(appliance.home.sockets, LOCAL, "gateway")
    with pytest.raises(Unauthenticated, match="only the OpenAI"):
        Client(open_channel(socket, "gateway", patient=False, headers=headers)).users.GetUser(
            GetUserRequest()
        )
    with pytest.raises(openai.AuthenticationError):
        official(appliance.home.credential("engineer").read_text().strip()).models.list()
    assert signed_in(appliance, "engineer").get("/v1/models").status_code == 401


def test_policy_decides_at_issue_and_at_each_call(appliance, official, issue):
    with pytest.raises(Denied, match=r"model\.use"):
        issue("viewer")
    with pytest.raises(Denied, match=r"account\.manage"):
        issue(account="viewer")
    with pytest.raises(openai.PermissionDeniedError, match=r"model\.use"):
        official(issue("admin", account="viewer").secret).models.list()


def test_anothers_key_is_neither_seen_nor_revoked(appliance, issue):
    first, second = issue().key.id, issue().key.id
    assert listed(appliance, "engineer")[:2] == [second, first] == listed(appliance, "admin")[:2]
    assert first not in listed(appliance, "auditor")
    with pytest.raises(NotFound):
        Client(appliance.channel("auditor")).api_keys.RevokeApiKey(RevokeApiKeyRequest(id=first))


@pytest.mark.parametrize(
    "ending", [("credential", "{}"), ("set", "{}", "--disable")], ids=["replaced", "disabled"]
)
def test_a_key_ends_with_the_access_that_made_it(appliance, official, issue, ending):
    appliance.run("users", "add", name := f"key-holder-{ending[0]}", "--role", "engineer")
    client = official(issue(name).secret)
    appliance.run("users", *(word.format(name) for word in ending))
    with pytest.raises(openai.AuthenticationError, match="revoked"):
        client.models.list()


def test_the_console_shows_a_key_once(appliance, official):
    browser = signed_in(appliance, "engineer")
    secret = re.search(r"bw-[\w-]+", browser.post("/api-keys", data={"name": "<b>laptop", "days": ""}).text)[
        0
    ]
    page = browser.get("/api-keys").text
    assert "&lt;b&gt;laptop" in page and secret not in page
    browser.post("/api-keys/revoke", data={"key": listed(appliance, "engineer")[0]}).raise_for_status()
    with pytest.raises(openai.AuthenticationError):
        official(secret).models.list()


@pytest.fixture
def alone(appliance, tmp_path):
    """The keys and the door on a store and a clock of their own, for a directory account."""
    store, clock = Store(tmp_path / "store", [credentials.TABLES + api_keys.TABLES]), [time.time()]
    access = SimpleNamespace(require=lambda action: None)
    users = SimpleNamespace(GetUser=lambda request: User(name="ann", from_directory=True))
    keys = api_keys.ApiKeys(
        store, credentials.Credentials(store, Settings(), "first"), access, users, lambda: clock[0]
    )
    node = SimpleNamespace(
        channel=lambda callee: appliance.channel(),
        access=access,
        settings=Settings(api_calls_per_minute=MOST_AT_ONCE + 2),
        credential=lambda name: (appliance.home.keys / name).read_bytes(),
    )
    current_caller.set(Caller("ann", Origin("directory")))
    return keys.answers()["ApiKeys/IssueApiKey"], Door(node, store, keys), clock


def test_a_directory_accounts_key_expires_within_a_month(alone):
    issue, door, clock = alone
    with pytest.raises(InvalidInput, match="1 to 30 days"):
        issue(IssueApiKeyRequest(name="long", days=31))
    header = f"Bearer {issue(IssueApiKeyRequest(name='usual')).secret}"
    clock[0] += 30 * 86400 - 1
    assert door.keys.authenticate(header).user == "ann"
    clock[0] += 2
    with pytest.raises(Unauthenticated, match="expired"):
        door.keys.authenticate(header)


def test_an_account_is_held_to_its_calls_at_once_and_a_minute(alone):
    issue, door, _ = alone
    header = f"Bearer {issue(IssueApiKeyRequest(name='busy')).secret}"
    with ExitStack() as calls, pytest.raises(OverLimit, match="at once"):
        for _ in range(MOST_AT_ONCE + 1):
            calls.enter_context(door.admitted(header, "models"))
    with pytest.raises(OverLimit, match="API calls a minute"):
        for _ in range(1000):
            with door.admitted(header, "models"):
                pass
