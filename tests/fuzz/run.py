"""`python -m tests.fuzz.run TARGET [libFuzzer's options]`. A finding is saved in the current folder."""

import random
import re
import sys
import tempfile
from pathlib import Path

import atheris

# Coverage cannot see into a regular expression, so chance alone would never spell these.
AWKWARD = [
    *("", " ", "\n", "\t", '"', "0", "00", "-1", "0.0", "0/0", "1/0", "1e308", "1e999", "9" * 30, "9" * 5000),
    *(
        "nan",
        "inf",
        "NaN",
        "Infinity",
        "null",
        "true",
        "[]",
        "{}",
        "[" * 2000,
        "(" * 300,
        "\\ud800",
        "\\u0000",
    ),
    *("²", "٣", "７", "½", "İ", "ı", "ſ", "K", "ß", "\u00a0", "\u2028", "0001", "9999", "31", "29 Feb 2023"),
]
_TOKEN = re.compile(rb"[0-9.]+|[A-Za-z]+|[\xc0-\xff][\x80-\xbf]*|.", re.S)
_LOOKALIKES = {b"i": "İ", b"I": "ı", b"s": "ſ", b"k": "K", b"3": "٣", b"2": "²"}


def mutate(content, most, seed):
    """By words and lines as well as by bytes, so that most inputs get past the first check."""
    chance = random.Random(seed)
    way = chance.randrange(8)
    parts = content.splitlines(keepends=True) if way == 1 else _TOKEN.findall(content)
    if way == 0 or not parts:
        return atheris.Mutate(content, most)
    figures = [place for place, part in enumerate(parts) if part[:1].isdigit()]
    place = chance.choice(figures) if figures and way > 5 else chance.randrange(len(parts))
    if way in (1, 2, 6):
        parts[place] = chance.choice([b"", parts[place] * 2, *chance.choices(parts, k=3)])
    elif way == 3:
        old, new = chance.choice(list(_LOOKALIKES.items()))
        parts[place] = parts[place].replace(old, new.encode())
    else:
        parts[place] = chance.choice(AWKWARD).encode()
    return b"".join(parts)[:most]


def main():
    name, *options = sys.argv[1:]
    with atheris.instrument_imports(include=["bundwall", "bundwall_services"]):
        from tests.fuzz.targets import TARGETS

        target = TARGETS[name]
        seeds = list(target.seeds())
        for seed in seeds:  # Readers are imported at first use.
            target(seed)
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed)
        longest = 2 * max(map(len, seeds))
        usual = [f"-runs={target.runs}", f"-max_len={longest}", "-len_control=0", "-timeout=60"]
        atheris.Setup([name, corpus, *usual, *options], target.__call__, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
