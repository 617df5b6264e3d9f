"""Text as editors and shells save it: UTF-8, or the UTF-16 that Windows PowerShell's `>` writes."""

from json import detect_encoding as encoding_of

__all__ = ["as_text", "encoding_of"]


def as_text(content: bytes, errors: str = "strict") -> str:
    return content.decode(encoding_of(content), errors)
