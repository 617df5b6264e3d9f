"""Chooses the definitions that may change, before any model has read anything.

It goes by the request's words and the code's identifiers. A test run can only point among what the
repository's own tests reach, and comments have no say at all.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from bundwall.errors import InvalidInput, OverLimit
from bundwall.repository.rules import why_left_out
from bundwall_services.workflow.code import request_words as words
from bundwall_services.workflow.code.index import Definition, Index, short_name
from bundwall_services.workflow.code.source import is_test_file, module_of
from bundwall_services.workflow.code.state import Target
from bundwall_services.workflow.code.trials import Trial

MOST_EDITS, _MOST_SUSPECTS, LONGEST_DEFINITION = 6, 3, 200
_NAME_IT = "Name the function, or the file and what to add to it, as in: Fix `rate` in corrosion.py."


class Planner:
    def __init__(self, index: Index, request: str, before: Trial) -> None:
        self._index, self._request, self._before = index, request, before
        self._terms = words.terms(request)
        self._wants_tests_to_pass = words.is_about_failures(request)
        said = words.paths(request)
        self._files = [path for path in index.paths if any(_same_file(each, path) for each in said)]
        self._new_files = [each for each in said if not any(_same_file(each, path) for path in self._files)]
        self._sources = [path for path in self._files if not is_test_file(path)]
        self._reached_by: dict[Definition, dict[str, int]] = defaultdict(dict)
        for test in (each for each in index.definitions if each.is_test):
            for reached, depth in index.reach(test).items():
                self._reached_by[reached] |= {test.test_id: depth, test.path: depth}
        self._failing = {test.partition("[")[0] for test in before.failing}
        if not before.finished:  # Then any test may be the one at fault.
            self._failing = {each.test_id for each in index.definitions if each.is_test}

    def plan(self) -> list[Target]:
        if self._called(words.renamed_names(self._request)):
            raise InvalidInput(
                "CANNOT_RENAME",
                "Renaming touches every use of a name, and is not offered.",
                "Use your editor.",
            )
        named = self._named()
        targets = self._deletions(named) or self._additions(named) or self._changes(named)
        if not targets:
            raise InvalidInput(
                "NOTHING_TO_CHANGE",
                "The request names nothing in the repository, and no failing test points to a place.",
                _NAME_IT,
            )
        if len(targets) > MOST_EDITS:
            raise OverLimit(
                "TOO_MANY_EDITS", f"A request may change {MOST_EDITS} definitions.", "Ask for it in parts."
            )
        for target in targets:
            if target.action == "change" and target.last - target.first >= LONGEST_DEFINITION:
                raise OverLimit(
                    "DEFINITION_TOO_LONG",
                    f"{target.path}:{target.first}-{target.last} is over {LONGEST_DEFINITION} lines.",
                    "Split it by hand first.",
                )
        return targets + self._suspects_beside(targets)

    def _named(self) -> list[Definition]:
        if marked := self._called(words.marked_names(self._request)):
            return marked
        # In a large repository some name matches almost any word. One that matches two says more.
        sources = (each for each in self._index.definitions if not is_test_file(each.path))
        described = any(len(self._terms & words.terms(each.short_name)) > 1 for each in sources)
        return [] if described else self._called(words.plain_words(self._request))

    def _called(self, names: Iterable[str]) -> list[Definition]:
        found: list[Definition] = []
        for name in names:
            same = self._index.named.get(name.rpartition(".")[2], [])
            same = [each for each in same if f".{module_of(each.path)}.{each.name}".endswith(f".{name}")]
            same = [each for each in same if each.path in self._files] or same
            same = [each for each in same if not is_test_file(each.path)] or same
            found += [each for each in same if self._failures_through(each)] or same
        return list(dict.fromkeys(found))

    def _deletions(self, named: list[Definition]) -> list[Target]:
        doomed = [each for each in self._called(words.deleted_names(self._request)) if each in named]
        return [self._target(each, "delete", "The request asks to remove it.") for each in doomed]

    def _additions(self, named: list[Definition]) -> list[Target]:
        new = [name for name in words.new_functions(self._request) if not self._index.named.get(name)]
        owner = next((each for each in named if each.kind == "class"), None)
        targets = [self._new_function(name, owner if "method" in self._request else None) for name in new]
        if words.adds_tests(self._request) and not any(name.startswith("test") for name in new):
            tested = [(each.path, each.name) for each in targets or named if each.kind == "function"]
            return targets + [self._new_test(*each) for each in tested if not is_test_file(each[0])]
        if not targets and not named:
            targets = [self._new_function(name) for name in self._missing() if self._wants_tests_to_pass]
            targets = targets or [self._new(path, "", "text") for path in self._new_files[:1]]
        for target in targets:
            target.about = [(each.path, each.name) for each in named]
        also = [each for each in named if words.to_be_changed_too(self._request, each.short_name)]
        return targets and targets + [self._target(each, "change", "The request names it.") for each in also]

    def _changes(self, named: list[Definition]) -> list[Target]:
        if chosen := [each for each in named if each.kind != "class" and self._may_change(each)]:
            functions = [each for each in chosen if each.kind != "constant"]
            return [self._target(each, "change", "The request names it.") for each in functions or chosen]
        pool = [member for each in named if each.kind == "class" for member in self._index.members(each)]
        pool = pool or [each for each in self._index.definitions if each.path in self._sources]
        pool = [each for each in pool or self._index.definitions if each.kind != "class"]
        pool = list(filter(self._may_change, pool))
        left = self._failing & {each.test_id for each in named} or set(self._failing)
        targets: list[Target] = []
        for each in self._ranked(pool) if self._wants_tests_to_pass else ():
            if (tests := left & self._failures_through(each)) and len(targets) < MOST_EDITS:
                targets.append(self._target(each, "change", f"The failing {min(tests)} reaches it."))
                left -= tests
        best = max(pool, key=self._likeness, default=None)
        if not targets and best and (self._likeness(best) > 1 or (self._sources and len(pool) == 1)):
            return [self._target(best, "change", "Its names come closest to the request's words.")]
        return targets

    def _suspects_beside(self, targets: list[Target]) -> list[Target]:
        """The fault may lie in something else that the same failing tests reach."""
        taken = {(each.path, each.name) for each in targets}
        failing = {test for each in targets if each.action == "change" for test in each.tests}
        pool = [
            each
            for each in self._reached_by
            if each.kind != "class" and (each.path, each.name) not in taken and not is_test_file(each.path)
            if each.last - each.first < LONGEST_DEFINITION
            and (each.path in self._sources or not self._sources)
            if any("::" in test for test in failing & self._failures_through(each))
        ]
        why = "The same failing tests reach it."
        return [self._target(each, "suspect", why) for each in self._ranked(pool)[:_MOST_SUSPECTS]]

    def _ranked(self, pool: Iterable[Definition]) -> list[Definition]:
        raised = {failure.innermost for failure in self._before.failures}

        def suspicion(each: Definition) -> tuple[float, int]:
            """Ochiai's measure: reached by many failing tests and by few others."""
            tests = {test: depth for test, depth in self._reached_by[each].items() if "::" in test}
            share = len(self._failures_through(each)) / math.sqrt(len(tests) * len(self._failing))
            bonus = (
                (each.short_name in raised) / 2 + self._likeness(each) / 10 - (each.kind == "constant") / 4
            )
            return share + bonus, -min(tests.values())

        return sorted(filter(self._failures_through, pool), key=suspicion, reverse=True)

    def _failures_through(self, definition: Definition) -> set[str]:
        return self._failing.intersection(self._reached_by.get(definition, ()))

    def _likeness(self, each: Definition) -> float:
        in_name, in_body = words.terms(each.name), words.terms(" ".join([each.path, *each.uses]))
        return 2 * len(self._terms & in_name) + len(self._terms & in_body) - len(in_name - self._terms) / 10

    def _may_change(self, each: Definition) -> bool:
        if is_test_file(each.path):
            return words.edits_tests(self._request)
        return each.path.endswith(".py") or each.path in self._files

    def _missing(self) -> dict[str, str]:
        """What failing test files import and nothing defines, with the module that should."""
        return {
            name: module
            for path in sorted(self._failing)
            for module, name in self._index.imports.get(path, ())
            if name.islower()
            and not self._index.named.get(name)
            and f"{module}.{name}" not in self._index.modules
            if module in self._index.modules or name in self._request
        }

    def _new_function(self, name: str, owner: Definition | None = None) -> Target:
        if owner:
            return self._new(owner.path, f"{owner.name}.{name}", "function")
        fitting = [
            path for path in self._index.modules.values() if is_test_file(path) == name.startswith("test")
        ]
        places = [path for path in self._files if path in fitting]
        places += [path for path in self._new_files if path.endswith(".py")]
        if module := self._missing().get(name):
            places.append(self._index.modules.get(module, f"{module.replace('.', '/')}.py"))
        places += [
            path for path in fitting if len(fitting) == 1 or self._terms & words.terms(module_of(path))
        ]
        return self._new([*places, f"{name}.py"][0], name, "function")

    def _new_test(self, path: str, name: str) -> Target:
        test = f"test_{name.replace('.', '_').lower()}"
        while self._index.named.get(test):
            test += "_more"
        file = f"test_{path.rpartition('/')[2]}"
        places = [each for each in (*self._files, *self._new_files) if is_test_file(each)]
        places += [each for each in self._index.paths if each.rpartition("/")[2] == file]
        folder = "tests/" * any(each.startswith("tests/") for each in self._index.paths)
        target = self._new([*places, folder + file][0], test, "function")
        target.about = [(path, name)]
        return target

    def _new(self, path: str, name: str, kind: Literal["function", "text"]) -> Target:
        if reason := why_left_out(path):
            raise InvalidInput("PATH_OUTSIDE_WORKSPACE", f"{path} cannot be written: {reason}.")
        users = [each for each in self._index.definitions if each.is_test and short_name(name) in each.uses]
        tests = {test for each in users for test in (each.test_id, each.path)}
        tests |= {f"{path}::{name}"} if is_test_file(path) else set()
        why = "The request, or a test, asks for it."
        return Target(path=path, name=name, kind=kind, action="add", why=why, tests=sorted(tests))

    def _target(self, each: Definition, action: Literal["change", "delete", "suspect"], why: str) -> Target:
        kind = "text" if each.kind == "class" else each.kind
        tests = sorted(self._reached_by.get(each, ()))
        place = {"path": each.path, "name": each.name, "first": each.first, "last": each.last}
        return Target.model_validate({**place, "kind": kind, "action": action, "why": why, "tests": tests})


def _same_file(said: str, path: str) -> bool:
    """People give a file's name alone, or its whole path from the root of the disk."""
    return f"/{path}".endswith(f"/{said}") or (said.startswith("/") and said.endswith(f"/{path}"))
