"""Every file of every model against its recorded hash."""

from bundwall.doctor.finding import Finding, fault, ok
from bundwall.doctor.subject import Subject
from bundwall.errors import Corrupt, NotReady
from bundwall.models.manifest import check_installed
from bundwall.models.selection import expected_models


def check(subject: Subject) -> Finding:
    try:
        names = [check_installed(subject.models, model).name for model in expected_models(subject.models)]
    except (NotReady, Corrupt) as error:
        if isinstance(error.__cause__, PermissionError):
            raise error.__cause__ from None
        offline = "Verify the bundle, and give the model's folder in it to `sudo bundwall models add`."
        return fault(error.message, offline if subject.installed else error.remedy)
    return ok(f"Every hash is as recorded for {', '.join(names)}.")
