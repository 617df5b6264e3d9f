"""With the ledger or policy down, nothing consequential proceeds. A silent service is killed unless busy."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from google.protobuf.message_factory import GetMessageClass

from bundwall.api import bind, find_method
from bundwall.client import Client
from bundwall.errors import BundwallError
from bundwall.home import Home
from bundwall.launcher import keeper, layout
from bundwall.launcher.environment import Launch
from bundwall.v1.tasks_pb2 import ListTasksRequest
from bundwall_services.gateway.ledger_gate import SPARED, only_looks
from bundwall_services.gateway.routes import ANYONE, ROUTES
from tests.launcher.namespaces import pid_of, stopped

WRITING = {name for name, route in ROUTES.items() if route.action != ANYONE and not only_looks(name)}


def reasons(appliance, routes, seconds):
    """Why each refused an empty request. Past the gateway, the reason would be the request's own fault."""

    def call(name):
        method = find_method(name)
        request = GetMessageClass(method.input_type)()
        try:
            answer = bind(admin.channel, method)(
                iter([request]) if method.client_streaming else request, timeout=seconds
            )
            return list(answer) if method.server_streaming else answer
        except BundwallError as error:
            return error.reason

    with Client.local(home=appliance.home) as admin, ThreadPoolExecutor(len(routes)) as pool:
        return dict(zip(routes, pool.map(call, routes), strict=True))


def test_without_the_ledger_every_writing_call_is_refused_and_people_may_still_look(appliance):
    routes = sorted(WRITING - SPARED)
    with stopped(pid_of(appliance, "ledger")), Client.local(home=appliance.home) as admin:
        assert reasons(appliance, routes, 30) == dict.fromkeys(routes, "LEDGER_UNAVAILABLE")
        admin.tasks.ListTasks(ListTasksRequest())
    assert reasons(appliance, ["Users/CreateUser"], 30) == {"Users/CreateUser": "BAD_ACCOUNT_NAME"}


def test_without_policy_every_writing_call_is_refused_even_just_after_a_yes(appliance):
    with Client.local(home=appliance.home) as admin:
        admin.tasks.ListTasks(ListTasksRequest())
    with stopped(pid_of(appliance, "policy")):
        assert reasons(appliance, sorted(WRITING), 3) == dict.fromkeys(WRITING, "TIMED_OUT")


@pytest.mark.parametrize(
    ("work", "survives"),
    [("while time.monotonic() < end: pass", True), ("time.sleep(60)", False)],
    ids=["busy", "hung"],
)
def test_a_silent_service_is_killed_unless_it_is_busy(tmp_path, monkeypatch, work, survives):
    for name, value in {"_TICK_SECONDS": 0.05, "_WATCHDOG_SECONDS": 0.6, "_START_SECONDS": 0.6}.items():
        monkeypatch.setattr(keeper, name, value)
    layout.make_private(home := Home(tmp_path))
    program = f"import time\nend = time.monotonic() + 1.5\n{work}\nprint('done')"

    async def ending():
        kept = keeper.Keeper(home, "intake", lambda _: Launch([sys.executable, "-I", "-c", program], {}))
        with suppress(BundwallError):
            await kept.task
        return kept.task.exception().message

    assert asyncio.run(ending()).endswith("done." if survives else "it hung.")
