"""Adds the imports that a model forgot."""

import ast
import builtins
import re
import sys
import typing

from bundwall_services.workflow.code.source import Files, is_test_file, last_line, module_of, parse, splice

_FROM = {
    "collections": "Counter OrderedDict defaultdict deque namedtuple",
    "dataclasses": "dataclass",
    "datetime": "date timedelta",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "functools": "cache lru_cache partial reduce",
    "itertools": "accumulate chain combinations groupby pairwise permutations product",
    "math": "ceil exp factorial floor gcd isclose log pi prod sqrt",
    "pathlib": "Path",
    "statistics": "mean median stdev",
}
_KNOWN = {
    **{name: f"from typing import {name}" for name in typing.__all__ if name[0].isupper()},
    **{name: f"from {module} import {name}" for module, names in _FROM.items() for name in names.split()},
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "pytest": "import pytest",
}


def undefined_names(tree: ast.Module) -> set[str]:
    """Read somewhere, and bound nowhere in the file."""
    read, bound = set[str](), {*dir(builtins), "__file__"}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            (read if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name.partition(".")[0])
        else:
            bound.update(getattr(node, field, None) or "" for field in ("name", "arg", "rest"))
    return set() if "*" in bound else read - bound


def with_imports(path: str, content: bytes, files: Files) -> bytes:
    if not (tree := parse(content)):
        return content
    dotted = {ast.unparse(node.value) for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    found = (_import_of(name, name in dotted, path, files) for name in undefined_names(tree))
    if not (lines := sorted(filter(None, found), key=lambda line: (line.startswith("from"), line))):
        return content
    head = [last_line(node) for node in tree.body[:1] if ast.get_docstring(tree) is not None]
    for node in tree.body[len(head) :]:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            break
        head.append(last_line(node))
    if len(head) > (ast.get_docstring(tree) is not None):
        return splice(content, head[-1] + 1, head[-1], lines)
    if head:
        return splice(content, head[0] + 1, head[0], ["", *lines])
    after = len(re.findall(rb"(?m)^#", re.split(rb"(?m)^(?!#)", content, maxsplit=1)[0]))  # Such as "#!".
    return splice(content, after + 1, after, [*lines, "", ""])


def _import_of(name: str, dotted: bool, user: str, files: Files) -> str:
    defining = re.compile(rf"(?m)^(?:(?:def|class) {name}\b|{name} ?[:=])".encode())
    sources = [path for path in files if path.endswith(".py") and path != user and not is_test_file(path)]
    if len(homes := [path for path in sources if defining.search(files[path])]) == 1:
        return f"from {module_of(homes[0])} import {name}"
    if dotted and (name in sys.stdlib_module_names or name in map(module_of, sources)):
        return f"import {name}"
    return _KNOWN.get(name, "")
