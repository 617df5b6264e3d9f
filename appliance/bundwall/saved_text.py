"""Text as editors and shells save it: UTF-8, or the UTF-16 that Windows PowerShell's `>` writes."""

from json import detect_encoding as encoding_of

__all__ = ["as_text", "encoding_of", "sendable"]


def as_text(content: bytes, errors: str = "strict") -> str:
    return content.decode(encoding_of(content), errors)


def sendable(name: object) -> str:
    """A file's name need not be valid UTF-8, and a message's text must be."""
    return str(name).encode(errors="replace").decode()
