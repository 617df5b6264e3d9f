"""The manual's pages, as Markdown's parser sees them."""

from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


@cache
def tokens(path):
    return MarkdownIt().enable("table").parse(path.read_text())


def inline(page):
    return [child for token in tokens(PAGES[page]) for child in token.children or []]


def blocks(page):
    return [token for token in tokens(PAGES[page]) if token.type == "fence"]


def examples(page):
    return [block for block in blocks(page) if block.info in ("sh", "console", "python")]


def commands(block):
    """Each command of an `sh` or `console` block, with the lines that it is shown to print."""
    found = []
    for line in filter(None, block.content.replace("\\\n", " ").splitlines()):
        if block.info == "sh" or line.startswith("$ "):
            found.append((line.removeprefix("$ "), []))
        else:
            found[-1][1].append(line)
    return found
