from collections.abc import Callable

from google.protobuf.json_format import ParseDict

from bundwall.receipts import Incident
from bundwall.v1 import sovereignty_pb2 as pb
from bundwall.v1 import sovereignty_pb2_grpc
from bundwall_services.sovereignty.findings import state_of
from bundwall_services.sovereignty.monitor import Monitor


def _doubt(incidents: list[Incident]) -> str:
    if not incidents:
        return ""
    causes = "; ".join(incident["cause"] for incident in incidents)
    return f"The wall is {state_of(incidents, unconfined=False)}: {causes}."


class SovereigntyServicer(sovereignty_pb2_grpc.SovereigntyServicer):
    """The gateway has checked each call's permission."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def GetWall(self, request: pb.GetWallRequest, context: object) -> pb.WallStatus:
        return self._status()

    def RunDrill(self, request: pb.RunDrillRequest, context: object) -> pb.Drill:
        caught = self._monitor.drill()
        return pb.Drill(caught=caught, status=self._status())

    def AcknowledgeIncidents(self, request: pb.AcknowledgeIncidentsRequest, context: object) -> pb.WallStatus:
        self._monitor.acknowledge(request.why, request.causes)
        return self._status()

    def _status(self) -> pb.WallStatus:
        found = self._monitor.status()
        unconfined = "The appliance was started with --unconfined." if found["unconfined"] else ""
        return ParseDict({**found, "reason": _doubt(found["incidents"]) or unconfined}, pb.WallStatus())


class WallServicer(sovereignty_pb2_grpc.WallServicer):
    def __init__(self, monitor: Monitor, flush_outbox: Callable[[], None]) -> None:
        self._monitor = monitor
        self._flush_outbox = flush_outbox

    def Check(self, request: pb.CheckWallRequest, context: object) -> pb.CheckWallResponse:
        doubt = _doubt(self._monitor.open_incidents())
        return pb.CheckWallResponse(doubt=doubt, unconfined=self._monitor.plan.unconfined)

    def Attest(self, request: pb.AttestRequest, context: object) -> pb.Receipt:
        record = self._monitor.attest(request.task, request.since, request.salt, request.approved)
        self._flush_outbox()
        return pb.Receipt(record=record)
