"""The sandbox's image is there, and code really runs in it."""

from bundwall.doctor.finding import Finding, fault, not_checked, ok, warning
from bundwall.doctor.subject import ANSWER_SECONDS, Subject
from bundwall.errors import BundwallError
from bundwall.installer import places
from bundwall.sandbox_image import image_folder
from bundwall.v1.executor_pb2 import RunPythonRequest


def check(subject: Subject) -> Finding:
    image = image_folder(subject.models)
    build = f"`sudo bundwall configure {places.SITE}`" if subject.installed else "`bundwall setup`"
    if not image.exists():
        return fault("The sandbox's image has not been built.", f"Run {build}.")
    if not subject.running:
        return ok("The sandbox's image is built.")
    try:
        trial = subject.client.sandbox.RunPython(RunPythonRequest(source=b""), timeout=ANSWER_SECONDS)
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
