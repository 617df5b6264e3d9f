"""Seeded documents of any length in the sample plant's words, for when only size and speed matter."""

import re
from functools import cache
from random import Random

from bundwall.sample import FOLDER


@cache
def _words() -> list[str]:
    texts = (path.read_text(encoding="utf-8") for path in sorted(FOLDER.glob("*/*.md")))
    return re.findall(r"\b[a-z]{2,}\b", " ".join(texts))


def sentence(chance: Random) -> str:
    words = chance.choices(_words(), k=chance.randint(8, 22))
    words.insert(chance.randrange(len(words)), chance.choice(["", "", f"P-{chance.randint(100, 999)}"]))
    return " ".join(filter(None, words)) + "."


def manual(chance: Random, clauses: int) -> bytes:
    """Markdown, of about 500 bytes a clause."""
    parts = [f"# Notes on unit {chance.getrandbits(32)}"]
    for number in range(1, clauses + 1):
        parts.append(f"## {number} {' '.join(chance.choices(_words(), k=3)).capitalize()}")
        parts.append(" ".join(sentence(chance) for _ in range(chance.randint(2, 9))))
    return "\n\n".join(parts).encode()
