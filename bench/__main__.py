"""Runs every benchmark, each in a process of its own. `python -m bench.NAME` runs one."""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    failed = []
    for name in sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py")):
        print(f"\n== {name} ==", flush=True)
        if subprocess.run([sys.executable, "-m", f"bench.{name}"], check=False).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
