"""A job is a short list of named steps. A task is one run of a job."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel

from bundwall.errors import BundwallError
from bundwall.messages import plain
from bundwall.proof.kinds import Signer
from bundwall.runtime.calls import current_call
from bundwall.v1 import tasks_pb2
from bundwall.v1.inference_pb2 import ModelIdentity
from bundwall.v1.policy_pb2 import Resource

Data = TypeVar("Data", bound=BaseModel)
Waiting = Literal["review", "approval"]
State = Literal["running", Waiting, "complete", "rejected", "failed", "cancelled"]
Outcome = Waiting | Literal["again"] | None  # Of a step.
WAITING: tuple[Waiting, ...] = ("review", "approval")


class Failure(BaseModel):
    status: str
    reason: str
    message: str
    remedy: str

    @classmethod
    def of(cls, error: BundwallError) -> "Failure":
        return cls(status=error.status, reason=error.reason, message=error.message, remedy=error.remedy)


class Header(BaseModel):
    """What is stored about a task of any job."""

    id: str
    job: str
    title: str
    owner: str
    collection: str
    created: str
    salt: str
    trace: str  # Of the request that last set it going.
    span: str = ""
    assertion: str  # Of whoever last set it going; its steps act as them.
    updated: str = ""
    state: State = "running"
    step: str = ""
    interruptions: int = 0  # Restarts of the service during this step.
    last_event: int = 0
    headline: str = ""
    alert: str = ""
    failure: Failure | None = None
    files: dict[str, str] = {}  # What its readers may download.
    working_files: dict[str, str] = {}
    preparers: list[str] = []
    kind: str = ""  # Of its packet.
    signer: Signer = "post"
    post: str = ""
    to_read: list[str] = []  # Files of which a signer must not have last downloaded an older version.
    hashes: dict[str, str] = {}  # What an approval would bind.
    signing: str = ""  # The key of a request to approve, until policy has granted or refused it.
    decided_by: str = ""
    models: dict[str, dict[str, Any]] = {}  # Each a ModelIdentity. See Task.note_model.
    requests: dict[str, str] = {}  # The changes that came with a request_id. See repeats.py.

    @property
    def is_decided(self) -> bool:
        return bool(self.signing or self.decided_by)

    @property
    def resource(self) -> Resource:
        return Resource(name=f"tasks/{self.id}", owner=self.owner, collection=self.collection)


@dataclass
class Task(Generic[Data]):
    """Events and ledger entries are stored in one transaction with the change that they tell of."""

    header: Header
    data: Data
    events: list[tuple[str, str]] = field(default_factory=list)
    entries: list[tuple[str, dict[str, str]]] = field(default_factory=list)

    def tell(self, kind: Literal["step", "state", "alert", "draft", "note"], text: str) -> None:
        self.events.append((kind, text))

    def record(self, kind: str, /, **facts: str) -> None:
        self.entries.append((kind, facts))

    def note_model(self, purpose: str, model: ModelIdentity) -> None:
        """Keeps which model did something for the task, and the router's reason."""
        self.header.models[purpose] = plain(model)

    def enter(self, state: State) -> None:
        self.header.state = state
        self.tell("state", state)
        if state not in ("running", *WAITING):
            self.record(
                f"task.{state}", **({"reason": self.header.failure.reason} if self.header.failure else {})
            )

    def act_as_caller(self) -> None:
        call = current_call()
        self.header.assertion = call.assertion.decode()
        self.header.trace, self.header.span = call.trace, call.span

    def go_to(self, step: str) -> None:
        if self.header.state != "running":
            self.enter("running")
        self.header.step = step
        self.header.interruptions = 0
        self.tell("step", step)


@dataclass(frozen=True)
class Step(Generic[Data]):
    """Must be safe to repeat, since it runs again after a crash.

    It returns what to wait for; "again", to have its work so far stored and then go on with it; or nothing.
    """

    name: str
    run: Callable[[Task[Data]], Outcome]


class Job(Generic[Data]):
    name: str
    data: type[Data]
    steps: Sequence[Step[Data]]

    def add_details(self, task: Task[Data], message: tasks_pb2.Task) -> None:
        """Fills in the job's own field of `details`, if it has one."""

    def restart_if_outdated(self, task: Task[Data]) -> str:
        """Just before approval: if what the draft rests on has changed, goes back a step and says why."""
        return ""

    def step_after(self, name: str) -> str | None:
        names = [step.name for step in self.steps]
        return next(iter(names[names.index(name) + 1 :]), None)
