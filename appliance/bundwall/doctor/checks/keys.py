"""The signing keys are there, can be used, and are closed to other users, as are saved credentials."""

import stat

from bundwall.doctor.finding import Finding, fault, ok
from bundwall.doctor.subject import Subject
from bundwall.errors import InvalidInput
from bundwall.keys import CREDENTIALS, load_private_key

_RESTORE = "Put back its copy. A new key would not match what the old one signed."


def check(subject: Subject) -> Finding:
    home = subject.home
    if not home.keys.exists() and not home.service_state("ledger").exists():
        return ok("There are no keys yet; the first start makes them.")
    for key in (
        home.keys / name for names in CREDENTIALS.values() for name in names if name.endswith(".key")
    ):
        try:
            load_private_key(key.read_bytes())
        except FileNotFoundError:
            return fault(f"{key} is missing.", _RESTORE)
        except InvalidInput:
            return fault(f"{key} is damaged.", _RESTORE)
    closed_to = {path: stat.S_IRWXG | stat.S_IRWXO for path in home.keys.iterdir() if path.suffix != ".pub"}
    # Installed, a credential may be shared with the operators' group.
    closed_to |= dict.fromkeys(home.credentials.glob("*"), stat.S_IRWXO)
    if exposed := sorted(str(path) for path, others in closed_to.items() if path.stat().st_mode & others):
        return fault(
            f"The permissions of {', '.join(exposed)} let other users in.",
            "Run `chmod go=` on each, and ask the security officer whether it must be replaced.",
        )
    return ok("The signing keys are sound, and closed to other users.")
