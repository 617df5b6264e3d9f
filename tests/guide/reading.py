from bundwall.v1.evidence_pb2 import Evidence
from bundwall_services.intake.reading import read_document
from bundwall_services.workflow.guide.reading import read_routines


def routines(content, name="procedure.md"):
    content = content.encode() if isinstance(content, str) else content
    return read_routines(read_document(name, content, quick=True).pages, Evidence(document=name))


def steps_of(content, name="procedure.md"):
    return routines(content, name)[0].steps


def texts(steps):
    return [step.text for step in steps]


def ways(step):
    return {way.answer: way.leads_to for way in step.ways}
