"""Every command that a page or a message names exists, with the options that it is given."""

import ast
import importlib
import re
from functools import cache

import pytest
import typer

from bundwall.cli import main, terminal
from tests.manual.pages import PAGES, ROOT, blocks, inline

TARGETS = {name: target for commands in main.COMMANDS.values() for name, (target, _) in commands.items()}
SHIPPED = ("appliance", "services", "systemd", "images", "proto")
# What follows the program's name. `bundwall checkpoint v1` and its like are the prefixes of signed texts.
CALL = re.compile(r"(?:^|(?<=[`(>])|(?<=[:&|] )|(?<=sudo ))bundwall (?![a-z ]+ v1\b)([^`<;&\n]+)", re.M)


@cache
def load(name):
    module, _, attribute = TARGETS[name].partition(":")
    app = getattr(importlib.import_module(f"bundwall.cli.{module}"), attribute)
    if not isinstance(app, typer.Typer):
        function, app = app, terminal.group()
        app.command()(function)
    return typer.main.get_command(app)


TOP = typer.main.get_command(main.app)


def mistake(words, command=TOP):
    """Capitals stand for anything, brackets mark what is optional, and `a|b` is either."""
    members = getattr(command, "commands", {})
    options = {name: option for option in command.params for name in [*option.opts, *option.secondary_opts]}
    words = iter(words)
    for word in words:
        if word.startswith("--") and word != "--help":
            if word not in options:
                return f"no option {word}"
            if members and not options[word].is_flag:
                next(words, None)
        elif members and word[0].islower():
            rest = list(words)
            for name in word.split("|"):
                if name not in members:
                    return f"no command {name}"
                if found := mistake(rest, load(name) if command is TOP else members[name]):
                    return found
    return None


def mistake_in(call):
    unquoted = re.sub(r"""(["']).*?\1""", "TEXT", call)
    return mistake(re.findall(r"[\w|/-]+(?:\.\w+)*", re.split(r" [#|>] ", unquoted)[0]))


def calls_on(page):
    spans = [token.content for token in inline(page) if token.type == "code_inline"]
    short = [span for span in spans if " " in span and span.split()[0] in TARGETS and " = " not in span]
    texts = spans + [block.content.replace("\\\n", " ").replace("$ ", "") for block in blocks(page)]
    return short + [call for text in texts for call in CALL.findall(text)]


def strings(node):
    """Python's, but for docstrings, with a placeholder for each value that is filled in."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "VALUE" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from strings(child)


def calls_in(path):
    text = path.read_text()
    if "bundwall " not in text.replace("from bundwall ", ""):
        return []
    texts = strings(ast.parse(text)) if path.suffix == ".py" else [re.sub(r"{{.*?}}", "VALUE", text)]
    return [call for each in texts for call in CALL.findall(each)]


@pytest.mark.parametrize(
    ("call", "found"),
    [
        ("--as engineer docs add PATH... [--collection NAME]", None),
        ("docs remove NAME", "no command remove"),
        ("users grant|deny NAME", "no command deny"),
        ("--as ann inspect 'a --b' --output draft", "no option --output"),
        ("status --as ann", "no option --as"),
    ],
)
def test_a_mistake_is_found(call, found):
    assert mistake_in(call) == found


def assert_sound(calls):
    assert len(calls) > 100
    assert not [f"{place}: {call}: {found}" for place, call in calls if (found := mistake_in(call))]


def test_the_manual_names_real_commands():
    assert_sound([(page, call) for page in PAGES for call in calls_on(page)])


def test_remedies_and_hints_name_real_commands():
    files = [path for folder in SHIPPED for path in (ROOT / folder).rglob("*")]
    texts = [path for path in files if path.suffix in (".py", ".html", ".js", ".yml", ".sh", ".proto")]
    assert_sound([(path.relative_to(ROOT), call) for path in texts for call in calls_in(path)])
