"""The Cedar policies: listing, trying, adding and switching them."""

from fastapi import APIRouter, Response

from bundwall.v1 import policies_pb2 as pb
from bundwall.v1.policies_pb2_grpc import PoliciesStub
from bundwall_services.gateway.console.visit import ACTIONS, Field, Flag, Visitor, done

router = APIRouter(prefix="/admin/policies")


@router.get("")
def policies(visit: Visitor, after: str = "") -> Response:
    listed = visit.api(PoliciesStub).ListPolicies(pb.ListPoliciesRequest(page_token=after))
    return visit.page(
        "policies.html", policies=listed, actions=[*ACTIONS, "read", "change", "sign", "confirm", "release"]
    )


@router.post("")
def add(visit: Visitor, name: Field = "", text: Field = "") -> Response:
    added = visit.api(PoliciesStub).AddPolicy(pb.AddPolicyRequest(name=name.strip(), text=text))
    return done(f"{added.name} is in force.")


@router.post("/try")
def try_policy(
    visit: Visitor, text: Field = "", user: Field = "", deed: Field = "", collection: Field = ""
) -> Response:
    request = pb.TryPolicyRequest(text=text, user=user.strip(), action=deed, collection=collection.strip())
    return visit.part("parts/trials.html", trials=visit.api(PoliciesStub).TryPolicy(request).trials)


@router.post("/switch")
def switch(visit: Visitor, name: Field, enabled: Flag) -> Response:
    visit.api(PoliciesStub).SwitchPolicy(pb.SwitchPolicyRequest(name=name, enabled=enabled))
    return done(f"{name} is switched {'on' if enabled else 'off'}.")


@router.post("/remove")
def remove(visit: Visitor, name: Field) -> Response:
    visit.api(PoliciesStub).RemovePolicy(pb.RemovePolicyRequest(name=name))
    return done(f"Removed {name}.")
