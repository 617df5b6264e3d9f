"""Equipment by when its next survey is due."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from bundwall.v1.equipment_pb2 import ListEquipmentRequest
from bundwall.v1.equipment_pb2_grpc import EquipmentStub
from bundwall_services.gateway.console.visit import PAGE_SIZE, Visitor

router = APIRouter()


@router.get("/due")
def due(
    visit: Visitor, days: Annotated[int | None, Query(ge=0, lt=2**31)] = None, find: str = "", after: str = ""
) -> Response:
    request = ListEquipmentRequest(page_size=PAGE_SIZE, page_token=after, within_days=days, containing=find)
    return visit.page("due.html", due=visit.api(EquipmentStub).ListEquipment(request), days=days, find=find)
