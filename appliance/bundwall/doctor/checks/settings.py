"""A service that starts, or starts again, refuses a bad settings file."""

from bundwall.doctor.finding import Finding, fault, ok
from bundwall.doctor.subject import Subject
from bundwall.errors import InvalidInput
from bundwall.installer import places
from bundwall.settings import load_settings


def check(subject: Subject) -> Finding:
    path = places.SETTINGS if subject.installed else subject.home.settings
    try:
        load_settings(path)
    except InvalidInput as error:
        return fault(error.message, error.remedy or f"Correct {path}.")
    return ok(f"{path} is valid." if path.exists() else "All settings have their defaults.")
