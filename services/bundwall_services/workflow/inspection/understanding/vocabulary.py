"""What a heading or a label means, from the word lists in vocabulary.toml."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache
from importlib import resources

Meanings = frozenset[str]

WALL_WORDS = frozenset(
    {"nominal", "original", "baseline", "previous", "last", "current", "measured", "required", "limit"}
    | {"minimum", "thickness", "lowest", "alert"}
)

_LONGEST_PHRASE = 4
_LONGEST_RUN_OF_LETTERS = 48
_ENDINGS = ("s", "es", "ed", "d", "ing", "ment", "ments", "ly")
_LOOKALIKES = str.maketrans("1l05", "iios")
_JOINING_WORDS = frozenset({"of", "in", "at", "as", "mm", "the", "to", "per", "and", "for", "t"})


def words(text: str) -> list[str]:
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text.replace("%", " percent ").replace("Δ", " delta "))
    text = re.sub(r"°\s?([CF])\b", r" deg \1", text).replace("°", " deg ").replace("#", " no ")
    text = re.sub("[Øø⌀]", " dia ", text)
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.findall(r"[a-z0-9]+", plain)


@lru_cache(maxsize=8192)
def meanings(text: str) -> Meanings:
    return frozenset().union(*_phrases(text))


def share_known(text: str, wanted: Meanings) -> float:
    """How much of the text is made of phrases that have one of the wanted meanings."""
    phrases = _phrases(text)
    return sum(bool(found & wanted) for found in phrases) / len(phrases) if phrases else 0.0


def _phrases(text: str) -> list[Meanings]:
    tokens = [part for word in words(text) for part in _repaired(word)]
    found: list[Meanings] = []
    start = 0
    while start < len(tokens):
        for end in range(min(len(tokens), start + _LONGEST_PHRASE), start, -1):
            meaning = _lookup("".join(tokens[start:end]), inflected=len(tokens[end - 1]) > 3)
            if meaning:
                break
        if meaning or tokens[start] not in _JOINING_WORDS:
            found.append(meaning)
        start = end
    return found


@cache
def _entries() -> dict[str, Meanings]:
    lists = tomllib.loads(resources.files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))
    entries: defaultdict[str, set[str]] = defaultdict(set)
    for meaning, phrases in lists.items():
        for phrase in phrases.split(","):
            entries["".join(phrase.split())].add(meaning)
    return {phrase: frozenset(found) for phrase, found in entries.items()}


def _lookup(phrase: str, inflected: bool = True) -> Meanings:
    entries = _entries()
    if phrase in entries or not inflected:
        return entries.get(phrase, frozenset())
    for ending in _ENDINGS:
        stem = phrase.removesuffix(ending)
        if stem != phrase and len(stem) >= (3 if ending == "s" else 4):
            undoubled = stem[:-1] if stem[-1] == stem[-2] else stem
            if found := entries.get(stem) or entries.get(stem + "e") or entries.get(undoubled):
                return found
    return frozenset()


def _garbled_forms(word: str) -> list[str]:
    forms = [word.replace("rn", "m").translate(_LOOKALIKES)] if len(word) >= 4 else []
    if len(word) >= 7:
        forms += [f"{word[:i]}?{word[i + 1 :]}" for i in range(len(word) - 1)]
    return forms


@cache
def _by_garbled_form() -> dict[str, str]:
    return {form: phrase for phrase in _entries() for form in _garbled_forms(phrase)}


@lru_cache(maxsize=8192)
def _repaired(word: str) -> tuple[str, ...]:
    """Undoes what OCR and column names do to words: a wrong letter, or no space between them."""
    if _lookup(word) or word.isdigit() or len(word) > _LONGEST_RUN_OF_LETTERS:
        return (word,)
    for form in _garbled_forms(word):
        if form in _by_garbled_form():
            return (_by_garbled_form()[form],)
    parts = re.findall(r"[a-z]+|\d+", word)
    if len(parts) > 1:
        return tuple(piece for part in parts for piece in _repaired(part))
    return _split(word) or (word,)


def _split(word: str) -> tuple[str, ...]:
    best: dict[int, tuple[str, ...]] = {0: ()}
    for end in range(1, len(word) + 1):
        options = [
            (*before, piece)
            for start, before in best.items()
            if (piece := word[start:end]) in _JOINING_WORDS | {"no", "id", "on", "ut", "wt"}
            or (len(piece) >= 3 and _lookup(piece))
        ]
        if options:
            best[end] = min(options, key=len)
    pieces = best.get(len(word), ())
    # Ordinary words fall into short pieces by chance.
    return pieces if pieces and len(word) / len(pieces) >= 3 and pieces[-1] != "t" else ()
