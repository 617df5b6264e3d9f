"""The note's short summary: written by the model from code-made facts, kept only if true to them."""

import grpc
from pydantic import BaseModel

from bundwall.errors import BundwallError
from bundwall.v1.inference_pb2 import GenerateRequest, ModelIdentity, Routing
from bundwall.v1.inference_pb2_grpc import InferenceStub
from bundwall_services.workflow.inspection.assessment import Assessment
from bundwall_services.workflow.inspection.report import Report
from bundwall_services.workflow.inspection.summary_check import Unfaithful, check_summary
from bundwall_services.workflow.inspection.summary_facts import gather_facts
from bundwall_services.workflow.inspection.summary_prompt import summary_messages

_MAX_TOKENS = 160
_SECONDS = 90


class Summary(BaseModel):
    text: str | None = None
    dropped_because: str = ""  # Set when there is no text.
    model: str = ""  # Empty, like the rest, if no model ran.
    revision: str = ""
    hashes: dict[str, str] = {}  # SHA-256 of the files that the engine loaded.
    source_hashes: dict[str, str] = {}  # And of the publisher's files that they were converted from.
    reason: str = ""  # Why the router took that model.

    @property
    def identity(self) -> ModelIdentity:
        fields = self.model_dump(include={"revision", "hashes", "source_hashes", "reason"})
        return ModelIdentity(name=self.model, **fields)


def write_summary(
    inference_channel: grpc.Channel, task: str, report: Report, assessment: Assessment
) -> Summary:
    """Never raises for an inference error: a note is whole without a summary."""
    if assessment.disposition is None:
        return Summary(dropped_because="There is no disposition to summarise.")
    if report.review or assessment.review:
        return Summary(dropped_because="Review items are open, and may change the result.")
    if assessment.by_thickness or report.said("damage"):
        return Summary(dropped_because="The decision rests on more than thickness figures.")
    facts = gather_facts(report, assessment, assessment.disposition.value)
    request = GenerateRequest(
        messages=summary_messages(facts), max_tokens=_MAX_TOKENS, routing=Routing(task=task, quickest=True)
    )
    try:
        generation = InferenceStub(inference_channel).Generate(request, timeout=_SECONDS)
    except BundwallError as error:
        return Summary(dropped_because=str(error))
    model = generation.model
    summary = Summary(
        model=model.name,
        revision=model.revision,
        hashes=dict(model.hashes),
        source_hashes=dict(model.source_hashes),
        reason=model.reason,
    )
    text = " ".join(generation.text.split())
    try:
        check_summary(text, facts)
    except Unfaithful as fault:
        summary.dropped_because = f"The model's summary was dropped: {fault}."
    else:
        summary.text = text
    return summary
