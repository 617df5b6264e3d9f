"""A change to a repository. job.py has the steps, planner.py what may change, and loop.py the attempts."""

from bundwall.runtime.node import Node
from bundwall.v1.code_pb2_grpc import add_CodeServicer_to_server
from bundwall.v1.inference_pb2_grpc import InferenceStub
from bundwall_services.workflow.code.job import CodeJob
from bundwall_services.workflow.code.servicer import CodeServicer
from bundwall_services.workflow.tasks.desk import Desk
from bundwall_services.workflow.tasks.sign_off import SignOff
from bundwall_services.workflow.tools.gate import ToolGate

__all__ = ["CodeJob", "offer"]


def offer(node: Node, desk: Desk, sign_off: SignOff) -> CodeJob:
    """Serves the RPCs, and gives the job."""
    node.offer(add_CodeServicer_to_server, CodeServicer(desk), to=["gateway"])
    return CodeJob(desk, ToolGate(node, CodeJob.name), InferenceStub(node.channel("inference")), sign_off)
