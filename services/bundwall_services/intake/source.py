"""The file being read, the limits on it, and the errors that refuse it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bundwall.errors import BundwallError, InvalidInput, OverLimit
from bundwall.settings import MEGABYTE, Settings

# An A3 sheet at 400 dpi has 31 million.
MAX_PIXELS = 50_000_000
MAX_UNPACKED_BYTES = 500 * MEGABYTE
MAX_CELLS = 1_000_000


class NeedsOcr(BundwallError):
    """Passes a file from a worker without the OCR models to the one that has them."""


@dataclass(frozen=True)
class Source:
    name: str
    content: bytes
    settings: Settings
    with_ocr: bool = True

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """Parsers meet broken structure with whatever exception lies nearest."""
        try:
            yield
        except (BundwallError, MemoryError):
            raise
        except Exception as error:
            raise self.damaged() from error

    def require_ocr(self) -> None:
        if not self.with_ocr:
            raise NeedsOcr("NEEDS_OCR", f"{self.name} must be read from its pixels.")

    def check_pages(self, count: int) -> None:
        if count > self.settings.max_pages:
            raise OverLimit(
                "TOO_MANY_PAGES",
                f"{self.name} has more than the limit of {self.settings.max_pages:,} pages.",
                "Split the file, or raise max_pages in settings.toml.",
            )

    def check_pixels(self, width: int, height: int) -> None:
        if width * height > MAX_PIXELS:
            raise OverLimit(
                "TOO_MANY_PIXELS",
                f"{self.name} holds an image of {width:,} by {height:,} pixels, "
                f"over the limit of {MAX_PIXELS // 1_000_000} million.",
                "Scan it again at 200 to 400 dpi.",
            )

    def check_unpacked(self, size: int) -> None:
        if size > MAX_UNPACKED_BYTES:
            raise OverLimit(
                "UNPACKS_TOO_LARGE",
                f"{self.name} unpacks to more than the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB.",
                "Save a copy with only the pages or sheets that are needed.",
            )

    def check_cells(self, count: int) -> None:
        if count > MAX_CELLS:
            raise OverLimit(
                "TOO_MANY_CELLS",
                f"{self.name} has more than the limit of {MAX_CELLS:,} cells.",
                "Split the file, or delete stray cells far from the data.",
            )

    def damaged(self) -> InvalidInput:
        return InvalidInput(
            "DAMAGED_FILE",
            f"{self.name} is truncated or damaged.",
            "Copy or export it again from its source.",
        )

    def encrypted(self) -> InvalidInput:
        return InvalidInput(
            "ENCRYPTED_FILE",
            f"{self.name} is encrypted with a password.",
            "Save a copy without the password.",
        )

    def empty(self) -> InvalidInput:
        return InvalidInput(
            "EMPTY_FILE", f"{self.name} is empty.", "Copy or export it again from its source."
        )

    def unsupported(self, kind: str) -> InvalidInput:
        return InvalidInput(
            "UNSUPPORTED_FILE",
            f"{self.name} is {kind}.",
            "Save it as PDF, TIFF, PNG, JPEG, DOCX, XLSX, CSV or plain text.",
        )
