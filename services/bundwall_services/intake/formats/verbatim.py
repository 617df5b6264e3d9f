"""Source code and JSON, kept line for line."""

import json
import re
from pathlib import PurePath

from bundwall.v1.intake_pb2 import Page

SAMPLE_CHARACTERS = 20_000
# Content cannot tell every language from notes, so here alone a file's name may speak too.
SUFFIXES = re.compile(
    r"\.(py[iw]?|[ch](pp|xx)?|cc|cs|java|kt|go|rs|[jt]sx?|rb|php|pl|lua|r|m|jl|swift|scala|f(90|or)?|sql|(ba)?sh"
    r"|ps1|bat|vb[as]?|bas|st|scl|awl|proto|css|xml|ya?ml|toml|ini|jsonl?|ndjson)"
)
CODE_LINE = re.compile(
    r"\s*(?:(?:async )?def \w+\(|class \w+.*[:{]$|import [\w.\"({]+(?:$|[,;]| as | from )|from [\w.]+ import "
    r"|#include|#define|return\b|func |fn |package [\w.]+;?$|(?:if|elif|for|while|with) .*[:{]$|else:|end_\w+"
    r"|[\w.\[\]]+ [-+:]?= \S|[\w.]+\(.*\);?$|.*[{}]$|.*\);$|</?[\w:]+[^>]*>)"
)


def is_json(text: str) -> bool:
    try:
        return text.lstrip().startswith(("{", "[")) and json.loads(text) is not None
    except (ValueError, RecursionError):
        return False


def is_code(name: str, text: str) -> bool:
    if text.startswith(("#!", "<?xml")) or SUFFIXES.fullmatch(PurePath(name).suffix.lower()):
        return True
    sample = text[:SAMPLE_CHARACTERS]
    lines = [line.rstrip() for line in sample.splitlines() if line.strip()]
    coded = [line for line in lines if CODE_LINE.match(line)]
    # A list of "limit = 5 mm" is no program.
    structured = sum(not re.match(r"\s*\S+ = ", line) for line in coded) > 1
    return structured and len(coded) > 0.45 * len(lines) and "```" not in sample


def read_lines(text: str, page: Page) -> None:
    for line in re.split(r"\r\n?|\n", text.rstrip()):
        page.blocks.add().line.cells.add(text=line)
