"""Working out a sum, and saying how far it can be trusted."""

from pathlib import PurePosixPath

from bundwall.v1.evidence_pb2 import Evidence
from bundwall_services.workflow.deliverables import Claim
from bundwall_services.workflow.request.state import WORDS
from bundwall_services.workflow.request.steps.work import Work
from bundwall_services.workflow.tools.calculator import atmospheres_added, calculate
from bundwall_services.workflow.tools.reading import plain_document
from bundwall_services.workflow.tools.units import amounts, may_be_decimal, pressure_datum


def work_out(work: Work) -> str:
    step, words = work.step, work.task.data.words
    arguments = {"expression": step.input, "unit": step.unit}
    result = work.call("calculate", lambda: calculate(step.input, step.unit), arguments)
    work.keep_pages(document := plain_document(PurePosixPath(WORDS).name, words))
    figures = "\n".join(amount.text for amount in amounts(words))
    place = Evidence(document=document.name, sha256=document.sha256, page=1, quote=figures)
    told = f"{step.input} = {result}"
    for figure in may_be_decimal(step.input):
        work.warn(f"{figure} was read as {figure.replace(',', '')}, and not as {figure.replace(',', '.')}.")
    if step.by_model:  # Its result is no surer than its formula.
        told = f"Unchecked, by a model's formula: {told}"
        work.find("Calculation", Claim(text=told, kind="model_written", evidence=[place]))
        if any(pressure_datum(amount.unit) == "g" for amount in amounts(step.input)):
            work.warn("Gauge pressures were put in as given. A gas law needs absolute ones.")
        return told
    named = step.label and not step.label.startswith(step.input)
    label = step.label[:1].upper() + step.label[1:]
    text = f"{label}: {told}" if named else told
    text += " (the atmosphere taken as 1.01325 bar)" * bool(atmospheres_added(step.input, step.unit))
    work.find("Calculation", Claim(text=text, kind="calculated", evidence=[place]))
    return f"{label.partition(', ')[0]}: {result}" if named else told
