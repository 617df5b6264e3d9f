"""The code job: test, plan, patch a copy, repair, critique, and sign off. It never touches the folder."""

from collections.abc import Iterable, Mapping

from prometheus_client import Counter

from bundwall.errors import BundwallError, InvalidInput
from bundwall.records import canonical_json, salted, sha256
from bundwall.repository.package import BASE, DIFF, NEW_FILES, unified_diff
from bundwall.repository.reports import cited, report
from bundwall.repository.rules import checked_files
from bundwall.signature_block import pack, unpack
from bundwall.v1 import tasks_pb2
from bundwall.v1.executor_pb2 import Execution, RunOutcome
from bundwall.v1.inference_pb2 import GenerateRequest, Generation
from bundwall.v1.inference_pb2_grpc import InferenceStub
from bundwall_services.workflow.code.critique import critique
from bundwall_services.workflow.code.index import Index
from bundwall_services.workflow.code.loop import Loop, Tools
from bundwall_services.workflow.code.planner import Planner
from bundwall_services.workflow.code.result import result_message, verdict
from bundwall_services.workflow.code.source import Files, added_text
from bundwall_services.workflow.code.state import Change
from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.tasks.desk import INPUT, Desk
from bundwall_services.workflow.tasks.job import Job, Outcome, Step, Task
from bundwall_services.workflow.tasks.runner import MOST_REPAIRS
from bundwall_services.workflow.tasks.sign_off import SignOff, Terms
from bundwall_services.workflow.tools.gate import ToolGate
from bundwall_services.workflow.tools.requests import title_of
from bundwall_services.workflow.tools.secrets import refuse_secrets

CHANGES = Counter(
    "bundwall_code_changes", "Changes put up for approval, by how their tests ended.", ["status"]
)
FLAGS = Counter("bundwall_code_flags", "Flags raised on changes.", ["reason"])
CodeTask = Task[Change]
_REPOSITORY = "repository/"
_MODEL_SECONDS = 600


def open_change(
    desk: Desk, change: Change, offered: Iterable[tuple[str, bytes]], collection: str, request_id: str
) -> str:
    files = checked_files(offered)
    sent = {"request.txt": change.request.encode()} | {
        _REPOSITORY + path: files[path] for path in sorted(files)
    }
    return desk.open(CodeJob.name, change, title_of(change.request), pack(sent), collection, request_id)


class CodeJob(Job[Change]):
    name = "code"
    data = Change

    def __init__(self, desk: Desk, gate: ToolGate, inference: InferenceStub, sign_off: SignOff) -> None:
        self._files, self._gate, self._inference = desk.files, gate, inference
        self.steps = [
            Step("test", self._test),
            Step("plan", self._plan),
            Step("patch", self._patch),
            Step("repair", self._repair),
            Step("critique", self._critique),
            *sign_off.steps(_terms),
        ]

    def add_details(self, task: CodeTask, message: tasks_pb2.Task) -> None:
        message.code.CopyFrom(result_message(task.data))

    def _test(self, task: CodeTask) -> None:
        task.tell("note", f"Before the change: {verdict(self._loop(task).test_before(), task.data)}")

    def _plan(self, task: CodeTask) -> None:
        change, header, files = task.data, task.header, self._snapshot(task)
        assert change.before
        index = self._gate.call("list_files", {}, lambda: Index(files), header.id)
        change.plan = Planner(index, change.request, change.before).plan()
        for target in (target for target in change.plan if target.first):
            lines = {"path": target.path, "first_line": target.first, "last_line": target.last}
            self._gate.call("read_file", lines, _allowed, header.id)
        digest = sha256(canonical_json([target.model_dump() for target in change.plan]))
        task.record("plan.fixed", job=self.name, by="fixed", plan=salted(header.salt, digest))
        for place in result_message(change).plan:
            task.tell("note", f"Plan: {place.action} {cited(place)}")

    def _patch(self, task: CodeTask) -> None:
        self._loop(task).patch()
        _tell_best(task, "First attempt")

    def _repair(self, task: CodeTask) -> Outcome:
        loop = self._loop(task)
        if loop.may_repair:
            loop.repair()
            _tell_best(task, f"Repair {task.data.repairs} of {MOST_REPAIRS}")
        return "again" if loop.may_repair else None

    def _critique(self, task: CodeTask) -> None:
        change, header, files = task.data, task.header, self._snapshot(task)
        if not change.best:
            raise _no_change(change)
        assert change.before
        new = {path: text.encode() for path, text in change.best.changed.items()}
        for path, content in new.items():
            refuse_secrets(added_text(files.get(path, b""), content), "The patch")
        change.flags, change.diff = critique(change, files), unified_diff(files, new).decode()
        rests_on = [*new, *(path for path in files if path.endswith(".py"))]
        package = {
            DIFF: change.diff.encode(),
            "report.txt": report(result_message(change)).encode(),
            "tests/before.txt": change.before.output.encode(),
            "tests/after.txt": change.best.trial.output.encode(),
            BASE: canonical_json({path: sha256(files[path]) if path in files else "" for path in rests_on}),
        } | {NEW_FILES + path: content for path, content in new.items()}
        header.files |= {name: self._files.put(header, content) for name, content in package.items()}
        header.headline = _headline(change, new)
        CHANGES.labels(change.best.trial.status).inc()
        for flag in change.flags:
            FLAGS.labels(flag.reason).inc()

    def _snapshot(self, task: CodeTask) -> Files:
        sent = unpack(self._files.get(task.header, task.header.files[INPUT]))
        return {name.removeprefix(_REPOSITORY): sent[name] for name in sent if name.startswith(_REPOSITORY)}

    def _loop(self, task: CodeTask) -> Loop:
        snapshot, task_id = self._snapshot(task), task.header.id

        def generate(request: GenerateRequest) -> Generation:
            request.routing.task = task_id
            reply: Generation = self._inference.Generate(request, timeout=_MODEL_SECONDS)
            task.note_model("code", reply.model)
            return reply

        def run_tests(files: Files, seconds: int) -> RunOutcome:
            for path in (path for path in files if files[path] != snapshot.get(path)):
                self._gate.call(
                    "write_file", {"path": path, "content": files[path].decode()}, _allowed, task_id
                )
            return self._gate.execute(Execution(tool="run_tests", files=files, seconds=seconds, task=task_id))

        return Loop(task.data, snapshot, Tools(generate, run_tests))


def _allowed(**arguments: object) -> None:
    """The copy is a dictionary in memory, so only policy's leave and its ledger entry are needed."""


def _tell_best(task: CodeTask, when: str) -> None:
    best = task.data.best
    task.tell("note", f"{when}: {verdict(best.trial, task.data) if best else 'nothing usable.'}")


def _no_change(change: Change) -> BundwallError:
    if change.secrets:
        return InvalidInput("SECRET_FOUND", "What the model wrote held a secret, so it was dropped.")
    return BundwallError(
        "REPAIRS_EXHAUSTED",
        f"The model wrote no usable change, even after {change.repairs} repairs.",
        "Say more exactly what must change, or add a test that fails.",
    )


def _headline(change: Change, new: Mapping[str, bytes]) -> str:
    assert change.best
    weakened = any(flag.reason == "TESTS_WEAKENED" for flag in change.flags)
    files = f"{counted(len(new), 'file')} changed."
    flags = f" Flags: {len(change.flags)}." * bool(change.flags)
    return "WEAKENS TESTS. " * weakened + f"{files} {verdict(change.best.trial, change)}{flags}"


def _terms(task: CodeTask) -> Terms:
    return Terms("code", {name: d for name, d in task.header.files.items() if name != INPUT}, "requester")
