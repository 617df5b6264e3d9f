import pytest

from bundwall.errors import InvalidInput
from bundwall.v1.policy_pb2 import Resource
from bundwall.v1.users_pb2 import User
from bundwall_services.policy.decisions import POLICIES, Decider, user_entity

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


def who_may(action, resource=None, **context):
    decider = Decider()
    return {
        user.name for user in PEOPLE if decider.decide(user, action, [resource or Resource()], context)[0]
    }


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


def test_only_the_post_signs_and_never_a_preparer():
    assert who_may("sign", post="head-of-inspection", preparers=[user_entity("owner")]) == {"head"}
    assert who_may("sign", post="head-of-inspection", preparers=[user_entity("head")]) == set()
    assert who_may("sign", post="refinery-manager", preparers=[]) == set()


def test_an_unknown_action_or_an_error_in_a_forbid_denies():
    assert who_may("wall.open") == set()
    assert who_may("sign", post="head-of-inspection") == set()


def test_a_typo_in_a_policy_is_refused_at_load():
    with pytest.raises(InvalidInput):
        Decider(POLICIES.replace("context.preparers", "context.preparer"))
