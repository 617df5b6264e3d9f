"""What the tests do on the server more than once."""

import json
import subprocess
from contextlib import contextmanager

from bundwall.posts import post_key
from bundwall.sample import FOLDER
from tests.appliance.machine import PEER
from tests.driver import eventually

STICK = "/media/stick"
SAMPLES = "/opt/bundwall/current/lib/python3.11/site-packages/bundwall/sample/reports"
SITE = f"""
[plant]
subnets = ["198.51.100.64/27", "2001:db8:1::100/120"]

[management]
subnets = ["198.51.100.8/29", "2001:db8:1::10"]

[peers.time]
address = "{PEER[4]}"
protocol = "udp"
port = 123

[peers.directory]
address = "{PEER[6]}"
protocol = "udp"
port = 636
user = "bundwall-gateway"
"""


def probe_command(function, *arguments):
    return ["python3", f"{STICK}/probe.py", function, json.dumps(arguments)]


def probe(server, function, *arguments, user="root"):
    become = ("setpriv", f"--reuid={user}", f"--regid={user}", "--init-groups")
    return json.loads(server.run(*become, *probe_command(function, *arguments)).stdout)


@contextmanager
def answering(server, address, port):
    command = server.on_far_side(*probe_command("answer", address, port))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as listener:
        assert listener.stdout.readline() == "listening\n"
        yield


def draft(server, report):
    """A task that waits for approval, with any doubtful reading settled as an engineer would."""
    task = server.json("--as", "engineer", "inspect", f"{SAMPLES}/{report}", "--out", "/root/draft")
    truth = json.loads((FOLDER / "reports" / report).with_suffix(".json").read_text())
    for item in task["review"]:
        value = next(each[item["field"]] for each in truth["points"] if each["id"] == item["point"])
        correction = ("--set", f"{item['key']}={value}", "--why", "Read from the crop.")
        task = server.json("--as", "engineer", "review", task["task"], *correction)
    assert task["state"] == "approval"
    return task


def approve(server, task):
    assert (
        server.json("--as", post_key(task["approver_post"]), "approve", task["task"])["state"] == "complete"
    )


def verified(server, task):
    server.sh(f"bundwall export {task['task']} --out /root/packet.zip; bundwall key > /root/key.pem")
    return server.json("verify", "/root/packet.zip", "--key", "/root/key.pem")


def task_ids(server):
    return {task["task"] for task in server.json("tasks", "list")["tasks"]}


def ledger(server):
    server.run("bundwall", "audit", "verify")
    return [json.loads(line) for line in server.run("bundwall", "audit", "export").stdout.splitlines()]


def all_well(server):
    """Waits for every service, then gives the wall's status, which must have no incident."""

    def healthy():
        done = server.run("bundwall", "status", "--json", check=False)
        return done.returncode == 0 and all(each["healthy"] for each in json.loads(done.stdout)["services"])

    eventually(healthy, 180)
    wall = server.json("sovereignty")
    assert (wall["state"], wall["incidents"]) == ("AIR_GAPPED", [])
    return wall


def prometheus(server, query):
    done = server.run(
        "promtool", "query", "instant", "-o", "json", "http://127.0.0.1:9090", query, check=False
    )
    return [float(sample["value"][1]) for sample in json.loads(done.stdout or "[]")]
