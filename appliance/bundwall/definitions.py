"""Splits source code where a function, class or type is defined, in any of the usual languages."""

import re
from collections.abc import Iterator, Sequence

_BY_KEYWORD = (
    r"(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|final|abstract|async"
    r"|unsafe|typedef|create(?: or replace)?)\s+)*"
    r"(?:def|class|function|function_block|fn|func(?:\s*\([^)]*\))?|sub|struct|enum|interface|trait|impl"
    r"|module|procedure|subroutine|program|table|view)\s+(?P<named>[\w.]+)"
)
_ARROW = r"(?:export\s+)?(?:const|let|var)\s+(?P<bound>\w+)\s*=\s*(?:async\s*)?(?:function\b|\([^)]*\)\s*=>)"
_BY_TYPE = (
    r"(?!(?:if|else|elif|for|while|switch|return|new|await|with|assert|raise|throw|yield|from|not)\b)"
    r"(?:[\w:<>\[\],]+[ *&]+){1,5}(?P<typed>[\w:]+)\([^;=]*\)[\w, ]*\{?$"
)
_DEFINITION = re.compile(f"{_BY_KEYWORD}|{_ARROW}|{_BY_TYPE}", re.IGNORECASE)
_LEADS_IN = ("@", "#", "//", "/*", "*", "--")
_LONGEST_LINE = 300


def definitions(lines: Sequence[str]) -> Iterator[tuple[list[str], list[str]]]:
    """The names that enclose each stretch, outermost first, and its lines with the comment above them."""
    enclosing: list[tuple[int, str]] = []
    body: list[str] = []
    for line in lines:
        code, indent = line.strip(), len(line) - len(line.lstrip())
        found = _DEFINITION.match(code[:_LONGEST_LINE])
        leaves = (
            enclosing
            and code[:1].isalpha()
            and indent <= enclosing[-1][0]
            and not code.lower().startswith("end")
        )
        if found or leaves:
            start = len(body)
            while start and body[start - 1].lstrip().startswith(_LEADS_IN):
                start -= 1
            yield [name for _, name in enclosing], body[:start]
            enclosing, body = [each for each in enclosing if each[0] < indent], body[start:]
        if found:
            enclosing.append((indent, found["named"] or found["bound"] or found["typed"]))
        body.append(line)
    yield [name for _, name in enclosing], body
