"""What an appliance reads as it starts: the site's limits, and the stored policies."""

import sqlite3
from contextlib import closing

import pytest

from bundwall.errors import OverLimit
from bundwall.v1.policies_pb2 import ListPoliciesRequest, SwitchPolicyRequest
from bundwall.v1.sessions_pb2 import SignInRequest
from tests.accounts.people import PASSWORD, People, refused, whoami


@pytest.mark.soak
def test_limits_and_a_spoilt_policy_take_effect_and_sessions_survive(fresh_appliance):
    people, home = People(fresh_appliance), fresh_appliance.home
    name = people.add("engineer", password=PASSWORD)
    token = people.stranger.sessions.SignIn(SignInRequest(name=name, password=PASSWORD)).token
    fresh_appliance.run("down")
    home.settings.write_text("calls_per_minute = 10\n")
    with closing(sqlite3.connect(home.service_state("policy") / "policy.sqlite")) as db, db:
        db.execute("INSERT INTO site_policies VALUES ('old', 'forbid (principal, action, thing);')")
    fresh_appliance.run("up")

    people = People(fresh_appliance)
    session = people.bearing(token)
    with refused("POLICY_BROKEN"):
        whoami(session)
    assert people.admin.policies.ListPolicies(ListPoliciesRequest()).policies[-1].fault
    people.admin.policies.SwitchPolicy(SwitchPolicyRequest(name="old", enabled=False))
    assert whoami(session).name == name

    with pytest.raises(OverLimit) as limited:
        for _ in range(100):
            whoami(session)
    assert 0 < limited.value.retry_seconds <= 6
    assert whoami(people.admin).name == "admin"
