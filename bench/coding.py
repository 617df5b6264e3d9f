"""The code loop against its own first attempt, on HumanEval (write) and HumanEvalPack (mend).

`python -m bench.coding [MODEL] [--cache DIR] [--minutes N]`. The loop sees the function's docstring and the
examples from it as tests. Each result is scored on the task's full tests, in the sandbox. With a cache, a run
that was stopped goes on where it was.
"""

import argparse
import ast
import json
import os
import random
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bundwall.home import models_folder
from bundwall.models.catalogue import PINNED_MODELS, SMOLLM2_360M
from bundwall.models.manifest import model_folder
from bundwall.models.selection import named
from bundwall.records import sha256
from bundwall.settings import MEGABYTE, Settings
from bundwall.v1.executor_pb2 import Execution, RunOutcome
from bundwall.v1.inference_pb2 import GenerateRequest, Generation
from bundwall_services.executor.bubblewrap import Bubblewrap
from bundwall_services.executor.inputs import Inputs
from bundwall_services.executor.sandboxes import Sandboxes
from bundwall_services.inference.engine import Message, Prompt, whole
from bundwall_services.inference.runners.language import LanguageModel
from bundwall_services.inference.stops import until_stop
from bundwall_services.workflow.code.index import Index
from bundwall_services.workflow.code.loop import Loop, Tools
from bundwall_services.workflow.code.planner import Planner
from bundwall_services.workflow.code.source import Files
from bundwall_services.workflow.code.state import Change
from tests.executor.contract import image

DATA = Path(os.environ.get("BUNDWALL_BENCH_DATA", "../shared/data"), "coding")
SEED, TASKS, AT_ONCE, TARGET = 7, 40, 4, 1.5
# Processor time, so that an endless loop ends alike on a busy machine and an idle one.
ALARM = "import signal\n\nsignal.setitimer(signal.ITIMER_PROF, {})\n"


class Problem(NamedTuple):
    suite: str
    name: str
    request: str
    files: dict[str, bytes]
    hidden: str


def problems(count: int, skip: int = 0) -> list[Problem]:
    """The two suites take turns. They share their 164 tasks, so each gets different ones."""
    plain, packed = (
        [json.loads(line) for line in (DATA / name).read_text().splitlines()]
        for name in ("HumanEval.jsonl", "humanevalpack-python.jsonl")
    )
    found = []
    order = random.Random(SEED).sample(range(len(plain)), len(plain))
    for turn, number in enumerate(order[2 * skip : 2 * (skip + count)]):
        row = (packed if turn % 2 else plain)[number]
        name = row["entry_point"]
        body = row["buggy_solution"] if turn % 2 else "    raise NotImplementedError\n"
        files = {
            "solution.py": row["prompt"] + body,
            "test_solution.py": examples(packed[number]["example_test"], name),
            "conftest.py": ALARM.format(1),
        }
        request = (
            f"Fix the bug in `{name}`." if turn % 2 else f"Implement `{name}` as its docstring describes."
        )
        hidden = f"from solution import *\n{row['test']}\n" + f"check({name})\n" * (not turn % 2)
        suite = "HumanEvalPack" if turn % 2 else "HumanEval"
        encoded = {path: text.encode() for path, text in files.items()}
        found.append(Problem(suite, row["task_id"], request, encoded, hidden))
    return found


def examples(example_test: str, name: str) -> str:
    """A test for each of the docstring's examples. A few tasks have none."""
    tree = ast.parse(example_test)
    checks = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == "check"]
    statements = [statement for check in checks for statement in check.body]
    uses = [
        each for each in statements if isinstance(each, ast.Assert | ast.For) and name in ast.unparse(each)
    ]
    shared = [
        ast.unparse(each) for each in statements if not isinstance(each, ast.Assert | ast.For | ast.Expr)
    ]
    tests = [
        f"def test_example_{number}():\n    " + ast.unparse(each).replace("\n", "\n    ")
        for number, each in enumerate(uses, 1)
    ]
    return "\n\n".join(["from solution import *", *shared, *tests]) + "\n"


