"""Cuts a text to fit its place, and shows that it was cut."""


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1].rstrip() + "…"
