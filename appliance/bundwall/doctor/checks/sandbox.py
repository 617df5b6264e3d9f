"""The sandbox's image is there, and code really runs in it."""

from bundwall.doctor.finding import Finding, fault, not_checked, ok, warning
from bundwall.doctor.subject import ANSWER_SECONDS, Subject
from bundwall.errors import BundwallError
from bundwall.home import models_folder
from bundwall.installer import places
from bundwall.sandbox_image import image_folder
from bundwall.v1.executor_pb2 import RunPythonRequest
from bundwall.v1.executor_pb2_grpc import SandboxStub


def check(subject: Subject) -> Finding:
    image = image_folder(places.MODELS if subject.installed else models_folder())
    build = "`sudo bundwall configure`" if subject.installed else "`bundwall setup`"
    if not image.exists():
        return fault("The sandbox's image has not been built.", f"Run {build}.")
    if not subject.running:
        return ok("The sandbox's image is built.")
    try:
        trial = SandboxStub(subject.channel).RunPython(RunPythonRequest(source=b""), timeout=ANSWER_SECONDS)
    except BundwallError as error:
        return not_checked(error.message, error.remedy)
    if trial.status != "ran_passed":
        return fault(
            trial.explanation or "An empty program failed in the sandbox.",
            f"If the image is damaged, remove {image} and run {build}.",
        )
    if trial.back_end == "docker":
        return warning(
            "Code runs in Docker, whose socket makes the executor as good as root.",
            "Remove `sandbox` from settings.toml, unless the site requires Docker.",
        )
    return ok("Code runs in a bubblewrap sandbox.")
