"""Passwords, sessions, links and lock-out, on a real appliance."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from bundwall.errors import BundwallError
from bundwall.v1.appliance_pb2 import GetStatusRequest
from bundwall.v1.ledger_pb2 import GetKeyRequest
from bundwall.v1.sessions_pb2 import (
    CreateLinkRequest,
    RedeemLinkRequest,
    SetPasswordRequest,
    SignInRequest,
    SignOutRequest,
)
from bundwall.v1.users_pb2 import GetUserRequest
from tests.accounts.people import PASSWORD, refusals, refused, unique, whoami
from tests.console.web import signed_in

OTHER = "kerosene by the jetty"


def test_a_password_from_a_file_signs_in_until_its_holder_signs_out(appliance, people, tmp_path):
    name = people.add("viewer")
    (file := tmp_path / "password").write_bytes(b"\xef\xbb\xbf" + "caf\u00e9 at the tank farm\r\n".encode())
    assert "Give --password-file" in appliance.refusal("users", "password", name)
    appliance.run("users", "password", name, "--password-file", file)
    token = people.stranger.sessions.SignIn(
        SignInRequest(name=f" {name.upper()} ", password="cafe\u0301 at the tank farm")
    ).token
    session = people.bearing(token)
    assert whoami(session).name == name
    session.sessions.SignOut(SignOutRequest())
    with refused("CREDENTIAL_REVOKED"):
        whoami(session)
    kinds = [(event.kind, event.actor) for event in people.events("session.closed", account=name)]
    assert kinds[-3:] == [("password.reset", "admin"), ("session.opened", name), ("session.closed", name)]
    for folder in ("services/gateway", "services/policy", "services/ledger", "logs"):
        for path in filter(os.path.isfile, (appliance.home.root / folder).iterdir()):
            assert token.encode() not in (content := path.read_bytes())
            assert b"at the tank farm" not in content


def test_a_weak_password_is_refused(people):
    name = people.add("viewer")
    for weak in ("", "eleven char", "a" * 20, f"{name}123", "long words " * 200):
        with refused("WEAK_PASSWORD"):
            people.admin.sessions.SetPassword(SetPasswordRequest(name=name, new_password=weak))


def test_every_refusal_reads_the_same_and_an_administrator_lifts_a_lock(appliance, people):
    locked, disabled = people.add(password=PASSWORD), people.add(password=PASSWORD)
    people.change(disabled, disabled=True)
    session, nobody = people.sign_in(locked), unique("nobody")
    said = refusals(people, [(locked, OTHER)] * 7)
    others = [(locked, PASSWORD), (disabled, PASSWORD), (nobody, PASSWORD), ("<b>", "x"), (people.add(), "x")]
    said += refusals(people, [*others, (locked, ""), ("", "")])
    assert len(set(said)) == 1
    assert whoami(session).name == locked  # Guessing throws nobody out.

    assert appliance.json("users", "show", locked)["locked_until"]
    assert not appliance.json("users", "unlock", locked)["locked_until"]
    assert whoami(people.sign_in(locked)).name == locked
    kinds = [event.kind for event in people.events("account.unlocked", account=locked)]
    assert kinds.count("account.locked") == 1
    assert nobody not in appliance.run("audit", "export").stdout


def test_failed_sign_ins_are_limited_for_each_address(people):
    def attempt(_):
        with pytest.raises(BundwallError) as caught:
            people.stranger.sessions.RedeemLink(RedeemLinkRequest(code="guess"))
        return caught.value

    with ThreadPoolExecutor(60) as pool:
        limited = [error for error in pool.map(attempt, range(60)) if error.reason == "RATE_LIMITED"]
    assert limited
    assert all(error.status == "RESOURCE_EXHAUSTED" and 0 < error.retry_seconds <= 2 for error in limited)
    with refused("BAD_LINK"):
        people.calling(("bundwall-client-address", "another")).sessions.RedeemLink(RedeemLinkRequest())


def test_changing_a_password_takes_the_old_one_and_ends_every_session(people):
    name, other = people.add(password=PASSWORD), people.add()
    here, there = people.sign_in(name), people.sign_in(name)
    link = here.sessions.CreateLink(CreateLinkRequest())
    with refused("WRONG_PASSWORD"):
        here.sessions.SetPassword(SetPasswordRequest(new_password=OTHER))
    for target in (other, "no-such-account"):
        with refused("NOT_PERMITTED"):
            here.sessions.SetPassword(SetPasswordRequest(name=target, new_password=OTHER))
    reset = here.credentials.GetSignInState(GetUserRequest()).password
    here.sessions.SetPassword(SetPasswordRequest(current_password=PASSWORD, new_password=OTHER))
    for session in (here, there):
        with refused("CREDENTIAL_REVOKED"):
            whoami(session)
    with refused("BAD_LINK"):
        people.stranger.sessions.RedeemLink(RedeemLinkRequest(code=link.code))
    changed = people.sign_in(name, OTHER).credentials.GetSignInState(GetUserRequest()).password
    assert (reset.method, changed.method) == ("password chosen by an administrator", "password")
    assert (changed.by, changed.time) == ("admin", reset.time)  # A change does not hide the reset.


def test_disabling_ends_sessions_for_good(people):
    name = people.add(password=PASSWORD)
    session, saved = people.sign_in(name), people.saved(name)
    saved.audit.GetKey(GetKeyRequest())  # Only the gateway guards this, and it remembers a yes.
    people.change(name, disabled=True)
    with refused("ACCOUNT_DISABLED"):
        saved.audit.GetKey(GetKeyRequest())
    people.change(name, disabled=False)
    assert saved.appliance.GetStatus(GetStatusRequest()).services
    with refused("CREDENTIAL_REVOKED"):
        whoami(session)


def test_a_saved_credential_is_no_good_as_the_consoles_cookie(appliance):
    browser = signed_in(appliance, "viewer")
    assert browser.get("/due").status_code == 200
    (name,) = browser.cookies
    browser.cookies = {name: appliance.home.credential("viewer").read_text().strip()}
    assert browser.get("/due").status_code == 401


def test_a_link_works_once_and_goes_with_the_credential_that_made_it(appliance, people):
    name = people.add()
    saved = people.saved(name)
    code = saved.sessions.CreateLink(CreateLinkRequest()).code
    with refused("BAD_CREDENTIAL"):
        whoami(people.bearing(code))
    session = people.bearing(people.stranger.sessions.RedeemLink(RedeemLinkRequest(code=code)).token)
    assert whoami(session).name == name
    with refused("BAD_LINK"):
        people.stranger.sessions.RedeemLink(RedeemLinkRequest(code=code))
    assert appliance.json("users", "credential", name, "--revoke")["saved_credential"] is None
    for client in (saved, session):
        with refused("CREDENTIAL_REVOKED"):
            whoami(client)
    with refused("ADMIN_IS_FIXED"):
        people.admin.credentials.RevokeCredential(GetUserRequest(name="admin"))
