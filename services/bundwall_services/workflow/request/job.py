"""The request job: classify, plan from the user's words, take the plan's steps, and sign off."""

import io
import zipfile
from collections.abc import Callable

from prometheus_client import Counter

from bundwall.proof.kinds import ABOUT
from bundwall.records import canonical_json, salted, sha256
from bundwall.v1 import tasks_pb2
from bundwall_services.workflow.request.planning.fixed import Asked, fixed_plan
from bundwall_services.workflow.request.planning.naming import Catalogue
from bundwall_services.workflow.request.planning.plan import TOOLS, check_plan, described, wired
from bundwall_services.workflow.request.result import result_message
from bundwall_services.workflow.request.routing.classifier import Classifier
from bundwall_services.workflow.request.state import WORDS, Request, RequestTask, Unclear, open_collections
from bundwall_services.workflow.request.steps.actions import take_step
from bundwall_services.workflow.request.steps.work import OUTLINE, Services, Work
from bundwall_services.workflow.request.steps.writing import as_text
from bundwall_services.workflow.tasks.desk import INPUT
from bundwall_services.workflow.tasks.job import Job, Outcome, Step, Waiting
from bundwall_services.workflow.tasks.sign_off import SignOff, Terms

REQUESTS = Counter("bundwall_requests", "Free requests, by what came of planning them.", ["kind", "result"])
RESULT = "result.txt"
_LONGEST_HEADLINE = 200


class RequestJob(Job[Request]):
    """After an answer or a review it starts over, and each step passes over what is already done."""

    name = "request"
    data = Request

    def __init__(
        self, services: Services, classifier: Classifier, catalogue: Catalogue, sign_off: SignOff
    ) -> None:
        self._services = services
        self._files = services.desk.files
        self._classifier = classifier
        self._catalogue = catalogue
        self.steps = [
            Step("receive", self._receive),
            Step("classify", _asking_back(self._classify)),
            Step("plan", _asking_back(self._plan)),
            Step("work", self._work),
            Step("conclude", self._conclude),
            *sign_off.steps(_terms),
        ]

    def add_details(self, task: RequestTask, message: tasks_pb2.Task) -> None:
        message.request.CopyFrom(result_message(task))

    def _receive(self, task: RequestTask) -> None:
        header = task.header
        if task.data.attachments and WORDS not in header.files:
            with zipfile.ZipFile(io.BytesIO(self._files.get(header, header.files[INPUT]))) as sent:
                for attachment in task.data.attachments:
                    header.files[attachment.path] = self._files.put(header, sent.read(attachment.path))
        header.files[WORDS] = self._files.put(header, task.data.words.encode())

    def _classify(self, task: RequestTask) -> None:
        request = task.data
        if request.kind:
            return
        route = self._classifier.route(
            request.words, [each.medium for each in request.attachments], task.header.id
        )
        if route.model:
            route.model.reason = route.model.reason or "It is the embedder in use."
            task.note_model("routing", route.model)
        if not route.kind:
            raise Unclear("What should be done? Choose one, or say more.", route.likeliest)
        request.kind = route.kind

    def _plan(self, task: RequestTask) -> None:
        request = task.data
        if request.plan:
            return
        asked = Asked(request, self._catalogue, open_collections(task))
        request.plan = wired(fixed_plan(asked) or self._services.planner.plan(task, asked))
        check_plan(request.plan)
        self._services.planner.write_steps(task)
        made_by = "model" if request.planned_by else "fixed"
        digest = sha256(canonical_json([step.model_dump() for step in request.plan]))
        tools = ",".join(step.tool for step in request.plan)
        task.record(
            "plan.fixed", job=request.kind, by=made_by, tools=tools, plan=salted(task.header.salt, digest)
        )
        for number, step in enumerate(request.plan, 1):
            task.tell("note", f"Plan {number}. {described(step)} ({TOOLS[step.tool].risk} risk)")
        REQUESTS.labels(request.kind, made_by).inc()

    def _work(self, task: RequestTask) -> Outcome:
        """One step of the plan at a time, so that each is stored and seen."""
        waiting = [place for place, step in enumerate(task.data.plan) if not step.done]
        if waiting:
            take_step(Work(self._services, task, waiting[0]))
        return "again" if waiting[1:] else None

    def _conclude(self, task: RequestTask) -> None:
        header, request = task.header, task.data
        outcome = [step.outcome for step in request.plan if TOOLS[step.tool].gives != "file"][-1]
        if rejected := sum(finding.verdict == "rejected" for finding in request.findings):
            outcome = f"{rejected} of {len(request.findings)} claims rejected. Before that: {outcome}"
        header.headline = outcome[:_LONGEST_HEADLINE]
        if request.findings:
            header.files[RESULT] = self._files.put(header, as_text(request).encode())
        # A whole stored document must not outlive its deletion here.
        header.working_files = {
            name: d for name, d in header.working_files.items() if not name.startswith(OUTLINE)
        }
        for finding in request.findings:
            if finding.file and finding.verdict == "rejected" and finding.file in header.files:
                header.working_files[finding.file] = header.files.pop(finding.file)
            elif finding.verdict != "rejected" and finding.file in header.working_files:
                header.files[finding.file] = header.working_files.pop(finding.file)
        self._files.drop_superseded(header)


def _terms(task: RequestTask) -> Terms:
    return Terms("request", {name: d for name, d in task.header.files.items() if name not in (INPUT, ABOUT)})


def _asking_back(step: Callable[[RequestTask], None]) -> Callable[[RequestTask], Waiting | None]:
    def run(task: RequestTask) -> Waiting | None:
        try:
            step(task)
        except Unclear as unclear:
            task.header.headline = task.data.question = unclear.question
            task.data.choices = unclear.choices
            REQUESTS.labels(task.data.kind, "asked_back").inc()
            return "review"
        return None

    return run
