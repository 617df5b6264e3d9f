"""Holds the public API against baseline.binpb, with buf. `--renew` makes today's API the baseline."""

import subprocess
import sys
import tempfile
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from bundwall.api import describe_services
from bundwall_services.gateway.routes import PUBLIC_SERVICES

BASELINE = Path(__file__).with_name("baseline.binpb")
BUF = Path(sys.prefix, "tools", "bin", "buf")
_RULES = '{"version": "v2", "breaking": {"use": ["FILE"]}}'  # The strictest: generated code must compile too.


def breaking_changes(api: FileDescriptorSet, baseline: Path = BASELINE) -> list[str]:
    with tempfile.NamedTemporaryFile(suffix=".binpb") as current:
        current.write(api.SerializeToString())
        current.flush()
        command = [str(BUF), "breaking", current.name, "--against", str(baseline), "--config", _RULES]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    return (done.stdout + done.stderr).splitlines() or ["buf failed"] if done.returncode else []


if __name__ == "__main__":
    today = describe_services(PUBLIC_SERVICES)
    if sys.argv[1:] == ["--renew"]:
        BASELINE.write_bytes(today.SerializeToString(deterministic=True))
    else:
        sys.exit("\n".join(breaking_changes(today)) or 0)
