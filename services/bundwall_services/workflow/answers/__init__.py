"""Answers from the documents. Other jobs call `Answerer.answer`."""

from bundwall.runtime.node import Node
from bundwall.runtime.store import Store
from bundwall.v1.answers_pb2_grpc import add_AnswersServicer_to_server
from bundwall_services.workflow.answers.answerer import Answerer
from bundwall_services.workflow.answers.conversations import TABLES, Conversations
from bundwall_services.workflow.answers.servicer import AnswersServicer

__all__ = ["TABLES", "Answerer", "offer"]


def offer(node: Node, store: Store) -> None:
    answerer = Answerer.over(node.channel("retrieval"), node.channel("inference"))
    servicer = AnswersServicer(store, answerer, Conversations(store, node.channel("retrieval")))
    node.offer(add_AnswersServicer_to_server, servicer, to=["gateway"])
