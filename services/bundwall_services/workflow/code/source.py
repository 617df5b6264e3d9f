"""Reading a source file as text, and changing some of its lines while every other byte stays."""

import ast
from codecs import BOM_UTF8
from collections.abc import Mapping
from difflib import SequenceMatcher
from pathlib import PurePosixPath

Files = Mapping[str, bytes]
Function = ast.FunctionDef | ast.AsyncFunctionDef


def lines_of(content: bytes) -> list[str]:
    """Without their endings. Empty if it is not UTF-8 text."""
    try:
        return [] if b"\0" in content else [n.decode() for n in content.removeprefix(BOM_UTF8).splitlines()]
    except UnicodeDecodeError:
        return []


def parse(source: str | bytes) -> ast.Module | None:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def splice(content: bytes, first: int, last: int, new: list[str]) -> bytes:
    """Replaces lines `first` to `last`, counted from 1. With `last` one less than `first`, it inserts."""
    mark = BOM_UTF8 if content.startswith(BOM_UTF8) else b""
    lines = content.removeprefix(mark).splitlines(keepends=True)
    ending = b"\r\n" if 2 * content.count(b"\r\n") > content.count(b"\n") else b"\n"
    unended = bool(lines) and not lines[-1].endswith((b"\n", b"\r"))
    if unended:
        lines[-1] += ending
    as_it_was = {line.rstrip(b"\r\n"): line for line in lines[first - 1 : last]}
    lines[first - 1 : last] = [as_it_was.get(line.encode(), line.encode() + ending) for line in new]
    return mark + b"".join(lines).removesuffix(ending if unended else b"")


def first_line(node: ast.stmt) -> int:
    """With its decorators."""
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def last_line(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


def is_docstring(node: ast.stmt) -> bool:
    """Or a bare `...`."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def names_in(node: ast.AST) -> set[str]:
    """Identifiers only: no comment or string has a say in what is planned."""
    fields = ("id", "attr", "arg")
    return {name for each in ast.walk(node) for field in fields if (name := getattr(each, field, None))}


def is_test_file(path: str) -> bool:
    *folders, name = path.split("/")
    by_name = name.startswith("test_") or name.endswith("_test.py") or name in ("conftest.py", "tests.py")
    return by_name or not {"test", "tests"}.isdisjoint(folders)


def module_of(path: str) -> str:
    """As the sandbox imports it."""
    parts = PurePosixPath(path.removeprefix("src/")).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def added_lines(old: bytes, new: bytes) -> dict[int, str]:
    """By their number in the new file."""
    pieces = SequenceMatcher(None, lines_of(old), lines := lines_of(new)).get_opcodes()
    return {
        n + 1: lines[n] for kind, _, _, start, end in pieces if kind != "equal" for n in range(start, end)
    }


def added_text(old: bytes, new: bytes) -> str:
    return "\n".join(added_lines(old, new).values())
