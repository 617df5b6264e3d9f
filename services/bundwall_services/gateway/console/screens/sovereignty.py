"""What the firewall has seen, the drill, and the services' health."""

from fastapi import APIRouter, Response

from bundwall.errors import NotReady
from bundwall.v1.appliance_pb2 import GetStatusRequest
from bundwall.v1.appliance_pb2_grpc import ApplianceStub
from bundwall.v1.sovereignty_pb2 import AcknowledgeIncidentsRequest, RunDrillRequest
from bundwall.v1.sovereignty_pb2_grpc import SovereigntyStub
from bundwall_services.gateway.console.visit import Field, Fields, Visitor, done

router = APIRouter()


@router.get("/sovereignty")
def sovereignty(visit: Visitor) -> Response:
    return visit.page("sovereignty.html", status=visit.api(ApplianceStub).GetStatus(GetStatusRequest()))


@router.get("/sovereignty/state")
def state(visit: Visitor) -> Response:
    """Every open page asks for this every few seconds."""
    return visit.page("parts/wall.html")


@router.post("/sovereignty/drill")
def drill(visit: Visitor) -> Response:
    if not visit.api(SovereigntyStub).RunDrill(RunDrillRequest()).caught:
        raise NotReady("DRILL_NOT_CAUGHT", "The wall did not catch the drill.", "Reload to see the incident.")
    return done("The drill was blocked and counted.")


@router.post("/sovereignty/acknowledge")
def acknowledge(visit: Visitor, why: Field, causes: Fields) -> Response:
    visit.api(SovereigntyStub).AcknowledgeIncidents(AcknowledgeIncidentsRequest(why=why, causes=causes))
    return done("Acknowledged. Work can go on.")
