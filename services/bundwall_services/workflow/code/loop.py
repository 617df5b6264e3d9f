"""Test, patch, test again, and repair at most three times. The best attempt is kept."""

import ast
import math
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from itertools import cycle, islice
from typing import NamedTuple

from bundwall.records import sha256
from bundwall.v1.executor_pb2 import RunOutcome
from bundwall.v1.inference_pb2 import GenerateRequest, Generation
from bundwall_services.workflow.code import request_words as words
from bundwall_services.workflow.code.index import short_name
from bundwall_services.workflow.code.prompts import Approach, prompt
from bundwall_services.workflow.code.rewrite import Rewrite
from bundwall_services.workflow.code.slips import with_one_slip_undone
from bundwall_services.workflow.code.source import Files, added_text, module_of, parse
from bundwall_services.workflow.code.state import Attempt, Change, Target
from bundwall_services.workflow.code.trials import Failure, Trial, broken_by
from bundwall_services.workflow.tasks.runner import MOST_REPAIRS
from bundwall_services.workflow.tools.secrets import find_secrets

_APPROACHES: tuple[Approach, ...] = ("edit", "describe", "finish", "describe")
_CANDIDATES = len(_APPROACHES)  # In each repair. The engine writes them in one batch.
_SLIPS = 6  # Tried in each repair that the model's candidates do not end.
_TEMPERATURE, _WARMER_FOR_A_REPEAT, _HOTTEST = 0.6, 0.1, 0.9
_LEAST_SECONDS, _SLOWER = 20, 5  # A candidate that loops for ever need not use the whole limit.
_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w{1,60})")


class Tools(NamedTuple):
    generate: Callable[[GenerateRequest], Generation]
    run_tests: Callable[[Files, int], RunOutcome]  # With a limit in seconds, or 0 for the sandbox's own.


class _Candidate(NamedTuple):
    target: Target
    approach: Approach
    temperature: float = 0
    seed: int = 0


