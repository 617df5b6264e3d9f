from bundwall.v1.policies_pb2 import AddPolicyRequest, ListPoliciesRequest, RemovePolicyRequest
from bundwall.v1.tasks_pb2 import ListTasksRequest
from bundwall.v1.users_pb2 import Group
from tests.accounts.people import People, refused, unique


def test_a_policy_from_trial_to_removal(appliance, tmp_path):
    people, group = People(appliance), unique("contractors")
    people.admin.groups.CreateGroup(Group(name=group))
    name = people.add(groups=[group])
    contractor = people.saved(name)
    (file := tmp_path / "No Contractors.cedar").write_text(
        "// Two statements.\r\n"
        'permit (principal, action, resource) when { principal.groups.contains("none") };\r\n'
        f'forbid (principal, action, resource) when {{ principal.groups.contains("{group}") }};',
        encoding="utf-8-sig",
    )

    trials = appliance.json("policy", "try", file)["trials"]
    changes = {(change["user"], change["action"], change["allowed"]) for change in trials}
    assert changes == {(name, action, False) for action in ("appliance.use", "guide.start", "data.ask")}
    contractor.tasks.ListTasks(ListTasksRequest())  # A trial changes nothing.
    with refused("NOT_PERMITTED"):
        contractor.policies.AddPolicy(
            AddPolicyRequest(name="mine", text="permit (principal, action, resource);")
        )

    appliance.run("policy", "add", file)
    try:
        with refused("NOT_PERMITTED"):
            contractor.tasks.ListTasks(ListTasksRequest())
        assert "no-contractors" in appliance.run("policy", "try", "--user", name, "--action", "read").stdout
        assert not appliance.json("policy", "off", "no-contractors")["enabled"]
        contractor.tasks.ListTasks(ListTasksRequest())
        appliance.run("policy", "on", "no-contractors")
        with refused("NOT_PERMITTED"):
            contractor.tasks.ListTasks(ListTasksRequest())
    finally:
        people.admin.policies.RemovePolicy(RemovePolicyRequest(name="no-contractors"))
    assert all(each.built_in for each in people.admin.policies.ListPolicies(ListPoliciesRequest()).policies)
    kinds = [event.kind for event in people.events("policy.removed", policy="no-contractors")]
    assert kinds == ["policy.added", "policy.switched", "policy.switched", "policy.removed"]
