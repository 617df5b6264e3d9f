"""Finds passwords, keys and tokens in a request or a patch, with detect-secrets' own detectors.

They are called directly, so none can ask a provider whether a key is live. The entropy detectors are left
out: they take hashes and drawing numbers for keys.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from bundwall.errors import InvalidInput

if TYPE_CHECKING:
    from detect_secrets.plugins.base import BasePlugin

_LEFT_OUT = {"Base64 High Entropy String", "Hex High Entropy String", "Public IP (ipv4)"}
_GUESSED = {"Secret Keyword", "Basic Auth Credentials"}  # Known by where they stand, and not by their form.
# Some detectors' patterns take quadratic time, so a long line is read in overlapping pieces.
_PIECE, _OVERLAP = 1000, 400
# As people type them, which the keyword detector reads only as an assignment in quotes.
# A value with brackets, dots or underscores is taken for code.
_UNQUOTED = re.compile(
    r"(?i)(password|passwd|secret|api[ _-]?key|token)(?:[ _-]\w{1,20})?(?: is |\s{0,9}[:=]\s{0,9})"
    r"(?=\S{0,99}\d)(?=\S{0,99}[a-z])([^\s'\"`()\[\]{}<>,;._]{8,})(?=[,;.]?(?:\s|$))"
)
_TOKEN = re.compile(r"(?i)token(?=['\"]?\s{0,9}[:=]\s{0,9}['\"][\w+/=.-]{20})")
_PLACEHOLDER = re.compile(r"(?i)^[a-z_ -]*$|\s|^[$%{<]|^(.)\1*$|example|dummy|fake|test|xxx|your")


class Secret(NamedTuple):
    line: int
    kind: str


def find_secrets(text: str) -> list[Secret]:
    """Where they are, and never what they are."""
    lines = enumerate(text.split("\n"), 1)
    return sorted(
        {Secret(number, kind) for number, line in lines if line.strip() for kind in _kinds_in(line)}
    )


def refuse_secrets(text: str, what: str) -> None:
    """`what` begins a sentence, as "The request" does. Of a patch, give only what it adds."""
    if found := find_secrets(text):
        raise InvalidInput(
            "SECRET_FOUND",
            f"{what} seems to hold a secret on line {found[0].line} ({found[0].kind}).",
            "Take it out, and have the code read it from the environment. If it is real, change it.",
        )


def _kinds_in(line: str) -> Iterator[str]:
    for start in range(0, max(len(line) - _OVERLAP, 1), _PIECE - _OVERLAP):
        piece = line[start : start + _PIECE]
        for spelling in {piece, _TOKEN.sub("secret", _UNQUOTED.sub(r'secret = "\2"', piece))}:
            for detector in _detectors():
                for value in detector.analyze_string(spelling):
                    if detector.secret_type not in _GUESSED or not _PLACEHOLDER.search(value):
                        yield detector.secret_type


@cache
def _detectors() -> list["BasePlugin"]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    kinds: Mapping[str, Callable[[], BasePlugin]] = get_mapping_from_secret_type_to_class()
    return [detector() for kind, detector in kinds.items() if kind not in _LEFT_OUT]