class Loop:
    def __init__(self, change: Change, files: Files, tools: Tools) -> None:
        self._change, self._files, self._tools = change, files, tools

    def test_before(self) -> Trial:
        """A test file that needs an absent library is set aside, since pytest would then run no test."""
        change = self._change
        change.before = self._test(self._files)
        ours = {part for path in self._files for part in module_of(path).split(".")}
        for failure in change.before.failures:
            found = _NO_MODULE.match(failure.error)
            if found and failure.test in self._files and found[1] not in ours | sys.stdlib_module_names:
                imported = rf"(?m)^from {found[1]}\b.* import (.*)".encode()
                names = b" ".join(re.findall(imported, self._files[failure.test])).decode(errors="replace")
                if not {found[1], *re.findall(r"\w+", names)} & set(re.findall(r"\w+", change.request)):
                    change.unrunnable[failure.test] = found[1]
        if change.unrunnable:
            change.before = self._test(self._files)
        return change.before

    def patch(self) -> None:
        """Each planned edit in turn, with the model's likeliest words. Later ones see the earlier."""
        files = dict(self._files)
        for target in self._change.plan:
            if target.action == "delete":
                files[target.path] = Rewrite(target, files, self._change.request).deleted()
            elif target.action != "suspect":
                self._change.candidates += 1
                files = self._write(_Candidate(target, "edit"), files, self._before) or files
        self._try(files, [])

    def repair(self) -> None:
        change = self._change
        change.repairs += 1
        base = self._base()
        files, candidates = base.over(self._files), list(self._candidates(base.trial))
        change.candidates += len(candidates)
        with ThreadPoolExecutor(_CANDIDATES) as pool:
            writing = [
                pool.submit(copy_context().run, self._write, each, files, base.trial) for each in candidates
            ]
        for candidate, written in zip(candidates, (each.result() for each in writing), strict=True):
            if written and not change.done:
                stub = Rewrite(candidate.target, self._files, change.request).is_stub
                lost = candidate.approach != "edit" and not stub
                self._try(written, base.afresh + [candidate.target.name] * lost)
        if not change.done:
            self._undo_slips()

    @property
    def may_repair(self) -> bool:
        writable = any(target.action != "delete" for target in self._change.plan)
        return writable and not self._change.done and self._change.repairs < MOST_REPAIRS

    @property
    def _before(self) -> Trial:
        assert self._change.before
        return self._change.before

    @property
    def _only_changes(self) -> bool:
        return all(target.action in ("change", "suspect") for target in self._change.plan)

    def _undo_slips(self) -> None:
        """Only one that mends every failure counts, since a lesser gain is likely to be chance."""
        change = self._change
        faulty = [each for each in change.plan if self._failures(each, self._before)]
        if not self._only_changes or not words.is_about_failures(change.request):
            return
        start = (change.repairs - 1) * _SLIPS
        for files in islice(with_one_slip_undone(faulty, self._files), start, start + _SLIPS):
            if (attempt := self._attempt(files)) and self._is_sound(attempt.trial):
                attempt.by_search = True
                change.best, change.done = attempt, True
                return

    def _base(self) -> Attempt:
        """Repairs build on the best attempt, unless it is worse than the code that it replaced."""
        best, untouched = self._change.best, Attempt(changed={}, trial=self._before)
        if not best or (self._only_changes and self._merit(best) < self._merit(untouched)):
            return untouched
        return best

    def _candidates(self, trial: Trial) -> Iterator[_Candidate]:
        change = self._change
        writable = [target for target in change.plan if target.action != "delete"]
        unwritten = self._unwritten(change.best) if change.best else []
        targets = [each for each in writable if each in unwritten or self._failures(each, trial)] or writable
        named = [
            each for each in targets if each.action != "suspect" and short_name(each.name) in change.request
        ]
        turns = targets + 2 * named
        start = (change.repairs - 1) * _CANDIDATES
        temperature = min(_TEMPERATURE + _WARMER_FOR_A_REPEAT * change.repeats / _CANDIDATES, _HOTTEST)
        shown: list[Target] = []
        for seed, target in enumerate(islice(cycle(turns), start, start + _CANDIDATES), start + 1):
            approach = _APPROACHES[shown.count(target)] if self._can_do_without_body(target) else "edit"
            shown.append(target)
            untried = change.repairs == 1 and approach == "describe" and shown.count(target) == 2
            yield _Candidate(target, approach, 0 if untried else round(temperature, 2), seed)

    def _can_do_without_body(self, target: Target) -> bool:
        """Only a docstring and failing tests can then say what the function is for."""
        original = Rewrite(target, self._files, self._change.request)
        described = bool(original.docstring and self._failures(target, self._before))
        return original.is_stub or (described and target.action == "change")

    def _write(self, candidate: _Candidate, files: Files, trial: Trial) -> dict[str, bytes] | None:
        target, request = candidate.target, self._change.request
        rewrite = Rewrite(target, files, request)
        asked = prompt(rewrite, files, request, self._failures(target, trial), candidate.approach)
        asked.quoting &= not candidate.temperature
        asked.temperature, asked.seed = candidate.temperature, candidate.seed
        reply = self._tools.generate(asked)
        self._change.context_left_out |= bool(reply.left_out)
        content = rewrite.written(reply.text, reply.truncated)
        if content is None:
            return None
        if find_secrets(added_text(self._files.get(target.path, b""), content)):
            self._change.secrets = True
            return None
        return {**files, target.path: content}

    def _try(self, files: Files, afresh: list[str]) -> None:
        change = self._change
        if not (attempt := self._attempt(files)):
            change.repeats += 1
        elif not change.best or self._merit(attempt) > self._merit(change.best):
            attempt.afresh, change.best = afresh, attempt
            change.done = not self._unwritten(attempt) and self._is_sound(attempt.trial)

    def _attempt(self, files: Files) -> Attempt | None:
        """None if it has been tried, or is the faulty code over again."""
        change = self._change
        changed = {path: content for path, content in files.items() if content != self._files.get(path)}
        meaning = sha256(repr([(path, _meaning(path, changed[path])) for path in sorted(changed)]).encode())
        same = all(
            _meaning(path, changed[path]) == _meaning(path, self._files.get(path, b"")) for path in changed
        )
        if not changed or meaning in change.seen or (same and not self._is_sound(self._before)):
            return None
        change.seen.append(meaning)
        seconds = max(_LEAST_SECONDS, math.ceil(_SLOWER * self._before.seconds))
        trial = self._test(files, seconds if self._before.passed else 0)
        texts = {path: content.decode() for path, content in changed.items()}
        return Attempt(changed=texts, trial=trial)

    def _test(self, files: Files, seconds: int = 0) -> Trial:
        runnable = {path: content for path, content in files.items() if path not in self._change.unrunnable}
        return Trial.of(self._tools.run_tests(runnable, seconds))

    def _merit(self, attempt: Attempt) -> tuple[bool, int, bool, bool, int]:
        trial = attempt.trial
        written, whole = -len(self._unwritten(attempt)), not broken_by(trial, self._before)
        return trial.finished, written, self._is_sound(trial), whole, trial.passed

    def _is_sound(self, trial: Trial) -> bool:
        """Old failures that do not reach what was to change are not this change's to mend."""
        if trial.status == "ran_passed" or trial.reason == self._before.reason == "NO_TESTS":
            return True
        listed = 0 < trial.failed <= self._before.failed and bool(trial.failures)
        planned = (target for target in self._change.plan if target.action != "suspect")
        return listed and not any(self._failures(target, trial) for target in planned)

    def _failures(self, target: Target, trial: Trial) -> list[Failure]:
        if not trial.finished:
            return [Failure(test="", error="It never ends, or it uses too much memory.")]
        broken = broken_by(trial, self._before)
        return [each for each in trial.failures if each.test in broken or target.concerns(each.test)]

    def _unwritten(self, attempt: Attempt) -> Sequence[Target]:
        files, request = attempt.over(self._files), self._change.request
        new = (target for target in self._change.plan if target.action == "add")
        return [target for target in new if not Rewrite(target, files, request).old]


def _meaning(path: str, content: bytes) -> str | bytes:
    tree = parse(content) if path.endswith(".py") else None
    return ast.dump(tree) if tree else content
