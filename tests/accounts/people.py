"""Accounts made for one test, and the ways in which they call the appliance."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from bundwall.client import Client, all_pages
from bundwall.errors import BundwallError, Unauthenticated
from bundwall.runtime.channel import open_channel
from bundwall.topology import LOCAL, socket_path
from bundwall.v1.ledger_pb2 import ListEntriesRequest
from bundwall.v1.sessions_pb2 import SetPasswordRequest, SignInRequest
from bundwall.v1.users_pb2 import GetUserRequest, IssueCredentialRequest, User
from tests.driver import eventually

PASSWORD = "naphtha under the flare"


def unique(prefix):
    return f"{prefix}-{secrets.token_hex(3)}"


@contextmanager
def refused(reason):
    with pytest.raises(BundwallError) as caught:
        yield caught
    assert caught.value.reason == reason, caught.value


def whoami(client):
    return client.users.GetUser(GetUserRequest())


def refusals(people, attempts):
    def refusal(attempt):
        with pytest.raises(Unauthenticated) as caught:
            people.sign_in(*attempt)
        return caught.value.args

    with ThreadPoolExecutor(len(attempts)) as pool:
        return list(pool.map(refusal, attempts))


class People:
    def __init__(self, appliance):
        self._socket = socket_path(appliance.home.sockets, LOCAL, "gateway")
        self.admin = Client(appliance.channel())
        self.stranger = self.calling(("bundwall-client-address", unique("desk")))

    def calling(self, *headers):
        return Client(open_channel(self._socket, "gateway", patient=False, headers=headers))

    def bearing(self, token):
        return self.calling(("authorization", f"Bearer {token}"))

    def add(self, *roles, password=None, **holds):
        name = self.admin.users.CreateUser(User(name=unique("person"), roles=roles, **holds)).name
        if password:
            self.admin.sessions.SetPassword(SetPasswordRequest(name=name, new_password=password))
        return name

    def saved(self, name):
        return self.bearing(self.admin.credentials.IssueCredential(IssueCredentialRequest(user=name)).token)

    def change(self, name, **fields):
        user = self.admin.users.GetUser(GetUserRequest(name=name))
        for field in fields:
            user.ClearField(field)
        user.MergeFrom(User(**fields))
        return self.admin.users.UpdateUser(user)

    def sign_in(self, name, password=PASSWORD):
        return self.bearing(self.stranger.sessions.SignIn(SignInRequest(name=name, password=password)).token)

    def events(self, until, **facts):
        """The ledger's events with these facts, oldest first, once one of the kind `until` is among them."""

        def found():
            entries = all_pages(self.admin.audit.ListEntries, ListEntriesRequest(page_size=1000), "entries")
            events = [each.event for each in entries if facts.items() <= dict(each.event.facts).items()]
            return events[::-1] if any(event.kind == until for event in events) else None

        return eventually(found)
