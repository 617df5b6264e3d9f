"""Builds the wall in a new, empty network namespace, and prints its baseline as a watch plan."""

import subprocess
import sys
import time
from pathlib import Path

from bundwall.launcher.kernel import Firewall, describe_network, ruleset_hash
from bundwall.launcher.requirements import tool
from bundwall.launcher.watch_plan import Baseline, WatchPlan

RULESETS = Path(__file__).parent.parent / "nftables"
# As in nftables/inner.nft.
DEAD_END = "192.0.2.2"
DRILL_MARK = 0xD211


def build_wall() -> WatchPlan:
    firewall = Firewall()
    if subprocess.check_output([tool("ip"), "link", "show", "up"]):
        raise OSError("This network namespace is in use; the inner ruleset belongs in a new one.")
    subprocess.run([tool("nft"), "--file", RULESETS / "inner.nft"], check=True)
    subprocess.run([tool("ip"), "-batch", RULESETS / "inner.ip"], check=True)
    inner = Baseline("inner", firewall.namespace, firewall.generation(), ruleset_hash(firewall.listing()))
    return WatchPlan(not_watched=[], rulesets=[inner], network=_settled_network())


def _settled_network() -> str:
    """The kernel finishes bringing a link up in the background, which the monitor would take for a change."""
    previous = ""
    for _ in range(500):
        network = describe_network()
        if network == previous and network.count("state UP") == 2 and "tentative" not in network:
            return network
        previous = network
        time.sleep(0.01)
    raise OSError("The dead-end link did not come up.")


if __name__ == "__main__":
    try:
        print(build_wall().to_json(), flush=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
    sys.stdin.read()  # Keeps the namespace alive until the caller has hold of it.
