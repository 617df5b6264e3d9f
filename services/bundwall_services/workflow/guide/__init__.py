"""Guided procedures. reading/ makes step graphs, finder.py picks one, and progress.py walks it."""

from bundwall.runtime.node import Node
from bundwall.runtime.store import Store
from bundwall.v1.guides_pb2_grpc import add_GuidesServicer_to_server
from bundwall_services.workflow.guide.guides import Guides
from bundwall_services.workflow.guide.handover import HandoverJob
from bundwall_services.workflow.guide.records import TABLES
from bundwall_services.workflow.guide.servicer import GuidesServicer
from bundwall_services.workflow.tasks.desk import Desk

__all__ = ["TABLES", "Guides", "HandoverJob", "offer"]


def offer(node: Node, store: Store, desk: Desk) -> Guides:
    guides = Guides(node, store)
    node.offer(add_GuidesServicer_to_server, GuidesServicer(node, guides, desk), to=["gateway"])
    return guides
