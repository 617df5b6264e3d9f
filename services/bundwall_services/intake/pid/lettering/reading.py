"""Reads the lines that were found, each in the direction in which it runs."""

from collections.abc import Sequence
from dataclasses import replace

from bundwall_services.intake.pid.lettering.strips import Strip, read_strips
from bundwall_services.intake.pid.lettering.text import Text
from bundwall_services.intake.scan.models import Models

SURE, LEGIBLE = 0.9, 0.55
SAMPLES = 5


def quarter_turn(models: Models, strips: Sequence[Strip]) -> int:
    """The counter-clockwise turn after which most lettering runs to the right, and the rest upwards."""
    amounts: dict[int, float] = {}
    for direction in (0, 90):
        long = [strip for strip in strips if strip.direction == direction and _length(strip) > 3]
        sample = sorted(long, key=lambda strip: abs(_length(strip) - 9))[:SAMPLES]
        for way in (direction, direction + 180):
            texts = read_strips(models, [replace(strip, direction=way) for strip in sample])
            amounts[way] = sum(map(_worth, texts))
        forwards, backwards = amounts[direction] ** 2, amounts[direction + 180] ** 2
        share = forwards / (forwards + backwards or 1)
        amounts[direction], amounts[direction + 180] = share * len(long), (1 - share) * len(long)
    # A page is more often upright than not.
    scores = {way: (amounts[way] + 0.7 * amounts[(way + 90) % 360]) * (1 if way else 1.3) for way in amounts}
    return -max(scores, key=lambda way: scores[way]) % 360


def read_lines(models: Models, strips: Sequence[Strip]) -> list[Text]:
    texts = read_strips(models, strips)
    # What stands taller than wide may also run downwards, or be one upright letter.
    others = [
        (index, replace(strip, direction=270 if _length(strip) > 1.8 else 0))
        for index, (strip, text) in enumerate(zip(strips, texts, strict=True))
        if strip.direction and (text is None or text.certainty < SURE or _length(strip) <= 1.8)
    ]
    for (index, strip), other in zip(others, read_strips(models, [s for _, s in others]), strict=True):
        if _worth(other) > (1.1 if strip.direction else 0.8) * _worth(texts[index]):
            texts[index] = other
    return [text for text in texts if text and _is_legible(text)]


def _length(strip: Strip) -> float:
    """In its own heights."""
    height, width = strip.level().shape
    return float(width / height)


def _worth(text: Text | None) -> float:
    """Its sure characters. Those that read as well upside down count for little."""
    return sum(
        word.certainty * (0.3 if character in "01689NHXSZOI" else 1)
        for word in (text.words if text else ())
        for character in word.text
        if character.isascii() and character.isalnum()
    )


def _is_legible(text: Text) -> bool:
    """Bits of symbols come back as a character or two, seldom sure ones."""
    letters = sum(character.isalnum() for character in text.text)
    plain = sum(character.isalnum() and character.isascii() for character in text.text)
    if letters > 3:
        return True
    return plain > 0 and text.certainty > (SURE if plain == 1 else LEGIBLE)
