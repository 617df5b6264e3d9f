"""One definition for a model to write: what it is shown, how its reply must begin, and where that goes.

Small models cannot write a diff. They can finish a function whose first lines are given.
"""

import ast
import re
from contextlib import suppress
from itertools import takewhile

from bundwall_services.workflow.code import request_words
from bundwall_services.workflow.code.imports import undefined_names, with_imports
from bundwall_services.workflow.code.index import find, short_name
from bundwall_services.workflow.code.source import (
    Files,
    Function,
    first_line,
    is_docstring,
    last_line,
    lines_of,
    parse,
    splice,
)
from bundwall_services.workflow.code.state import Target

_INDENT = " " * 4


class Rewrite:
    def __init__(self, target: Target, files: Files, request: str) -> None:
        self.target, self._files = target, files
        self._content = files.get(target.path, b"")
        lines = lines_of(self._content)
        self._found = find(target.path, self._content, target.name)
        self._tabs = target.kind != "text" and any(line.startswith("\t") for line in lines)
        owners = target.name.split(".")[:-1] if target.kind != "text" else []
        self._classes = [f"{_INDENT * depth}class {name}:" for depth, name in enumerate(owners)]
        self.old = lines[self._found.first - 1 : self._found.last] if self._found else []
        if self._tabs:
            self.old = [re.sub(r"^\t+", lambda tabs: _INDENT * len(tabs[0]), line) for line in self.old]
        self.docstring, self.is_stub = "", not self.old
        self._spare_docstring: list[str] = []  # For a reply that was free to leave it out, and did.
        self.shown = "\n".join([*self._classes, *self.old])
        self.opening = self._opening(request)

    def deleted(self) -> bytes:
        assert self._found
        lines, first, last = lines_of(self._content), self._found.first, self._found.last
        # The gap after it goes too; or the one before it, if it came last or had the narrower one there.
        above, below = (
            len(list(takewhile(_is_blank, part))) for part in (lines[: first - 1][::-1], lines[last:])
        )
        if last + below == len(lines) or 0 < above < below:
            return splice(self._content, first - above, last, [])
        return splice(self._content, first, last + below, [])

    def written(self, reply: str, truncated: bool) -> bytes | None:
        """The file with the reply in place. None if the reply holds no whole definition."""
        lines = (self.opening + reply).rstrip().replace("\r", "").split("\n")
        if self.target.kind != "text":
            lines = self._definition(lines, truncated)
        elif truncated or not reply.strip():
            return None
        else:
            lines = lines[1:] + [""] * (len(self.old) - len("\n".join(self.old).rstrip().split("\n")))
        if not lines:
            return None
        if self._tabs:
            lines = [re.sub(r"^(?: {4})+", lambda run: "\t" * (len(run[0]) // 4), line) for line in lines]
        content = self._placed(lines)
        if not self.target.path.endswith(".py"):
            return content
        return with_imports(self.target.path, content, self._files) if parse(content) else None

    def _opening(self, request: str) -> str:
        """It ends before any white space, which a tokenizer joins to what follows."""
        name = short_name(self.target.name)
        if self.target.kind == "text":
            return ""
        if not (node := self._node(parse(self.shown)) if self.old else None):
            parameters = request_words.new_functions(request).get(name, "")
            if not parse(f"def {name}{parameters}: ..."):
                parameters = "():" if name.startswith("test") else "(self" if self._classes else "("
            elif self._classes and not parameters.startswith("(self"):
                parameters = f"(self, {parameters[1:]}".replace(", )", ")")
            start = f"{_INDENT * len(self._classes)}def {name}{parameters}" + ":" * parameters.endswith(")")
            return "\n".join([*self._classes, start])
        if not isinstance(node, Function):
            return self.shown[: self.shown.index("=") + 1]
        return self._function_opening(node, request)

    def _function_opening(self, node: Function, request: str) -> str:
        lines, start = self.shown.split("\n"), node.body[0]
        self.is_stub = all(map(_is_placeholder, node.body))
        if request_words.changes_signature(request) or start.lineno == node.lineno:
            if ast.get_docstring(node) and start.lineno > node.lineno:
                self._spare_docstring = lines[start.lineno - 1 : last_line(start)]
            return "\n".join([*lines[: node.lineno - 1], lines[node.lineno - 1].partition("(")[0] + "("])
        head = lines[: first_line(start) - 1]
        while head[-1].strip()[:1] in ("", "#"):
            head.pop()
        if request_words.changes_docstring(request):
            return "\n".join([*head, " " * start.col_offset + '"""'])
        self.docstring = ast.get_docstring(node) or ""
        if self.docstring:
            self.shown = "\n".join(head + lines[last_line(start) :])
            head = lines[: last_line(start)]
        return "\n".join(head).rstrip()

    def _node(self, tree: ast.Module | None) -> ast.stmt | None:
        node = tree.body[0] if tree and tree.body else None
        for _ in self._classes:
            node = node.body[0] if isinstance(node, ast.ClassDef) else None
        return node

    def _definition(self, lines: list[str], truncated: bool) -> list[str]:
        """The first definition, and after it the helpers that it needs. Examples and prose are dropped."""
        ends = [number for number, line in enumerate(lines) if line[:1].strip()]
        ends += [] if truncated else [len(lines)]
        tree = next(filter(None, (parse("\n".join(lines[:end])) for end in reversed(ends))), None)
        if not tree or not (node := self._node(tree)):
            return []
        if isinstance(node, Function) and all(map(_is_placeholder, node.body)):
            return []
        kept = lines[first_line(node) - 1 : last_line(node)]
        if isinstance(node, Function) and not ast.get_docstring(node) and node.body[0].lineno > node.lineno:
            body = first_line(node.body[0]) - first_line(node)
            kept[body:body] = self._spare_docstring
        for helper in tree.body[1:] if not self._classes else ():
            whole = parse(self._placed(kept))
            if isinstance(helper, Function) and whole and helper.name in undefined_names(whole):
                kept += ["", "", *lines[first_line(helper) - 1 : last_line(helper)]]
        return kept

    def _placed(self, lines: list[str]) -> bytes:
        if self._found:
            return splice(self._content, self._found.first, self._found.last, lines)
        if self._classes and (
            owner := find(self.target.path, self._content, self.target.name.rpartition(".")[0])
        ):
            return splice(self._content, owner.last + 1, owner.last, ["", *lines])
        old = lines_of(self._content)
        with suppress(StopIteration):
            main = next(number for number, line in enumerate(old) if line.startswith("if __name__"))
            return splice(self._content, main + 1, main, [*lines, "", ""])
        return splice(self._content, len(old) + 1, len(old), ["", ""] * bool(old) + lines)


def _is_placeholder(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Raise):
        return "NotImplemented" in ast.unparse(statement)
    return is_docstring(statement) or isinstance(statement, ast.Pass)


def _is_blank(line: str) -> bool:
    return not line.strip()
