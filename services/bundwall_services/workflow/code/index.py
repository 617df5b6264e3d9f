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
        self._last_name = {path: module_of(path).rpartition(".")[2] for path in self.paths}
        self._by_path: dict[str, list[Definition]] = {}
        self.imports: dict[str, list[tuple[str, str]]] = {}  # Each file's (module, name).
        for path in self.paths:
            tree = parse(files[path]) if path.endswith(".py") else None
            self._by_path[path] = _definitions(path, lines_of(files[path]), tree)
            self.imports[path] = list(_imports(tree)) if tree else []
        self.definitions = [each for found in self._by_path.values() for each in found]
        self.named: dict[str, list[Definition]] = defaultdict(list)
        for each in self.definitions:
            self.named[each.short_name].append(each)
        self._meanings: dict[tuple[str, str], list[Definition]] = {}
        self._used: dict[Definition, list[Definition]] = {}

    def members(self, owner: Definition) -> list[Definition]:
        return [each for each in self._by_path[owner.path] if each.name.startswith(f"{owner.name}.")]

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
                self._used[user] = [
                    each for name in sorted(user.uses) for each in self._meant(user.path, name)
                ]
        return self._used[user]

    def _meant(self, path: str, name: str) -> list[Definition]:
        """The file's own, else those of the modules that it imports, else the only one of that name."""
        if (key := (path, name)) not in self._meanings:
            known = [each for each in self.named.get(name, ()) if each.kind != "text"]
            words = {word for pair in self.imports[path] if known for word in ".".join(pair).split(".")}
            own = [each for each in known if each.path == path]
            imported = [each for each in known if self._last_name[each.path] in words]
            self._meanings[key] = own or imported or (known if len(known) == 1 else [])
        return self._meanings[key]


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
