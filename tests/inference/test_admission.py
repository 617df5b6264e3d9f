"""Turns and memory. No model runs here, so an engine is only a flag."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import pytest
from prometheus_client import REGISTRY

from bundwall.models.catalogue import SMOLLM2_360M
from bundwall_services.inference import admission as module
from bundwall_services.inference.admission import Admission
from tests.driver import eventually

SMALL = replace(SMOLLM2_360M, name="small", memory_bytes=4, concurrency=1)
WIDE = replace(SMALL, name="wide", concurrency=2)
LARGE = replace(SMALL, name="large", memory_bytes=7)


class Idle:
    alive = True

    def close(self):
        self.alive = False


class Scene:
    def __init__(self, pool):
        self.admission = Admission(lambda model: Idle(), memory_bytes=10)
        self.pool, self.over, self.served = pool, threading.Event(), []

    def turn(self, model, background=False, user=""):
        return self.admission.turn(model, self.over, background=background, user=user)

    def start(self, name, model, background=False):
        def call():
            with self.turn(model, background, name):
                self.served.append(name)

        return self.pool.submit(call)

    def queue(self, *arguments):
        before = waiting()
        future = self.start(*arguments)
        eventually(lambda: waiting() > before or future.done())
        return future


def waiting():
    return REGISTRY.get_sample_value("bundwall_queue_waiting", {"queue": "inference"})


@pytest.fixture
def scene():
    with ThreadPoolExecutor(8) as pool, ExitStack() as stack:
        scene = Scene(pool)
        stack.callback(scene.over.set)
        yield scene


def test_people_go_first_and_push_background_work_out_of_a_full_queue(scene, monkeypatch):
    monkeypatch.setattr(module, "LONGEST_QUEUE", 3)
    with scene.turn(SMALL):
        early, late = scene.queue("early", SMALL, True), scene.queue("late", SMALL, True)
        scene.queue("first", SMALL)
        assert scene.queue("refused", SMALL, True).exception().retry_seconds
        scene.start("second", SMALL)
        assert late.exception().reason == "QUEUE_FULL"
    early.result()
    assert scene.served == ["first", "second", "early"]


def test_background_work_leaves_a_place_for_a_person(scene):
    with scene.turn(WIDE, background=True):
        second = scene.queue("background", WIDE, True)
        scene.queue("person", WIDE).result()
        assert scene.served == ["person"]
    second.result()


def test_a_search_does_not_queue_behind_documents(scene):
    with scene.turn(SMALL) as busy:
        scene.queue("document", SMALL)
        with scene.admission.turn(SMALL, scene.over, brief=True) as engine:
            assert engine is busy and not scene.served


def test_one_users_many_calls_do_not_keep_another_waiting(scene):
    with scene.turn(WIDE, user="ann"):
        with scene.turn(WIDE, user="ann"):
            calls = [scene.queue(user, WIDE) for user in ("ann", "ann", "bob")]
        for call in calls:
            call.result()
    assert scene.served == ["bob", "ann", "ann"]


def test_a_cancelled_call_leaves_the_queue(scene):
    with scene.turn(SMALL):
        queued = scene.queue("gone", SMALL)
        scene.over.set()
        assert queued.exception().reason == "CANCELLED"
    assert (scene.served, waiting()) == ([], 0)


def test_a_model_waits_for_memory_is_not_overtaken_and_evicts_the_idle(scene):
    with scene.turn(WIDE) as first:
        scene.queue("large", LARGE)
        later = scene.queue("later", WIDE)
        assert first.alive and not scene.served
    later.result()
    assert scene.served == ["large", "later"] and not first.alive


def test_only_an_idle_model_is_unloaded_and_a_dead_one_is_replaced(scene):
    with scene.turn(SMALL) as first:
        scene.admission.unload_idle(0)
    scene.admission.unload_idle(3600)
    assert scene.admission.is_loaded(SMALL)
    first.close()
    with scene.turn(SMALL) as second:
        assert second.alive
    scene.admission.unload_idle(0)
    assert not second.alive
