"""What the model is asked. Its reply is only ever the text of one planned definition."""

import ast
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Literal

from bundwall.v1.inference_pb2 import ChatMessage, GenerateRequest
from bundwall_services.workflow.code.index import definitions_in, short_name
from bundwall_services.workflow.code.rewrite import Rewrite
from bundwall_services.workflow.code.source import Files, lines_of, parse
from bundwall_services.workflow.code.trials import Failure

# "edit" shows the old body and how it fails. A small model mostly copies that, fault and all, so the other
# two hide it: "finish" goes on from the docstring, and "describe" also gives that as the task.
Approach = Literal["edit", "finish", "describe"]
_SYSTEM = "You are an expert programmer. You write short, correct code."
_FENCE = "```"
_AFTER_A_DEFINITION = (
    "\n#",
    "\nprint(",
    "\nassert ",
    "\nif __name__",
    "\ndef test",
    "\ndef main",
    "\nclass ",
)
_MOST_FAILURES, _MOST_EXAMPLES, _MOST_NEIGHBOURS, _LONGEST_NEIGHBOUR = 2, 4, 4, 40
_USUAL_TOKENS, _WHOLE_FILE_TOKENS, _MOST_TOKENS, _CHARACTERS_A_TOKEN = 256, 768, 3500, 2


def prompt(
    rewrite: Rewrite, files: Files, request: str, failures: Sequence[Failure], approach: Approach
) -> GenerateRequest:
    target = rewrite.target
    language = "python" if target.path.endswith(".py") else PurePosixPath(target.path).suffix[1:]
    from_nothing = approach != "edit" or rewrite.is_stub
    if approach == "describe" and rewrite.docstring:
        parts = [request, f"Write the Python function `{short_name(target.name)}`. {rewrite.docstring}"]
    elif from_nothing:
        examples = [] if rewrite.docstring else _examples(rewrite, files)
        parts = [request, *["It must pass:", _fenced(language, "\n".join(examples))] * bool(examples)]
    else:
        told = [_told(failure) for failure in failures[:_MOST_FAILURES]]
        parts = [_fenced(language, rewrite.shown), *told, request]
    messages = [ChatMessage(role="system", content=_SYSTEM)]
    for rank, code in enumerate(_neighbours(rewrite, files), 1):
        content = f"This exists already:\n{_fenced(language, code)}"
        messages.append(ChatMessage(role="user", content=content, drop_rank=rank))
    room = _USUAL_TOKENS if target.name else _WHOLE_FILE_TOKENS
    return GenerateRequest(
        messages=[*messages, ChatMessage(role="user", content="\n\n".join(parts))],
        capability="code",
        quoting=not from_nothing,
        opening=f"{_FENCE}{language}" + f"\n{rewrite.opening}" * bool(rewrite.opening),
        stop=[_FENCE, *_AFTER_A_DEFINITION] if target.kind != "text" else [f"\n{_FENCE}"],
        max_tokens=min(room + len(rewrite.shown) // _CHARACTERS_A_TOKEN, _MOST_TOKENS),
    )


def _fenced(language: str, code: str) -> str:
    return f"{_FENCE}{language}\n{code.strip(chr(10))}\n{_FENCE}"


def _told(failure: Failure) -> str:
    if not failure.statement:
        return f"This code is wrong. {failure.error}"
    actual, equals, expected = failure.error.removeprefix("assert ").partition(" == ")
    what = f"It gave {actual} but should give {expected}" if equals else failure.error
    tree = parse(failure.statement)
    checks = [ast.unparse(node.test) for node in (tree.body if tree else ()) if isinstance(node, ast.Assert)]
    return f"This code is wrong. It fails `{''.join(checks) or failure.statement}`. {what}"


def _examples(rewrite: Rewrite, files: Files) -> list[str]:
    """The lines of the tests that use it."""
    paths = sorted({test.partition("::")[0] for test in rewrite.target.tests})
    call = f"{short_name(rewrite.target.name)}("
    lines = (line.strip() for path in paths for line in lines_of(files.get(path, b"")))
    return [line[:200] for line in lines if call in line and "assert" in line][:_MOST_EXAMPLES]


def _neighbours(rewrite: Rewrite, files: Files) -> list[str]:
    """What the request names beside it, what it uses in its own file, and how its class is made."""
    target, found = rewrite.target, []
    constructor = f"{target.name.rpartition('.')[0]}.__init__"
    for path in dict.fromkeys([*(path for path, _ in target.about), target.path]):
        content = files.get(path, b"")
        defined, lines = definitions_in(path, content), lines_of(content)
        uses = {name for each in defined if each.name == target.name for name in each.uses}
        for each in defined:
            near = path == target.path and (each.short_name in uses or each.name == constructor)
            wanted = (near or (path, each.name) in target.about) and each.name != target.name
            if wanted and each.last - each.first < _LONGEST_NEIGHBOUR:
                found.append("\n".join(lines[each.first - 1 : each.last]))
    return found[:_MOST_NEIGHBOURS]
