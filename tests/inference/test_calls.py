"""A call's whole path in this process, where its turns can be watched, to the real embedder in its own."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from bundwall.errors import BundwallError
from bundwall.models.text_encoders import EMBEDDER
from bundwall.runtime.calls import Call, serving
from bundwall.runtime.store import Store
from bundwall.v1.inference_pb2 import EmbedRequest, Routing
from bundwall_services.inference import admission as turns
from bundwall_services.inference import servicer, worker
from bundwall_services.inference.dispatch import Dispatch
from bundwall_services.inference.embedded_backend import EmbeddedBackend
from bundwall_services.inference.registry import MIGRATIONS, Registry
from bundwall_services.inference.router import Router
from tests.driver import eventually
from tests.inference.test_admission import waiting

NEVER = threading.Event()


@pytest.fixture(scope="module")
def service(models, tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("calls") / "store", MIGRATIONS)
    registry = Registry({"embedded": EmbeddedBackend(models)}, store)
    registry.check(EMBEDDER, thorough=True)
    admission = turns.Admission(registry.load, 10**11)
    inference = servicer.InferenceServicer(
        Dispatch(registry, Router(registry, admission), admission, None, store)
    )
    yield SimpleNamespace(
        admission=admission,
        turn=lambda: admission.turn(EMBEDDER, NEVER),
        embed=lambda *texts, **fields: inference.Embed(EmbedRequest(texts=texts, **fields), None),
    )
    admission.unload_idle(0)


def test_a_person_overtakes_background_work(service):
    with ThreadPoolExecutor(2) as pool, ExitStack() as busy:
        for _ in range(EMBEDDER.concurrency - 1):
            busy.enter_context(service.turn())
        with service.turn():
            indexing = pool.submit(service.embed, "pump", routing=Routing(background=True))
            eventually(lambda: waiting() == 1)
            person = pool.submit(service.embed, "pump")
            eventually(lambda: waiting() == 2)
        assert person.result().vectors and not indexing.done()
    assert indexing.result().vectors == person.result().vectors


def test_many_texts_keep_their_order_and_a_cancelled_call_stops_between_steps(service, monkeypatch):
    monkeypatch.setattr(servicer, "_TEXTS_A_STEP", 1)
    both = service.embed("pump", "a valve")
    assert (both.vectors, both.tokens) == (
        service.embed("pump").vectors + service.embed("a valve").vectors,
        7,
    )

    endings, steps = [], []
    with service.turn() as engine, serving(Call(on_end=endings.append)):
        call = engine.call

        def hang_up_after_a_step(*arguments, **options):
            steps.append(call(*arguments, **options))
            endings[0]()
            return steps[-1]

        monkeypatch.setattr(engine, "call", hang_up_after_a_step)
        with pytest.raises(BundwallError, match="cancelled"):
            service.embed(*["pump"] * 50)
    assert len(steps) < 3


def test_an_idle_models_process_ends(service, monkeypatch):
    monkeypatch.setattr(turns, "IDLE_SECONDS", 0)
    monkeypatch.setattr(turns, "_SWEEP_SECONDS", 0.01)
    with service.turn() as engine:
        threading.Thread(target=service.admission.unload_idle_forever, daemon=True).start()
        assert service.embed("pump").vectors and engine.alive
    eventually(lambda: not Path(f"/proc/{engine.pid}").exists())
    assert not service.admission.is_loaded(EMBEDDER)


def test_a_crash_costs_one_call(service):
    with service.turn() as engine, pytest.raises(BundwallError) as crash:
        os.kill(engine.pid, signal.SIGKILL)
        engine.call("embed", ["pump"], False)
    assert crash.value.reason == "ENGINE_CRASHED"
    assert service.embed("pump").vectors


def test_a_stuck_engine_is_ended_though_callers_keep_coming(service, monkeypatch):
    monkeypatch.setattr(worker, "_SECONDS_STUCK", 0)
    gone = threading.Event()
    with service.turn() as engine, ThreadPoolExecutor(2) as pool:
        os.kill(engine.pid, signal.SIGSTOP)
        calls = [pool.submit(engine.call, "embed", ["pump"], False, cancelled=each) for each in (gone, None)]
        eventually(lambda: len(engine._calls) == 2)
        gone.set()
        assert [call.exception().reason for call in calls] == ["CANCELLED", "ENGINE_CRASHED"]


def test_a_stuck_engine_is_ended_once_all_its_callers_have_gone(service, monkeypatch):
    monkeypatch.setattr(worker, "_SECONDS_TO_STOP", 0)
    gone = threading.Event()
    with service.turn() as engine, ThreadPoolExecutor(2) as pool:
        os.kill(engine.pid, signal.SIGSTOP)
        calls = [pool.submit(engine.call, "embed", ["pump"], False, cancelled=gone) for _ in range(2)]
        eventually(lambda: len(engine._calls) == 2)
        gone.set()
        assert [call.exception().reason for call in calls] == ["CANCELLED"] * 2
        assert not engine.alive
