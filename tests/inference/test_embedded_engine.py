"""What the embedded engine does beyond the contract: the real model, in its real child process."""

import json
import os
import signal
import threading
from contextlib import closing

import pytest

from bundwall.errors import InvalidInput, OverLimit, Unavailable
from bundwall.models.catalogue import SMOLLM2_360M
from bundwall_services.inference.admission import Admission
from bundwall_services.inference.embedded_backend import EmbeddedBackend
from bundwall_services.inference.engine import Message, Prompt, whole

COUNTING = Prompt([Message("user", "Count to 500.")], 2000, opening="1, 2, 3, 4,")
NEVER = threading.Event()


@pytest.fixture(scope="module")
def turn(models):
    admission = Admission(EmbeddedBackend(models).load, 10**11)
    yield lambda: admission.turn(SMOLLM2_360M, NEVER)
    admission.unload_idle(0)


def ask(engine, text="What is the capital of France?", max_tokens=10, **more):
    return whole(engine.generate(Prompt([Message("user", text)], max_tokens, **more), NEVER))


def test_a_call_joins_one_that_is_running_and_a_bad_schema_spoils_neither(turn):
    with turn() as engine, closing(engine.generate(COUNTING, NEVER)) as counting:
        text = next(piece.text for piece in counting if piece.text)
        with pytest.raises(InvalidInput, match="json_schema"):
            ask(engine, json_schema='{"type": "colour"}')
        assert json.loads(ask(engine, json_schema='{"enum": ["Rome", "Paris"]}').text) == "Paris"
        while len(text) < 9:
            text += next(counting).text
        assert text.startswith(" 5, 6, 7,")
        assert os.getpriority(os.PRIO_PROCESS, engine.pid) > os.getpriority(os.PRIO_PROCESS, 0)


def test_a_quotation_takes_few_steps_and_keeps_every_character(turn):
    ending = " shall not be used on metal hotter than 120 °C, or thinner than 3 mm ± 5 %"
    quoted = [Message("user", f"Repeat this exactly: A composite wrap{ending}.")]
    with turn() as engine:
        pieces = list(engine.generate(Prompt(quoted, 40, quoting=True, opening="A composite wrap"), NEVER))
    assert whole(pieces).text.startswith(ending)
    assert len(pieces) < pieces[-1].output_tokens / 2


def test_an_overlong_prompt_is_refused_and_not_cut(turn):
    with turn() as engine, pytest.raises(OverLimit, match="alone exceed"):
        ask(engine, "word " * 9000)


def test_a_crash_costs_one_call_and_the_next_engine_needs_no_avx512(turn, monkeypatch):
    with turn() as engine, pytest.raises(Unavailable) as crash:
        pieces = engine.generate(COUNTING, NEVER)
        next(pieces)
        os.kill(engine.pid, signal.SIGKILL)
        whole(pieces)
    assert crash.value.reason == "ENGINE_CRASHED"
    for switch in ("OV_CPU_MAX_ISA", "ONEDNN_MAX_CPU_ISA"):
        monkeypatch.setenv(switch, "AVX2")
    with turn() as engine:
        assert ask(engine, quoting=True).text == "The capital of France is Paris."
