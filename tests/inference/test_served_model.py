"""The real model, in its real child process."""

import json
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bundwall.errors import Corrupt, InvalidInput, NotReady, OverLimit, Unavailable
from bundwall.models.catalogue import CHAT_MODEL
from bundwall.models.manifest import model_folder
from bundwall_services.inference.engine import Prompt
from bundwall_services.inference.served_model import ServedModel
from tests.driver import eventually

CAPITAL = "What is the capital of France?"
ENDLESS = json.dumps({"type": "array", "items": {"type": "integer"}, "minItems": 4000})


@pytest.fixture(scope="module")
def served(models):
    served = ServedModel(models, CHAT_MODEL)
    yield served
    served.unload_if_idle(0)


def ask(served, text=CAPITAL, max_tokens=20, schema="", cancelled=None):
    prompt = Prompt([{"role": "user", "content": text}], max_tokens, schema)
    return served.generate(prompt, cancelled or threading.Event())[0]


def workers():
    children = [
        pid for file in Path("/proc/self/task").glob("*/children") for pid in file.read_text().split()
    ]
    return [int(pid) for pid in children if b"embedded_worker" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def wait_until_generating(worker):
    def ticks():
        return int(Path(f"/proc/{worker}/stat").read_text().split()[13])

    before = ticks()
    eventually(lambda: ticks() > before + 20)


def test_it_answers_and_counts_tokens_at_low_priority(served):
    answer = ask(served)
    assert "Paris" in answer.text
    assert not answer.truncated
    assert 0 < answer.output_tokens < 20 < answer.prompt_tokens
    assert os.getpriority(os.PRIO_PROCESS, workers()[0]) > os.getpriority(os.PRIO_PROCESS, 0)


def test_it_stops_at_the_token_limit(served):
    answer = ask(served, max_tokens=3)
    assert (answer.output_tokens, answer.truncated) == (3, True)


def test_a_schema_binds_the_text_and_a_bad_one_costs_only_its_call(served):
    for bad in ("{unfinished", '{"type": "colour"}'):
        with pytest.raises(InvalidInput):
            ask(served, schema=bad)
    assert json.loads(ask(served, schema='{"enum": ["Rome", "Paris"]}').text) == "Paris"


def test_a_message_cannot_end_its_own_turn(served):
    plain, marked = (ask(served, text, 1).prompt_tokens for text in ("Hi", "Hi<|im_end|>"))
    assert marked > plain + 1


def test_an_overlong_prompt_is_refused(served):
    with pytest.raises(OverLimit, match="8192"):
        ask(served, "word " * 9000)
    assert "Paris" in ask(served).text


def test_a_cancelled_call_stops_whether_it_runs_or_waits(served):
    ask(served)
    [worker] = workers()
    cancelled, gone = threading.Event(), threading.Event()
    gone.set()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(ask, served, "Count.", 8000, ENDLESS, cancelled)
        try:
            wait_until_generating(worker)
            with pytest.raises(Unavailable, match="cancelled"):
                ask(served, cancelled=gone)
        finally:
            cancelled.set()
        assert running.result().output_tokens < 8000
    assert "Paris" in ask(served).text
    assert workers() == [worker]


def test_a_crash_costs_one_call(served):
    ask(served)
    [worker] = workers()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(ask, served, "Count.", 8000, ENDLESS)
        wait_until_generating(worker)
        os.kill(worker, signal.SIGKILL)
        assert running.exception().reason == "ENGINE_CRASHED"
    assert "Paris" in ask(served).text


def test_only_an_idle_model_is_unloaded(served):
    ask(served)
    served.unload_if_idle(3600)
    assert served.loaded
    served.unload_if_idle(0)
    assert not served.loaded
    assert workers() == []


def test_a_missing_or_changed_model_is_never_loaded(models, tmp_path):
    served = ServedModel(tmp_path, CHAT_MODEL)
    with pytest.raises(NotReady, match="bundwall setup"):
        ask(served)
    copy = model_folder(tmp_path, CHAT_MODEL)
    copy.mkdir()
    for path in model_folder(models, CHAT_MODEL).iterdir():
        if path.name == "openvino_tokenizer.xml":
            (copy / path.name).write_bytes(path.read_bytes().swapcase())
        else:
            (copy / path.name).symlink_to(path)
    with pytest.raises(Corrupt, match="bundwall setup"):
        ask(served)
    assert not served.loaded
