"""When two spellings name the same document or the same revision, and which revision is the later."""

import re


def number_key(number: str) -> str:
    """The same for "TBR-INS-101" and "tbr ins 101"."""
    return "-".join(re.findall(r"[^\W\d_]+|\d+", number.upper()))


def revision_key(revision: str) -> tuple[tuple[int, str], ...]:
    """Sorts 9 before 10, 2.9 before 2.10 and letters before figures. 4, 04 and 4.0 are equal."""
    parts = [
        (int(part), "") if part.isdecimal() else (-1, part.rjust(3))
        for part in re.findall(r"[A-Z]+|\d{1,9}", revision.upper())
    ]
    return tuple(parts[:-1] if len(parts) > 1 and parts[-1] == (0, "") else parts)
