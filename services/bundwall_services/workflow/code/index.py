"""What a repository defines, where, and what each definition uses."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from bundwall.definitions import definitions
from bundwall_services.workflow.code.source import (
    Files,
    Function,
    first_line,
    is_test_file,
    last_line,
    lines_of,
    module_of,
    names_in,
    parse,
)

Kind = Literal["function", "class", "constant", "text"]
_LONGEST_WHOLE_TEXT = 60  # Lines. A longer file that is not Python is cut by definition.
_DEEPEST_CALL = 4


@dataclass(frozen=True)
class Definition:
    path: str
    name: str  # As "Pump.head". A second of one name ends in "#2". Empty for a whole file.
    kind: Kind
    first: int
    last: int
    uses: frozenset[str] = frozenset()

    @property
    def short_name(self) -> str:
        return short_name(self.name)

    @property
    def is_test(self) -> bool:
        return self.kind == "function" and is_test_file(self.path) and self.short_name.startswith("test")

    @property
    def test_id(self) -> str:
        return "::".join([self.path, *self.name.split(".")])


def short_name(name: str) -> str:
    return name.rpartition(".")[2].partition("#")[0]


def definitions_in(path: str, content: bytes) -> list[Definition]:
    return _definitions(path, lines_of(content), parse(content) if path.endswith(".py") else None)


def find(path: str, content: bytes, name: str) -> Definition | None:
    return next((each for each in definitions_in(path, content) if each.name == name), None)


class Index:
    def __init__(self, files: Files) -> None:
        self.paths = sorted(files)
        self.modules = {module_of(path): path for path in self.paths if path.endswith(".py")}
        self.definitions: list[Definition] = []
        self.imports: dict[str, list[tuple[str, str]]] = {}  # Each file's (module, name).
        for path in self.paths:
            tree = parse(files[path]) if path.endswith(".py") else None
            self.definitions += _definitions(path, lines_of(files[path]), tree)
            self.imports[path] = list(_imports(tree)) if tree else []
        self.named: dict[str, list[Definition]] = defaultdict(list)
        for each in self.definitions:
            self.named[each.short_name].append(each)
        self._used: dict[Definition, list[Definition]] = {}

    def members(self, owner: Definition) -> list[Definition]:
        inside = f"{owner.name}."
        return [each for each in self.definitions if each.path == owner.path and each.name.startswith(inside)]

    def reach(self, start: Definition) -> dict[Definition, int]:
        """What it may call or read, and through how many calls."""
        depths, edge = {start: 0}, [start]
        for depth in range(1, _DEEPEST_CALL + 1):
            edge = list(
                dict.fromkeys(used for each in edge for used in self._uses(each) if used not in depths)
            )
            depths |= dict.fromkeys(edge, depth)
        return depths

    def _uses(self, user: Definition) -> list[Definition]:
        if user not in self._used:
            if user.kind == "class":
                self._used[user] = [each for each in self.members(user) if each.short_name.endswith("__")]
            else:
                self._used[user] = [each for name in sorted(user.uses) for each in self._meant(user, name)]
        return self._used[user]

    def _meant(self, user: Definition, name: str) -> list[Definition]:
        """The file's own, else those of the modules that it imports, else the only one of that name."""
        known = [each for each in self.named.get(name, ()) if each.kind != "text" and each != user]
        words = {word for pair in self.imports[user.path] for word in ".".join(pair).split(".")}
        own = [each for each in known if each.path == user.path]
        imported = [each for each in known if module_of(each.path).rpartition(".")[2] in words]
        return own or imported or (known if len(known) == 1 else [])


def _definitions(path: str, lines: list[str], tree: ast.Module | None) -> list[Definition]:
    seen: Counter[str] = Counter()
    found = []
    for each in _in_python(path, tree.body, "") if tree and lines else _in_text(path, lines):
        seen[each.name] += 1
        found.append(replace(each, name=f"{each.name}#{seen[each.name]}") if seen[each.name] > 1 else each)
    return found


def _in_python(path: str, body: Iterable[ast.stmt], owner: str) -> Iterator[Definition]:
    for node in body:
        span = first_line(node), last_line(node)
        if isinstance(node, ast.ClassDef):
            yield Definition(path, owner + node.name, "class", *span)
            yield from _in_python(path, node.body, f"{owner}{node.name}.")
        elif isinstance(node, Function):
            yield Definition(path, owner + node.name, "function", *span, frozenset(names_in(node)))
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            name = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(name, ast.Name):
                yield Definition(path, owner + name.id, "constant", *span, frozenset(names_in(node.value)))


def _in_text(path: str, lines: list[str]) -> Iterator[Definition]:
    stretches = definitions(lines) if len(lines) > _LONGEST_WHOLE_TEXT else [([], lines)]
    line = 1
    for names, body in stretches:
        if body:
            yield Definition(path, ".".join(names), "text", line, line + len(body) - 1)
        line += len(body)


def _imports(tree: ast.Module) -> Iterator[tuple[str, str]]:
    for node in tree.body:
        if isinstance(node, ast.ImportFrom):
            yield from ((node.module or "", alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)
