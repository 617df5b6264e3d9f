"""Signed bundles of this checkout, and of later releases that are made up from it."""

import zipfile

from bundwall.bundle.build import build_bundle

_ASSEMBLE = "def assemble("
MIGRATES = {"workflow": "MIGRATIONS = [*MIGRATIONS, 'CREATE TABLE later (anything)']"}
# Migrates one store and spoils another, and then a third service cannot start.
FAILS = MIGRATES | {
    "artifact": "import os, shutil; shutil.rmtree(os.environ['STATE_DIRECTORY'] + '/files', True)",
    "inference": "import time; time.sleep(4); raise SystemExit('made to fail')",
}


def later_bundle(out, key, wheel, version, changes):
    """`changes` has a line of Python to add to the start of each of those services."""
    name, own, tags = wheel.name.split("-", 2)
    later = wheel.with_name(f"{name}-{version}-{tags}")
    with zipfile.ZipFile(wheel) as source, zipfile.ZipFile(later, "w") as target:
        for member in source.namelist():
            content = source.read(member)
            if member.endswith(("dist-info/METADATA", "dist-info/RECORD")):
                content = content.replace(own.encode(), version.encode())
            for service, line in changes.items():
                if member == f"bundwall_services/{service}/__main__.py":
                    assert _ASSEMBLE in content.decode()
                    content = content.decode().replace(_ASSEMBLE, f"{line}\n{_ASSEMBLE}").encode()
            target.writestr(member.replace(own, version), content)
    build_bundle(out, key, wheel=later)
