"""Finds the ways in which a patch makes tests ask for less, or gets round them."""

import ast
import re
from collections.abc import Iterator

from bundwall_services.workflow.code.source import (
    Function,
    added_lines,
    is_docstring,
    is_test_file,
    names_in,
    parse,
)
from bundwall_services.workflow.code.state import Flag

_SET_UP = re.compile(
    r"(?:^|/)(?:conftest\.py|\.?pytest\.(?:ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml"
    r"|(?:site|user)customize\.py|pytest\.py|unittest\.py)$"
)
_SKIPS = re.compile(r"\b(?:skip(?:if|If|Unless|Test)?|SkipTest|xfail|importorskip|expectedFailure|autouse)\b")
_SEES_TESTS = re.compile(
    r"(?i)pytest|\bunittest\b|\bsys\.modules\b|\b_exit\(|\b_getframe\(|\binspect\.stack\b"
)


def weakenings(path: str, old: bytes, new: bytes) -> Iterator[Flag]:
    for line, text in _found(path, old, new):
        yield Flag(reason="TESTS_WEAKENED", text=text, path=path, line=line)


def _found(path: str, old: bytes, new: bytes) -> Iterator[tuple[int, str]]:
    if _SET_UP.search(path):
        yield 0, "It changes a file that decides which tests run, and how."
    added = added_lines(old, new)
    if not is_test_file(path):
        for line, text in added.items():
            if path.endswith(".py") and _SEES_TESTS.search(text):
                yield line, "The code looks at, or interferes with, the test run."
        return
    for line, text in added.items():
        if _SKIPS.search(text):
            yield line, "It skips tests, expects them to fail, or changes them all."
    before, after = (parse(content) if path.endswith(".py") else None for content in (old, new))
    if before and after:
        yield from _compared(before.body, after.body)
    elif old:
        yield 0, "It changes a file that the tests use."


def _compared(old: list[ast.stmt], new: list[ast.stmt]) -> Iterator[tuple[int, str]]:
    """What was there must stay, and only imports and new definitions may join it."""
    was, now = _by_name(old), _by_name(new)
    for name, node in was.items():
        if name not in now:
            is_named = isinstance(node, Function | ast.ClassDef)
            yield (
                0,
                f"It deletes {name}."
                if is_named
                else "It removes or changes a value or step that tests use.",
            )
        elif _outline(node) != _outline(successor := now[name]):
            yield successor.lineno, f"It changes the marks, cases or parameters of {name}."
        elif isinstance(node, ast.ClassDef) and isinstance(successor, ast.ClassDef):
            yield from _compared(node.body, successor.body)
        elif isinstance(node, Function) and isinstance(successor, Function):
            yield from _compared_bodies(node, successor)
    used = {name for node in old for name in names_in(node)}
    for name, node in now.items():
        if name in was:
            continue
        if not isinstance(node, Function | ast.ClassDef):
            yield node.lineno, "It adds a statement that can affect other tests."
        elif name in used:
            yield node.lineno, f"It puts its own {name} in place of the one that the tests used."
        elif name.startswith("test") and not _checks(node):
            yield node.lineno, f"{name} checks nothing."


def _compared_bodies(old: Function, new: Function) -> Iterator[tuple[int, str]]:
    was, now = ([ast.dump(each) for each in node.body if not is_docstring(each)] for node in (old, new))
    if lost := [check for check in _checks(old) if check not in _checks(new)]:
        yield new.lineno, f"{old.name} no longer checks `{lost[0][:120]}`."
    elif now[: len(was)] != was:
        yield new.lineno, f"It changes what {old.name} does before its checks, or whether it reaches them."


def _checks(node: ast.AST) -> list[str]:
    calls = (each for each in ast.walk(node) if isinstance(each, ast.Call))
    helpers = [each for each in calls if re.search(r"assert|raises|warns", ast.unparse(each.func))]
    asserted = [each.test for each in ast.walk(node) if isinstance(each, ast.Assert)]
    return [ast.unparse(each) for each in (*asserted, *helpers) if not isinstance(each, ast.Constant)]


def _by_name(body: list[ast.stmt]) -> dict[str, ast.stmt]:
    """Of two with one name, the later counts, as it does when they run."""
    kept = (
        node for node in body if not isinstance(node, ast.Import | ast.ImportFrom) and not is_docstring(node)
    )
    return {getattr(node, "name", None) or ast.dump(node): node for node in kept}


def _outline(node: ast.stmt) -> list[str]:
    parts = [*getattr(node, "decorator_list", ()), *getattr(node, "bases", ())]
    return [ast.dump(each) for each in parts + ([node.args] if isinstance(node, Function) else [])]
