"""The words of a report, drawn from its split's file under wordings/."""

import tomllib
from functools import cache
from pathlib import Path
from random import Random
from typing import Literal

Split = Literal["tune", "held_out"]


@cache
def wordings(split: Split) -> dict[str, list[str]]:
    """Each role's alternatives. In the file they are separated by bars or line ends."""
    roles = tomllib.loads((Path(__file__).parent / "wordings" / f"{split}.toml").read_text("utf-8"))
    return {
        role: [text.strip() for text in texts.replace("\n", "|").split("|") if text.strip()]
        for role, texts in roles.items()
    }


class Wording:
    """One report's vocabulary: a role keeps the same words throughout, as on a real form."""

    def __init__(self, split: Split, rng: Random) -> None:
        self._chosen = {role: rng.choice(texts) for role, texts in wordings(split).items()}

    def __call__(self, role: str, **values: object) -> str:
        return self._chosen[role].format(**values)
