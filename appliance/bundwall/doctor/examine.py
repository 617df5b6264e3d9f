"""Runs every check. A file in checks/ with a function `check(subject)` is one; nothing lists them."""

import importlib
import pkgutil
from collections.abc import Iterator

from bundwall.doctor import checks
from bundwall.doctor.finding import Finding, not_checked
from bundwall.doctor.subject import Subject
from bundwall.errors import BundwallError


def examine(subject: Subject) -> Iterator[tuple[str, Finding]]:
    for module in pkgutil.iter_modules(checks.__path__):
        yield module.name, run_check(module.name, subject)


def run_check(name: str, subject: Subject) -> Finding:
    try:
        finding: Finding = importlib.import_module(f"{checks.__name__}.{name}").check(subject)
    except PermissionError as error:
        return not_checked(
            f"You may not read {error.filename}.", "Run `bundwall doctor` as root or its owner."
        )
    except BundwallError as error:
        return not_checked(error.message, error.remedy)
    except Exception as error:
        return not_checked(f"The check itself failed: {error!r}.", "Report this to Bundwall's maintainers.")
    return finding
