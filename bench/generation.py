"""The embedded engine through gRPC, against llama.cpp with the same 8-bit model on the same cores.

`python -m bench.generation [MODEL]`. Each figure is the best of its runs, since other load only slows one.
"""

import itertools
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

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
ROUNDS, CALLERS = 5, 4
PEER_DRAFTS = {"cited answer": (15, 31), "free text": (0, 1)}  # Tokens of n-gram lookup.
WARM_UP = replace(free_text(99), max_tokens=2)
Way = Callable[[Prompt], int]  # Returns the tokens written.


def seconds(way: Way, prompt: Prompt) -> float:
    started = time.perf_counter()
    written = way(prompt)
    assert written == REPLY_TOKENS, f"the model stopped after {written} tokens"
    return time.perf_counter() - started


def through_grpc(appliance: Appliance, model: Model) -> Way:
    inference = InferenceStub(inference_channel(appliance))

    def way(prompt: Prompt) -> int:
        request = GenerateRequest(
            messages=[ChatMessage(role=each.role, content=each.content) for each in prompt.messages],
            max_tokens=prompt.max_tokens,
            quoting=prompt.quoting,
            opening=prompt.opening,
            routing=Routing(model=model.name),
        )
        with signed_in(appliance, "admin"):
            reply = inference.Generate(request, timeout=600)
        return reply.output_tokens

    return way


def bare(model: Model) -> Way:
    runner = LanguageModel(model_folder(models_folder(), model))

    def way(prompt: Prompt) -> int:
        return whole(runner.generate(prompt)).output_tokens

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


def measure_peer(model: Model) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in WORK}
    for flash_attention in (True, False):
        peer = _llama_cpp.LlamaCpp(model, flash_attention)
        peer.read(WARM_UP)
        for name, work in WORK.items():
            reading = peer.read(work(0))
            for draft in PEER_DRAFTS[name]:
                writing = peer.write(REPLY_TOKENS, draft)
                times[name].append(reading + writing)
                print(f"  {name}, {flash_attention=}, {draft=}: {reading:.2f} + {writing:.2f} s", flush=True)
    return {name: min(each) for name, each in times.items()}


def main() -> None:
    model = named(sys.argv[1], PINNED_MODELS) if sys.argv[1:] else SMOLLM2_1700M
    print(f"{model.name}, {REPLY_TOKENS} tokens out", flush=True)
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
        ratio = theirs / ours[name]
        print(f"{name}: llama.cpp at its best {theirs:.2f} s; ours is {ratio:.2f}x (target {TARGETS[name]}x)")


if __name__ == "__main__":
    main()
