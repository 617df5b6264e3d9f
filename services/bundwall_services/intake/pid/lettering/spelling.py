"""Settles the characters that look alike, O and 0 or I and 1, by what stands beside them."""

import re

from bundwall_services.intake.scan.models import Character

AS_DIGIT = str.maketrans("OoQIl|", "000111")
AS_LETTER = str.maketrans("01l|58", "OIIISB")
PLAIN = str.maketrans("–—", "--")
LOOKALIKES = ("0Oo", "1Il|", "-–—", "Cc", "Ss", "Vv", "Ww", "Xx", "Zz", "Pp", "Uu", "Kk")
# After a digit, or opening a number; but the I of 4IN and the O of FO101 are letters.
DIGITS = re.compile(
    r"(?<=\d\d)Q(?=\d\d)|(?<=\d)[OoIl|]+(?=\d|\b)|(?<=\d\d)[Oo](?=[A-Z]\b)|(?<=[-.])[OoIl|]+(?=\d\d)"
)
# Within a run of capitals that has no other digit.
LETTERS = re.compile(r"\b[A-Z]+[01l][A-Z]{2,}\b|\b[A-Z]{2,}[0l][A-Z]\b|\bI0N\b")


def spelt(characters: list[Character]) -> tuple[str, float]:
    """A word and its certainty, which a choice between lookalikes does not lower."""
    text = "".join(character.text for character in characters).translate(PLAIN)
    if re.search(r"\d", text):
        text = re.sub(r"-{2,}|(?<=[A-Z]{2})=(?=.*-)", "-", text)
        # In a code of capitals, these differ from their small forms only in size.
        if not re.search("[abd-hjmnqrty]", text) and len(re.findall("[A-Z]", text)) > 2:
            text = re.sub("[cipsuvwz]", lambda small: small[0].upper(), text)
    text = DIGITS.sub(lambda found: found[0].translate(AS_DIGIT), text)
    text = LETTERS.sub(lambda found: found[0].translate(AS_LETTER), text)
    return text, min(_certainty(character) for character in characters)


def _certainty(character: Character) -> float:
    alike = any(character.text in group and (character.runner_up or "?") in group for group in LOOKALIKES)
    return min(2 * character.certainty, 1) if alike else character.certainty
