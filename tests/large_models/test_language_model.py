"""What takes a second load of the language model."""

import os
import signal
import threading

import pytest

from bundwall.errors import Unavailable
from bundwall.home import models_folder
from bundwall.models.catalogue import SMOLLM2_360M
from bundwall_services.inference.admission import Admission
from bundwall_services.inference.embedded_backend import EmbeddedBackend
from bundwall_services.inference.engine import Message, Prompt, whole

NEVER = threading.Event()


def test_a_crash_in_a_reply_costs_one_call_and_the_next_engine_needs_no_avx512(monkeypatch, request):
    admission = Admission(EmbeddedBackend(models_folder()).load, 10**11)
    request.addfinalizer(lambda: admission.unload_idle(0))
    with admission.turn(SMOLLM2_360M, NEVER) as engine, pytest.raises(Unavailable) as crash:
        pieces = engine.generate(Prompt([Message("user", "Count to 500.")], 2000, opening="1, 2, 3,"), NEVER)
        next(pieces)
        os.kill(engine.pid, signal.SIGKILL)
        whole(pieces)
    assert crash.value.reason == "ENGINE_CRASHED"
    for switch in ("OV_CPU_MAX_ISA", "ONEDNN_MAX_CPU_ISA"):
        monkeypatch.setenv(switch, "AVX2")
    with admission.turn(SMOLLM2_360M, NEVER) as engine:
        prompt = Prompt([Message("user", "What is the capital of France?")], 10, quoting=True)
        assert whole(engine.generate(prompt, NEVER)).text == "The capital of France is Paris."
