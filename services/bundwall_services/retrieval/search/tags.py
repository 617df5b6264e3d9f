"""Tags such as PT-1087 or 6"-P-1203-A1A: when two spellings are one tag, and when two tags are neighbours."""

import re
from collections.abc import Iterator
from itertools import takewhile

_JOINT = r"""(?:["”″']?[-_]|["”″](?=[A-Za-z])|\.|/(?=\d))"""
_PLAIN_WORD = r"(?i:rev)|[A-Z]?[a-z]{3,}+(?![-_.]?\d)"  # It ends a tag, as in "PT-1087-related".
_JOINED = (
    rf"(?:[A-Za-z]++[-_./]){{0,4}}[A-Za-z]*+\d[A-Za-z\d]*+(?:{_JOINT}(?!{_PLAIN_WORD})[A-Za-z\d]++){{0,8}}"
)
_TAG = re.compile(rf"(?<![A-Za-z\d])(?P<tag>{_JOINED})(?P<twins>(?<=\d[A-Z])(?:/[A-Z]\b)+)?")
_SPACED = re.compile(r"(?<![\w-])(?:[A-Z]{1,5} ){1,2}(?:- )?\d{2,6}(?:[A-Z]{1,2}| [A-Z](?! [a-z]))?(?![\w-])")
_INNER_START = re.compile(r"(?<=[-_./])[A-Za-z]")
_PARTS = re.compile(r"[a-z]+|\d+")
_EQUIPMENT = re.compile(r"[A-Z][-_./ ]*\d{3}|(?<![a-z])[A-Z][-_]\d|[a-z][-_]\d\d")
_MOST_WORDS = 5
_LONGEST_PART = 10


def tag_key(spelling: str) -> str:
    """The same for "PT-1087", "pt 1087" and "PT1087". Only a break between figures matters: 1-23, 12-3."""
    return re.sub(r"(?<!\d)-|-(?!\d)", "", "-".join(_PARTS.findall(spelling.lower())))


def tags_in(text: str) -> list[str]:
    """The keys by which a text is found. 10-P-101A is also found as P-101A, and P-101A/B as both pumps."""
    return [key for key in map(tag_key, _spellings(text)) if is_mixed(key)]


def equipment_in(text: str) -> list[str]:
    """Only those written as equipment's tags are: not H2S, or M16."""
    return [tag_key(spelling) for spelling in _spellings(text) if _EQUIPMENT.search(spelling)]


def _spellings(text: str) -> list[str]:
    spellings = _SPACED.findall(text)
    for found in _TAG.finditer(text):
        tag = found["tag"]
        if not tag.isdigit():
            inner = [tag[start.start() :] for start in _INNER_START.finditer(tag)]
            twins = [tag[:-1] + letter for letter in (found["twins"] or "")[1::2]]
            spellings += [tag, *inner, *twins]
    return spellings


def possible_tags(query: str) -> Iterator[tuple[str, bool]]:
    """The key of each run of a query's words that may be a tag, and whether it is surely meant as one."""
    words = [word for word in (w.strip("?!,;:.()[]'“”") for w in re.split(r"[^!-~”″]+", query)) if word]
    alone = len(words) <= 2  # Then it is a tag in small letters too.
    spaced = set(_SPACED.findall(query))
    for run in _runs(words):
        if is_mixed(key := tag_key(run)):
            is_written_so = run in spaced or (alone and len(words[0]) <= 4)
            yield key, is_written_so and bool(_EQUIPMENT.search(run.upper()))
    for found in _TAG.finditer(query):
        if is_mixed(key := tag_key(found["tag"])):
            yield key, bool(_EQUIPMENT.search(found["tag"].upper() if alone else found["tag"]))


def _runs(words: list[str]) -> Iterator[str]:
    """Of several short words, one of which has a figure."""
    figures = [at for at, word in enumerate(words) if not word.isalpha() and re.search(r"\d", word)]
    for start in sorted({at - back for at in figures for back in range(min(at + 1, _MOST_WORDS))}):
        run = list(takewhile(lambda word: len(word) <= _LONGEST_PART, words[start : start + _MOST_WORDS]))
        yield from (" ".join(run[:length]) for length in range(2, len(run) + 1))


def are_neighbours(key: str, other: str) -> bool:
    """Different tags of one series, such as PT-1087 and PT-1088, or P-101 and P-101A."""
    return key != other and _series(key) == _series(other)


def extends(key: str, shorter: str) -> bool:
    """Whether it is the shorter tag with more parts, as P-101A is to P-101 and P-1011 is not."""
    return f" {' '.join(_PARTS.findall(shorter))} " in f" {' '.join(_PARTS.findall(key))} "


def _series(key: str) -> str:
    return re.split(r"[\d-]", key.lstrip("0123456789-"))[0]


def is_mixed(key: str) -> bool:
    """Whether it has both letters and figures, as a tag does."""
    return key.islower() and not key.isalpha()
