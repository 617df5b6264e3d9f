"""Words and their stems, so that a question, the glossary and a clause meet whatever their endings."""

import re
from collections.abc import Iterator, Sequence, Set
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import tantivy

# Each Chinese character counts as a word.
_WORD = re.compile(r"[\u3400-\u9fff]|\d+(?:[.,]\d+)+|[^\W_\u3400-\u9fff]+(?:['’][a-z]+)?")
_PLURAL_INITIALS = re.compile(
    r"(?<=[A-Z]{2})s$|(?<=^[b-df-hj-np-tv-xz]{3})s$"
)  # The stemmer leaves "CMLs" whole.
_IRREGULAR = dict(
    re.findall(
        r"(\w+)>(\w+)",
        """began>begin begun>begin brought>bring came>come forbidden>forbid gave>give given>give goes>go
        gone>go got>get grew>grow grown>grow held>hold kept>keep made>make ran>run said>say sent>send
        shown>show taken>take thrown>throw told>tell took>take went>go withdrawn>withdraw""",
    )
)


class Word(NamedTuple):
    start: int
    end: int
    stem: str


def words(text: str) -> list[Word]:
    return [Word(*found.span(), stem(found[0])) for found in _WORD.finditer(text)]


@lru_cache(maxsize=20_000)
def stems(phrase: str) -> tuple[str, ...]:
    return tuple(word.stem for word in words(phrase))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    word = _PLURAL_INITIALS.sub("", word).lower().replace("’", "'")
    return str(_stemmer().analyze(_IRREGULAR.get(word, word))[0])


def has_most(text: str, wanted: Set[str]) -> bool:
    """Of those stems. A search always gives its nearest passages, however far, so each hit needs this."""
    return 2 * len(wanted & set(stems(text))) > len(wanted)


def places(wanted: Sequence[str], among: Sequence[str]) -> Iterator[int]:
    """Where a run of stems starts in another."""
    for start, first in enumerate(among):
        if first == wanted[0] and tuple(among[start : start + len(wanted)]) == tuple(wanted):
            yield start


@cache
def _stemmer() -> "tantivy.TextAnalyzer":
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    return TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer("english")).build()