class Rig:
    """The product's engine and sandbox, in this process. Each result is kept under its request's hash."""

    def __init__(self, model_name: str, cache: Path, scratch: Path) -> None:
        self.model = named(model_name, PINNED_MODELS)
        self._cache = cache / self.model.name
        self._cache.mkdir(parents=True, exist_ok=True)
        self._engine = LanguageModel(model_folder(models_folder(), self.model))
        box = Bubblewrap(image(), scratch, Settings().sandbox_disk_mb * MEGABYTE)
        self._sandboxes = Sandboxes(box, Inputs(scratch, lambda file: b""), Settings(sandbox_seconds=120))

    def generate(self, request: GenerateRequest) -> Generation:
        def work() -> Generation:
            messages = [Message(each.role, each.content) for each in request.messages]
            fields = {name: getattr(request, name) for name in ("temperature", "seed", "opening", "quoting")}
            pieces = self._engine.generate(Prompt(messages, request.max_tokens, **fields))
            reply = whole(until_stop(pieces, tuple(request.stop)))
            pieces.close()
            return Generation(text=reply.text, truncated=reply.truncated, output_tokens=reply.output_tokens)

        return self._kept(request, Generation, work)

    def run_tests(self, files: Files, seconds: int) -> RunOutcome:
        return self._run(Execution(tool="run_tests", files=files))

    def solves(self, problem: Problem, change: Change) -> bool:
        files = change.best.over(problem.files) if change.best else problem.files
        files = {"solution.py": files["solution.py"], "score.py": (ALARM.format(5) + problem.hidden).encode()}
        return self._run(Execution(tool="run_code", entry="score.py", files=files)).status == "ran_passed"

    def _run(self, execution: Execution) -> RunOutcome:
        return self._kept(execution, RunOutcome, lambda: self._sandboxes.run(execution, threading.Event()))

    def _kept(self, request, kind, work):
        path = self._cache / sha256(request.SerializeToString(deterministic=True))
        if path.exists():
            return kind.FromString(path.read_bytes())
        result = work()
        scratch = path.with_suffix(f".{threading.get_ident()}")
        scratch.write_bytes(result.SerializeToString())
        scratch.replace(path)
        return result


def attempt(rig: Rig, give_up: float, problem: Problem) -> tuple[bool, bool, bool] | None:
    """Whether the first attempt solves it, whether the loop does, and whether by an edit that code made."""
    if time.monotonic() > give_up:
        return None
    change = Change(request=problem.request)
    loop = Loop(change, problem.files, Tools(rig.generate, rig.run_tests))
    change.plan = Planner(Index(problem.files), problem.request, loop.test_before()).plan()
    loop.patch()
    one_shot = rig.solves(problem, change)
    while loop.may_repair:
        loop.repair()
    looped, searched = rig.solves(problem, change), bool(change.best and change.best.by_search)
    print(f"  {problem.name}: {one_shot=}, {looped=}, {searched=}, {change.repairs=}, {change.done=}")
    return one_shot, looped, looped and searched


def main() -> None:
    options = argparse.ArgumentParser()
    options.add_argument("model", nargs="?", default=SMOLLM2_360M.name)
    options.add_argument("--cache", type=Path)
    options.add_argument("--minutes", type=float, default=float("inf"), help="Start no task after this long.")
    given = options.parse_args()
    if not DATA.is_dir():
        print(f"Skipped: {DATA} is absent.")
        return
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(AT_ONCE) as pool:
        rig, chosen = Rig(given.model, given.cache or Path(scratch), Path(scratch)), problems(TASKS)
        results = list(pool.map(partial(attempt, rig, time.monotonic() + 60 * given.minutes), chosen))
    for suite in ("HumanEval", "HumanEvalPack"):
        scored = [row for each, row in zip(chosen, results, strict=True) if row and each.suite == suite]
        one_shot, looped, searched = (sum(row[place] for row in scored) for place in range(3))
        ratio = f"{looped / one_shot:.2f}x" if one_shot else "no ratio"
        print(
            f"{suite}, {rig.model.name}, {len(scored)} tasks: one shot solves {one_shot}, "
            f"the loop {looped} ({searched} by one-token edits); {ratio} (target {TARGET}x)"
        )


if __name__ == "__main__":
    main()
