"""Requests in a person's own words. planning/fixed.py has the table from a kind of request to its plan."""

from bundwall.runtime.node import Node
from bundwall.v1.documents_pb2_grpc import DocumentsStub
from bundwall.v1.intake_pb2_grpc import IntakeStub
from bundwall.v1.outlines_pb2_grpc import OutlinesStub
from bundwall.v1.requests_pb2_grpc import add_RequestsServicer_to_server
from bundwall_services.workflow.answers import Answerer
from bundwall_services.workflow.deliverables import Publisher
from bundwall_services.workflow.drawings import Library
from bundwall_services.workflow.guide import Guides
from bundwall_services.workflow.request.job import RequestJob
from bundwall_services.workflow.request.planning.naming import Catalogue
from bundwall_services.workflow.request.planning.planner import Planner
from bundwall_services.workflow.request.routing.classifier import Classifier
from bundwall_services.workflow.request.servicer import RequestsServicer
from bundwall_services.workflow.request.steps.work import Services
from bundwall_services.workflow.tasks.desk import Desk
from bundwall_services.workflow.tasks.sign_off import SignOff
from bundwall_services.workflow.tools.gate import ToolGate

__all__ = ["RequestJob", "offer"]


def offer(node: Node, desk: Desk, sign_off: SignOff, guides: Guides, drawings: Library) -> RequestJob:
    """Serves the RPCs, and gives the job."""
    retrieval, intake = node.channel("retrieval"), IntakeStub(node.channel("intake"))
    answerer = Answerer.over(retrieval, node.channel("inference"))
    catalogue = Catalogue(DocumentsStub(retrieval))
    services = Services(
        desk=desk,
        gate=ToolGate(node, RequestJob.name),
        intake=intake,
        outlines=OutlinesStub(retrieval),
        answerer=answerer,
        planner=Planner(answerer.inference),
        publisher=Publisher(node.channel("artifact"), desk.files),
        guides=guides,
        drawings=drawings,
    )
    servicer = RequestsServicer(desk, catalogue, intake, node.settings)
    node.offer(add_RequestsServicer_to_server, servicer, to=["gateway"])
    return RequestJob(services, Classifier(answerer.inference), catalogue, sign_off)
