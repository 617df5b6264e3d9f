"""The request job in this process, on the test appliance's own services, with a stand-in language model."""

import json
import re
from functools import partial
from types import SimpleNamespace

from bundwall.assertions import sign_assertion
from bundwall.keys import load_private_key
from bundwall.runtime.access import Access
from bundwall.runtime.calls import Call, serving
from bundwall.runtime.channel import open_channel
from bundwall.runtime.outbox import Courier
from bundwall.runtime.store import Store
from bundwall.runtime.transfer import split
from bundwall.settings import Settings
from bundwall.topology import socket_path
from bundwall.v1.inference_pb2 import Generation, ModelIdentity
from bundwall.v1.ledger_pb2_grpc import LedgerStub
from bundwall.v1.requests_pb2 import FreeRequestOnFiles
from bundwall_services.workflow import request
from bundwall_services.workflow.tasks import records
from bundwall_services.workflow.tasks.desk import Desk
from bundwall_services.workflow.tasks.files import TaskFiles
from bundwall_services.workflow.tasks.runner import Runner
from bundwall_services.workflow.tasks.sign_off import SignOff


def plan(*steps):
    """As a model would write it. A step is "tool" or "tool: input"."""
    pairs = (step.partition(": ") for step in steps)
    return json.dumps({"steps": [{"tool": tool, "input": text} for tool, _, text in pairs]})


def purpose(asked):
    found = re.match(r"Plan|Write the formula|Write a short Python|Answer", asked.messages[0].content)
    return {"Plan": "plan", "Write the formula": "formula", "Answer": "wording"}.get(found[0], "program")


class _Tapped:
    def __init__(self, channel, taps):
        self._channel, self._taps = channel, taps

    def __getattr__(self, name):
        return getattr(self._channel, name)

    def unary_unary(self, path, **codecs):
        real, name = self._channel.unary_unary(path, **codecs), path.rpartition("/")[2]
        return lambda *given, **options: self._taps.get(name, _pass_on)(real, *given, **options)


def _pass_on(real, *given, **options):
    return real(*given, **options)


class Rig:
    """`model` gives the reply to a GenerateRequest. `taps` stand in for, or watch, RPCs by their names."""

    def __init__(self, appliance, folder):
        self.model, self.prompts, self.tools = None, [], []
        self.taps = {"Generate": self._generate, "GrantTool": self._grant}

        def channel(callee):
            socket = socket_path(appliance.home.sockets, "workflow", callee)
            return _Tapped(open_channel(socket, callee, patient=True), self.taps)

        store, jobs = Store(folder / "workflow.sqlite", [records.TABLES]), {}
        node = SimpleNamespace(
            channel=channel,
            access=Access(channel("policy")),
            flush_outbox=Courier(store, LedgerStub(channel("ledger"))).flush,
            settings=Settings(),
            offer=lambda add, servicer, to: setattr(self, "rpcs", servicer),
        )
        tasks = records.TaskRecords(store, jobs)
        self.desk = Desk(
            tasks, Runner(tasks, node.settings), TaskFiles(channel("artifact"), store), node.access
        )
        jobs["request"] = request.offer(node, self.desk, SignOff(node, self.desk), guides=None, drawings=None)
        key = load_private_key((appliance.home.keys / "gateway.key").read_bytes())
        self._acting = partial(serving, Call(assertion=sign_assertion(key, {"user": "engineer"})))

    def run(self, text, files=(), kind="other"):
        self.prompts.clear()
        self.tools.clear()
        pieces = [FreeRequestOnFiles(attachment=chunk) for file in files for chunk in split(*file)]
        with self._acting():
            task = self.rpcs.StartRequestOnFiles(
                iter([FreeRequestOnFiles(text=text, kind=kind), *pieces]), None
            )
            while self.desk.records.events(task.id, records.NEWEST, patience=1)[1]:
                pass
            return self.desk.describe(task.id)

    def _generate(self, real, asked, timeout):
        self.prompts.append("\n".join(message.content for message in asked.messages))
        return Generation(text=self.model(asked), model=ModelIdentity(name="stand-in"))

    def _grant(self, real, use):
        self.tools.append(use.tool)
        return real(use)
