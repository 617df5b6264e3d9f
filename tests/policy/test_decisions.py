import pytest

from bundwall.errors import InvalidInput
from bundwall.runtime.store import Store
from bundwall.v1.policy_pb2 import Resource
from bundwall.v1.users_pb2 import User
from bundwall_services.policy import cedar
from bundwall_services.policy.decisions import Decider, Signing
from bundwall_services.policy.policies import TABLES, Policies, checked

PEOPLE = [
    User(name="owner", roles=["engineer"], collections=["hazop"]),
    User(name="colleague", roles=["engineer"]),
    User(name="viewer", roles=["viewer"]),
    User(name="member", roles=["viewer"], collections=["hazop"]),
    User(name="auditor", roles=["auditor"]),
    User(name="admin", roles=["administrator"]),
    User(name="head", roles=["viewer"], posts=["Head of  Inspection"]),
    User(name="gone", roles=["engineer", "administrator"], posts=["Head of Inspection"], disabled=True),
]


EVERYTHING = "permit (principal, action, resource);"


def find(name):
    return next(user for user in PEOPLE if user.name == name)


def who_may(action, resource=None, signing=None, site=None, decider=None):
    decider = decider or Decider([*cedar.built_in(), *([checked("site", site)] if site else [])], find)
    return {
        user.name for user in PEOPLE if decider.decide(user, action, [resource or Resource()], signing)[0]
    }


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "policy.sqlite", [TABLES])


@pytest.mark.parametrize(
    ("action", "collection", "allowed"),
    [
        ("read", "", {"owner", "auditor", "admin", "head"}),
        ("change", "", {"owner"}),
        ("read", "hazop", {"owner", "member"}),
        ("change", "hazop", {"owner"}),
        ("read", "plant", {user.name for user in PEOPLE} - {"gone"}),
        ("change", "plant", {"owner", "colleague"}),
    ],
)
def test_who_reaches_a_task(action, collection, allowed):
    assert who_may(action, Resource(name="tasks/1", owner="owner", collection=collection)) == allowed


@pytest.mark.parametrize("site", [None, EVERYTHING])
def test_only_the_post_signs_and_never_a_preparer_whatever_the_site_permits(site):
    assert who_may("sign", signing=Signing("Head of Inspection", ("owner",)), site=site) == {"head"}
    assert who_may("sign", signing=Signing("Head of Inspection", ("head",)), site=site) == set()
    assert who_may("sign", signing=Signing("Refinery Manager", ()), site=site) == set()


def test_the_signing_policies_cannot_be_switched_off_even_in_the_store(store):
    for name in ("a-preparer-never-signs", "no-other-post-signs"):
        with pytest.raises(InvalidInput, match="cannot be switched off"):
            Policies(store, find).switch(name, False)
        with pytest.raises(InvalidInput, match="cannot be removed"):
            Policies(store, find).remove(name)
        with store.transaction() as db:
            db.execute("INSERT INTO switched_off VALUES (?)", (name,))
        assert Policies(store, find).get(name).enabled


def test_an_unknown_action_or_an_error_in_a_forbid_denies():
    assert who_may("wall.open", site=EVERYTHING) == set()
    assert who_may("sign", site=EVERYTHING) == set()
    overflow = "forbid (principal, action, resource) when { 9223372036854775807 + 1 < 0 };"
    decider = Decider([*cedar.built_in(), checked("sums", overflow)], find)
    assert decider.explain(find("owner"), "task.start", [Resource()]) == [
        (False, ("sums (cannot be evaluated)",))
    ]


def test_a_policy_may_look_at_the_owner():
    site = 'permit (principal, action, resource) when { resource.owner.roles.contains("auditor") };'
    assert "viewer" in who_may("read", Resource(name="tasks/1", owner="auditor"), site=site)
    assert who_may("read", Resource(name="tasks/1", owner="owner"), site=site) == {
        "owner",
        "auditor",
        "admin",
        "head",
    }


def test_nobody_changes_what_they_may_not_read():
    site = 'forbid (principal == User::"owner", action == Action::"read", resource);'
    assert who_may("change", Resource(name="tasks/1", collection="plant"), site=site) == {"colleague"}


def test_no_policy_locks_out_the_admin_account():
    site = "forbid (principal, action, resource);"
    assert who_may("account.manage", site=site) == who_may("appliance.use", site=site) == {"admin"}
    assert who_may("audit.read", site=site) == set()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("forbid (principal, action, resource) when { principal.role.isEmpty() };", "schema"),
        ('forbid (principal, action == Action::"task.strat", resource);', "schema"),
        ("forbid (principal, action, resource)", "not Cedar"),
        ("// only a comment", "no permit or forbid"),
        ("forbid (principal == ?principal, action, resource);", "template"),
        (
            "permit (principal, action, resource) when { " + "(" * 3000 + "true" + ")" * 3000 + " };",
            "brackets",
        ),
        (EVERYTHING + " " * cedar.LONGEST, "longer"),
    ],
    ids=lambda value: value[:30],
)
def test_a_faulty_policy_is_refused(store, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        Policies(store, find).add("faulty", text)


def test_a_stored_policy_that_no_longer_validates_denies_until_it_is_switched_off(store):
    with store.transaction() as db:
        stale = "forbid (principal, action, resource) when { principal.contractor };"
        db.execute("INSERT INTO site_policies VALUES ('old', ?)", (stale,))
    policies = Policies(store, find)
    assert who_may("task.start", decider=policies.decider) == set()
    assert who_may("account.manage", decider=policies.decider) == {"admin"}
    policies.switch("old", False)
    assert who_may("task.start", decider=policies.decider) == {"owner", "colleague"}
    with pytest.raises(InvalidInput, match="schema"):
        policies.switch("old", True)
