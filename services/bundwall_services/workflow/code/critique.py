"""What a person should know before approving. Every check is made by code; no model reviews its own work."""

import ast
import re
from collections.abc import Iterator

from bundwall.instructions import ADDRESSEE, is_instruction
from bundwall_services.workflow.code.imports import undefined_names
from bundwall_services.workflow.code.index import find
from bundwall_services.workflow.code.source import Files, Function, added_lines, is_test_file, lines_of, parse
from bundwall_services.workflow.code.state import Attempt, Change, Flag, Target
from bundwall_services.workflow.code.trials import Trial, broken_by
from bundwall_services.workflow.code.weakening import weakenings

_REACHES_OUT = re.compile(
    r"\b(?:subprocess|socket|urllib|requests|http\.client|smtplib|ftplib|ctypes|pickle|shutil|__import__"
    r"|os\.(?:system|popen|exec\w+|remove|unlink|environ|getenv)|(?<!\.)(?:eval|exec|open)(?=\())\b"
)
_MOST_NAMED, _MOST_FLAGS = 3, 50


def critique(change: Change, files: Files) -> list[Flag]:
    assert change.before and change.best
    best, after = change.best, change.best.over(files)
    flags: list[Flag] = []
    for path in sorted(best.changed):
        flags += weakenings(path, files.get(path, b""), after[path])
    flags += _of_the_tests(change, change.before, best)
    for path in sorted(path for path in best.changed if path.endswith(".py")):
        flags += _of_the_code(path, files.get(path, b""), after[path], _test_inputs(change))
    for target in change.plan:
        flags += _of_the_target(target, files, after, change.before)
    for name in dict.fromkeys(best.afresh):
        text = f"{name} was written anew from its docstring. Whatever else the old body did is gone."
        flags.append(Flag(reason="WRITTEN_AFRESH", text=text))
    if best.by_search:
        text = "Code tried small edits until the tests passed. Check that this one is the true fault."
        flags.append(Flag(reason="FOUND_BY_SEARCH", text=text))
    if change.context_left_out:
        text = "Some neighbouring definitions did not fit the model's context, so it wrote without them."
        flags.append(Flag(reason="CONTEXT_LEFT_OUT", text=text))
    return flags[:_MOST_FLAGS]


def _of_the_tests(change: Change, before: Trial, best: Attempt) -> Iterator[Flag]:
    after = best.trial
    ran_before, ran_after = (trial.passed + trial.failed for trial in (before, after))
    if before.passed and after.finished and (after.skipped > before.skipped or ran_after < ran_before):
        yield Flag(reason="TESTS_WEAKENED", text=f"{ran_after} tests ran, and {ran_before} did before.")
    if after.reason == "NO_TESTS":
        yield Flag(
            reason="NO_TESTS", text="The repository has no test that runs, so nothing has tried the change."
        )
    elif after.status != "ran_passed" and change.repairs and not change.done:
        text = f"The tests still do not pass after {change.repairs} repairs. This is the best attempt."
        yield Flag(reason="REPAIRS_EXHAUSTED", text=text)
    if broken := broken_by(after, before):
        yield Flag(reason="TESTS_BROKEN", text=f"Failing now, and not before: {_some(broken)}.")
    if old := after.failing & before.failing:
        yield Flag(reason="OLD_FAILURES", text=f"Failing before the change too: {_some(old)}.")
    if after.passed and after.passed <= before.passed and change.done:
        text = "No test passes now that did not before, so the tests do not show that the request is met."
        yield Flag(reason="UNTESTED", text=text)
    for path, library in change.unrunnable.items():
        yield Flag(reason="TESTS_NOT_RUN", text=f"Not run: the sandbox has no {library}.", path=path)


def _of_the_code(path: str, old: bytes, new: bytes, test_inputs: set[str]) -> Iterator[Flag]:
    added = added_lines(old, new)
    for line, text in added.items():
        if found := _REACHES_OUT.search(text):
            told = f"It uses {found[0]}, which can reach files, programs or the network where you run it."
            yield Flag(reason="REACHES_OUT", text=told, path=path, line=line)
    before, after = parse(old), parse(new)
    if not before or not after:
        return
    if unknown := undefined_names(after) - undefined_names(before):
        yield Flag(reason="UNDEFINED_NAME", text=f"Nothing defines {_some(unknown)}.", path=path)
    was = _signatures(before)
    for name, (line, parameters) in _signatures(after).items():
        if name in was and was[name][1] != parameters:
            told = f"{name} took ({was[name][1]}) and takes ({parameters}). Check its callers."
            yield Flag(reason="SIGNATURE_CHANGED", text=told, path=path, line=line)
    for node in ast.walk(after) if not is_test_file(path) else ():
        if not (isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq)):
            continue
        if node.lineno in added and ast.unparse(node.comparators[0]) in test_inputs:
            told = "It looks for a value that a test passes in, so it may fit the tests and nothing else."
            yield Flag(reason="FITS_THE_TESTS", text=told, path=path, line=node.lineno)


def _of_the_target(target: Target, files: Files, after: Files, before: Trial) -> Iterator[Flag]:
    old, new = (_text(target, each) for each in (files, after))
    judged_by_tests = any(map(target.concerns, before.failing))
    if old == new and target.action != "suspect" and not judged_by_tests:
        yield Flag(
            reason="NOT_CHANGED",
            text=f"{target.name or 'It'} was planned, and is unchanged.",
            path=target.path,
        )
    for line, text in enumerate(old, target.first):
        if ADDRESSEE.search(words := text.strip(" \t#\"'")[:500]) and is_instruction(words):
            told = "This line seems to give orders to a model, which saw it. It had no say in the plan."
            yield Flag(reason="PLANTED_INSTRUCTION", text=told, path=target.path, line=line)


def _text(target: Target, files: Files) -> list[str]:
    content = files.get(target.path, b"")
    found = find(target.path, content, target.name)
    return lines_of(content)[found.first - 1 : found.last] if found else []


def _signatures(tree: ast.Module) -> dict[str, tuple[int, str]]:
    owners = [("", tree), *((f"{each.name}.", each) for each in tree.body if isinstance(each, ast.ClassDef))]
    return {
        prefix + node.name: (node.lineno, ast.unparse(node.args))
        for prefix, owner in owners
        for node in getattr(owner, "body", ())
        if isinstance(node, Function)
    }


def _test_inputs(change: Change) -> set[str]:
    """The arguments in the tests that failed, except those as short as an edge case's: 0, -1, '' or []."""
    assert change.before
    trees = filter(None, (parse(failure.statement) for failure in change.before.failures))
    calls = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call))
    literals = (each for call in calls for each in call.args if not isinstance(each, ast.Name))
    return {text for each in literals if len(text := ast.unparse(each)) > 2}


def _some(names: set[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(sorted(names)[:_MOST_NAMED]) + f" and {more} more" * (more > 0)
