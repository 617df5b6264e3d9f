"""The embedded engine through gRPC, against llama.cpp with the same 8-bit model on the same cores.

`python -m bench.generation [MODEL]`. Each figure is the best of its runs, since other load only slows one.
"""

import itertools
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx

from bench import _llama_cpp
from bench._generation_work import REPLY_TOKENS, cited_answer, free_text
from bundwall.home import models_folder
from bundwall.models.catalogue import PINNED_MODELS, SMOLLM2_1700M
from bundwall.models.manifest import model_folder
from bundwall.models.model import Model
from bundwall.models.selection import named
from bundwall.v1.inference_pb2 import ChatMessage, GenerateRequest, Routing
from bundwall.v1.inference_pb2_grpc import InferenceStub
from bundwall_services.inference.engine import Prompt, whole
from bundwall_services.inference.runners.language import LanguageModel
from tests.driver import Appliance
from tests.inference.direct import inference_channel, signed_in

WORK = {"cited answer": cited_answer, "free text": free_text}
TARGETS = {"cited answer": 3, "free text": 1}
ROUNDS, CALLERS = 2, 4
_LOOKUP = "--spec-type ngram-simple --spec-ngram-simple-size-n 3 --spec-ngram-simple-size-m"
PEER_SETTINGS = (f"--flash-attn on {_LOOKUP} 24", f"--flash-attn off {_LOOKUP} 24")
WARM_UP = replace(free_text(99), max_tokens=2)
Way = Callable[[Prompt], tuple[int, int]]  # Returns the tokens read and written.


def seconds(way: Way, prompt: Prompt) -> float:
    started = time.perf_counter()
    _, written = way(prompt)
    assert written == REPLY_TOKENS, f"the model stopped after {written} tokens"
    return time.perf_counter() - started


def through_grpc(appliance: Appliance, model: Model) -> Way:
    inference = InferenceStub(inference_channel(appliance))

    def way(prompt: Prompt) -> tuple[int, int]:
        request = GenerateRequest(
            messages=[ChatMessage(role=each.role, content=each.content) for each in prompt.messages],
            max_tokens=prompt.max_tokens,
            quoting=prompt.quoting,
            opening=prompt.opening,
            routing=Routing(model=model.name),
        )
        with signed_in(appliance, "admin"):
            reply = inference.Generate(request, timeout=600)
        return reply.prompt_tokens, reply.output_tokens

    return way


def bare(model: Model) -> Way:
    runner = LanguageModel(model_folder(models_folder(), model))

    def way(prompt: Prompt) -> tuple[int, int]:
        reply = whole(runner.generate(prompt))
        return reply.prompt_tokens, reply.output_tokens

    return way


def measure_ours(appliance: Appliance, model: Model) -> dict[str, float]:
    served, alone = through_grpc(appliance, model), bare(model)
    served(WARM_UP), alone(WARM_UP)
    best = {}
    for name, work in WORK.items():
        pairs = [(seconds(served, work(number)), seconds(alone, work(number))) for number in range(ROUNDS)]
        best[name], floor = map(min, zip(*pairs, strict=True))
        print(f"{name}: {best[name]:.2f} s; the service adds {best[name] / floor - 1:+.1%} (target under 5%)")
    started = time.perf_counter()
    with ThreadPoolExecutor(CALLERS) as pool:
        list(pool.map(seconds, itertools.repeat(served), map(free_text, range(ROUNDS, ROUNDS + CALLERS))))
    gain = CALLERS * best["free text"] / (time.perf_counter() - started)
    print(f"{CALLERS} callers at once: {gain:.2f}x one caller's throughput (target 2x)")
    return best


def peer_seconds(server: httpx.Client, prompt: Prompt) -> float:
    """By its own clock, which leaves out its HTTP and tokenising."""
    messages = [{"role": each.role, "content": each.content} for each in prompt.messages]
    text = server.post("/apply-template", json={"messages": messages}).json()["prompt"] + prompt.opening
    request = {"prompt": text, "n_predict": prompt.max_tokens, "temperature": 0, "top_k": 1}
    times = server.post("/completion", json=request).json()["timings"]
    assert times["predicted_n"] == prompt.max_tokens, f"the peer stopped after {times['predicted_n']} tokens"
    if prompt is not WARM_UP:
        print(
            f"    {times['prompt_n']} tokens in {times['prompt_ms'] / 1000:.2f} s,"
            f" {times['predicted_n']} out in {times['predicted_ms'] / 1000:.2f} s"
        )
    return float(times["prompt_ms"] + times["predicted_ms"]) / 1000


def measure_peer(model: Model) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in WORK}
    threads = str(len(os.sched_getaffinity(0)))
    for settings in PEER_SETTINGS:
        print(f"  llama-server --threads {threads} {settings}")
        with _llama_cpp.serving(model, "--threads", threads, "--parallel", "1", *settings.split()) as server:
            peer_seconds(server, WARM_UP)
            for name, work in WORK.items():
                times[name].append(peer_seconds(server, work(0)))
    return {name: min(each) for name, each in times.items()}


def main() -> None:
    model = named(sys.argv[1], PINNED_MODELS) if sys.argv[1:] else SMOLLM2_1700M
    print(f"{model.name}, {REPLY_TOKENS} tokens out")
    with tempfile.TemporaryDirectory() as scratch:
        appliance = Appliance(scratch)
        try:
            appliance.run("up")
            ours = measure_ours(appliance, model)
        finally:
            appliance.run("down")
    if not _llama_cpp.can_build():
        print("The peer is skipped: building llama.cpp needs cmake and a C++ compiler.")
        return
    for name, theirs in measure_peer(model).items():
        print(
            f"{name}: llama.cpp {theirs:.2f} s, so ours is {theirs / ours[name]:.2f}x (target {TARGETS[name]}x)"
        )


if __name__ == "__main__":
    main()
