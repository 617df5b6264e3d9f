"""A signed-in visitor without a browser, who sends what the console's scripts would."""

import re

import httpx

from bundwall.cli.console import sign_in_link
from bundwall.client import Client
from bundwall.sample import FOLDER

REPORTS = FOLDER / "reports"


def link_for(appliance, account):
    return sign_in_link(appliance.channel(account))[0]


def stranger(address, verify=True):
    client = httpx.Client(base_url=address, verify=verify, trust_env=False, timeout=120)
    return take_token(client)


def take_token(client):
    """Pages are asked for without it, as a browser's address bar does."""
    token = re.search(r'name="csrf" content="(\w+)"', client.get("/").text)[1]
    client.event_hooks["request"] = [
        lambda request: request.method == "POST" and request.headers.setdefault("X-CSRF-Token", token)
    ]
    return client


def signed_in(appliance, account, verify=True):
    address, code = link_for(appliance, account).split("/sign-in/")
    client = stranger(address, verify)
    client.post("/sign-in/link", data={"code": code}).raise_for_status()
    return take_token(client)


def csv_report(tag, *changes):
    """The CSV sample as another line, so that no other test's history applies to it."""
    text = (REPORTS / "r07.csv").read_text(encoding="utf-8-sig")
    for old, new in [("10-D-7702-A1A", tag), *changes]:
        assert old in text
        text = text.replace(old, new)
    return text.encode()


def inspected(appliance, path, content=None, account="engineer", **options):
    if content:
        path.write_bytes(content)
    client = Client(appliance.channel(account))
    return client.follow(client.start_inspection(path, skip_summary=True, **options).id)
