"""Versions of a function with one slip of the pen undone: a sign, a comparison, an order, a count off by one.

A small model copies such faults again and again, while the tests can tell each version in a moment.
"""

import ast
from collections.abc import Iterator

from bundwall_services.workflow.code.source import Files, lines_of, parse, splice
from bundwall_services.workflow.code.state import Target

_COMPARISONS = {"<": "<= >", "<=": "< >=", ">": ">= <", ">=": "> <=", "==": "!=", "!=": "=="}
_SIGNS = {"+": "-", "-": "+", "*": "/ +", "/": "* //", "//": "/", "+=": "-=", "-=": "+="}
_OPPOSITES = {"and": "or", "min": "max", "any": "all", "True": "False"}
_INSTEAD = _COMPARISONS | _SIGNS | _OPPOSITES | {other: word for word, other in _OPPOSITES.items()}
_Edit = tuple[int, int, int, str]  # How unlikely it is, the columns that it replaces, and with what.


def with_one_slip_undone(targets: list[Target], files: Files) -> Iterator[dict[str, bytes]]:
    """The repository each time, likeliest first."""
    found = [(edit, row, each.path) for each in targets for row, edit in _edits_in(each, files[each.path])]
    for (_, start, end, text), row, path in sorted(found, key=lambda each: each[0][0]):
        line = lines_of(files[path])[row - 1].encode()
        yield {
            **files,
            path: splice(files[path], row, row, [line[:start].decode() + text + line[end:].decode()]),
        }


def _edits_in(target: Target, content: bytes) -> Iterator[tuple[int, _Edit]]:
    tree, lines = parse(content), lines_of(content)
    nodes = list(ast.walk(tree)) if tree and target.kind == "function" else []
    # Before Python 3.12, positions inside an f-string are not to be trusted.
    quoted = {inner for node in nodes if isinstance(node, ast.JoinedStr) for inner in ast.walk(node)}
    for node in (node for node in nodes if node not in quoted):
        if isinstance(node, ast.expr | ast.AugAssign) and target.first <= node.lineno <= target.last:
            edits = _edits(node, lines[node.lineno - 1].encode()) if node.lineno == node.end_lineno else ()
            yield from ((node.lineno, edit) for edit in edits)


def _edits(node: ast.expr | ast.AugAssign, line: bytes) -> Iterator[_Edit]:
    start, end = node.col_offset, node.end_col_offset or 0
    if isinstance(node, ast.Constant) and type(node.value) is int:
        yield from ((2, start, end, str(node.value + step)) for step in (1, -1) if node.value + step >= 0)
    elif isinstance(node, ast.Name | ast.Constant):
        yield from ((0, start, end, word) for word in _INSTEAD.get(line[start:end].decode(), "").split())
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield 1, start, end, line[start:end].decode().removeprefix("not").lstrip()
    elif isinstance(node, ast.BinOp | ast.BoolOp | ast.Compare | ast.AugAssign):
        left, right, *_ = (each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr))
        after_left = left.end_col_offset or 0
        gap = line[after_left : right.col_offset].decode()
        for rank, other in enumerate(_INSTEAD.get(sign := gap.strip(" ()"), "").split()):
            yield rank, after_left, right.col_offset, gap.replace(sign, other)
        if gap.strip() in ("-", "/") and not isinstance(left, ast.BinOp) and not isinstance(right, ast.BinOp):
            yield 0, start, end, line[right.col_offset : end].decode() + gap + line[start:after_left].decode()
