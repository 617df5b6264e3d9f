"""Text as the word index sees it. After any change here or in tags.py, raise VERSION."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

VERSION = 3  # An index of another version is made afresh.
CHINESE = re.compile(r"[\u3400-\u9fff]+")
_PLAIN = str.maketrans(dict.fromkeys("‐‑‒–−", "-") | dict.fromkeys("\u200b\u200c\u200d\u2060\ufeff\xad", ""))
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_HUMPED = re.compile(r"\b[A-Za-z][a-z]++(?:[A-Z][a-z]++)+")

ANALYZER = (
    TextAnalyzerBuilder(Tokenizer.regex(r"\d+(?:\.\d+)+|[\p{L}\p{M}\p{N}]+"))
    .filter(Filter.remove_long(64))
    .filter(Filter.lowercase())
    .filter(Filter.ascii_fold())
    .filter(Filter.stopword("english"))
    .filter(Filter.stemmer("english"))
    .build()
)


def plain(text: str) -> str:
    """One spelling for full-width letters, ligatures, dashes, and Traditional and Simplified Chinese."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text.replace("″", '"')).translate(_PLAIN)
    return CHINESE.sub(lambda run: _simplifier()(run[0]), text)


def spaced(text: str) -> str:
    """Plain text with its words apart: Chinese as characters and their pairs, camelCase as its parts too."""
    parts = [_HUMP.sub(" ", name) for name in _HUMPED.findall(text)]
    return " ".join([text if text.isascii() else CHINESE.sub(_characters_and_pairs, text), *parts])


def words(text: str) -> list[str]:
    """The stems of a text, less the commonest words."""
    return ANALYZER.analyze(spaced(plain(text)))


def _characters_and_pairs(run: re.Match[str]) -> str:
    text = run[0]
    return f" {' '.join(text)} {' '.join(text[at : at + 2] for at in range(len(text) - 1))} "


@cache
def _simplifier() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert
