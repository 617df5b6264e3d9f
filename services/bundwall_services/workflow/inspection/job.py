"""The inspection job's steps."""

from prometheus_client import Counter

from bundwall.messages import plain
from bundwall.records import canonical_json, salted, sha256
from bundwall.runtime.node import Node
from bundwall.v1 import tasks_pb2
from bundwall_services.workflow.inspection.calculation import assess
from bundwall_services.workflow.inspection.drafts import WORKBOOK, Drafts
from bundwall_services.workflow.inspection.equipment import Equipment
from bundwall_services.workflow.inspection.reader import Reader
from bundwall_services.workflow.inspection.result import below_minimum_alert, headline, result_message
from bundwall_services.workflow.inspection.rulings import rate_choices, ruled_disposition
from bundwall_services.workflow.inspection.state import Inspection, InspectionTask
from bundwall_services.workflow.inspection.summary import write_summary
from bundwall_services.workflow.rulebook import Rulebooks, outdated_draft
from bundwall_services.workflow.tasks.desk import INPUT
from bundwall_services.workflow.tasks.files import NOTE, TaskFiles
from bundwall_services.workflow.tasks.job import WAITING, Job, Step, Waiting
from bundwall_services.workflow.tasks.sign_off import SignOff

REVIEW_ITEMS = Counter("bundwall_review_items", "Questions put to a person.", ["field"])
BELOW_MINIMUM = Counter(
    "bundwall_below_minimum", "Reports with a reading at or below the required thickness."
)
SUMMARIES = Counter("bundwall_summaries", "Model-written summaries.", ["outcome"])
_RULES = "rules.toml"


class InspectionJob(Job[Inspection]):
    name = "inspection"
    data = Inspection

    def __init__(
        self,
        node: Node,
        files: TaskFiles,
        sign_off: SignOff,
        reader: Reader,
        rulebooks: Rulebooks,
        equipment: Equipment,
    ) -> None:
        self._files = files
        self._sign_off = sign_off
        self._reader = reader
        self._rulebooks = rulebooks
        self._equipment = equipment
        self._drafts = Drafts(node.channel("artifact"), files)
        self._inference = node.channel("inference")
        self.steps = [
            Step("read", reader.read),
            Step("understand", self._understand),
            Step("calculate", self._calculate),
            Step("render", self._render),
            Step("review", self._review),
            Step("summarise", self._summarise),
            Step("approve", self._await_approval),
            Step("attest", sign_off.attest),
            Step("packet", self._seal),
        ]

    def add_details(self, task: InspectionTask, message: tasks_pb2.Task) -> None:
        data = task.data
        if task.header.state in WAITING and self._rules_have_changed(task):
            # Shown, not stored: a draft is replaced only when someone acts, never because it was looked at.
            data = data.model_copy(update={"rules_review": [outdated_draft(task.header.id)]})
            message.state = "review"
        if data.assessment:
            message.inspection.CopyFrom(result_message(data, data.assessment))

    def restart_if_outdated(self, task: InspectionTask) -> str:
        if not self._rules_have_changed(task):
            return ""
        task.go_to("calculate")
        return "The rulebook or a procedure has changed since this draft, so it is being calculated again."

    def _rules_have_changed(self, task: InspectionTask) -> bool:
        rules = self._rulebooks.in_force(task.data.report.equipment_type)
        used = (task.header.working_files[_RULES], bool(task.data.rules_review))
        return (sha256(rules.toml), bool(rules.review)) != used

    def _understand(self, task: InspectionTask) -> None:
        task.data.report = self._reader.understand(task, task.data.answers)
        task.data.assessment = None

    def _calculate(self, task: InspectionTask) -> None:
        header, data = task.header, task.data
        rules = self._rulebooks.in_force(data.report.equipment_type)
        data.assessment = assessment = assess(
            data.report, rules.rulebook, rate_choices(data.answers), ruled_disposition(data.answers)
        )
        data.rules_review, data.summary = rules.review, None
        header.working_files[_RULES] = self._files.put(header, rules.toml)
        header.headline = headline(data.report, assessment)
        header.post = assessment.approver.value if assessment.approver else ""
        header.hashes = {}
        header.alert = below_minimum_alert(assessment)
        if header.alert:
            task.tell("alert", header.alert)
            task.record("inspection.below_minimum")
            BELOW_MINIMUM.inc()

    def _render(self, task: InspectionTask) -> None:
        self._reader.crop(task)
        self._drafts.render(task)

    def _review(self, task: InspectionTask) -> Waiting | None:
        self._files.drop_superseded(task.header)
        for item in task.data.review:
            REVIEW_ITEMS.labels(item.field).inc()
        return "review" if task.data.review else None

    def _summarise(self, task: InspectionTask) -> None:
        data = task.data
        if not data.wants_summary:
            return
        data.summary = write_summary(self._inference, task.header.id, data.report, data.assessed)
        SUMMARIES.labels("kept" if data.summary.text else "dropped").inc()
        if data.summary.model:
            task.note_model("summary", data.summary.identity)
        if data.summary.text:
            self._drafts.render(task)
        else:
            task.tell("note", f"The note has no summary. {data.summary.dropped_because}")

    def _await_approval(self, task: InspectionTask) -> Waiting:
        header = task.header
        hashes = {
            "report": header.files[INPUT],
            "rules": header.working_files[_RULES],
            "note": header.files[NOTE],
            "workbook": header.files[WORKBOOK],
        }
        task.record(
            "approval.requested", **{name: salted(header.salt, each) for name, each in hashes.items()}
        )
        return self._sign_off.await_approval(task, hashes, to_read=[NOTE])

    def _seal(self, task: InspectionTask) -> None:
        header, data = task.header, task.data
        models = {"reading": data.reading_models, "summary": data.summary and data.summary.model_dump()}
        result = plain(result_message(data, data.assessed))
        members = {
            f"report/{header.title}": header.hashes["report"],
            "note.draft.docx": header.hashes["note"],
            WORKBOOK: header.hashes["workbook"],
            _RULES: header.hashes["rules"],
            "models.json": self._files.put(header, canonical_json(models)),
            "result.json": self._files.put(header, canonical_json(result)),
        }
        self._sign_off.seal(task, members)
        self._reader.remember(task)
        self._equipment.add(task)
