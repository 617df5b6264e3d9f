"""The file being read, the limits on it, and the errors that refuse it."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from bundwall.errors import BundwallError, InvalidInput, OverLimit
from bundwall.settings import MEGABYTE, Settings
from bundwall_services.intake.blocks import CellGrid, grid_size

# An A3 sheet at 400 dpi has 31 million.
MAX_PIXELS = 50_000_000
MAX_UNPACKED_BYTES = 500 * MEGABYTE
MAX_CELLS = 1_000_000
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x19]")


class NeedsOcr(BundwallError):
    """Passes a file from a worker without the OCR models to the one that has them."""


def decode(content: bytes, declared: str | None = None) -> str | None:
    # charset_normalizer would take UTF-8 that is mostly signs, such as ½″, for Windows-1252.
    with suppress(UnicodeDecodeError):
        return content.decode("utf-8-sig")
    from charset_normalizer import from_bytes

    best = from_bytes(content, cp_isolation=["utf_16", declared or "cp1252"], threshold=1.0).best()
    return None if best is None else str(best)


@dataclass(frozen=True)
class Source:
    name: str
    content: bytes
    settings: Settings
    with_ocr: bool = True
    # As in ReadRequest.
    quick: bool = False
    password: str = field(default="", repr=False)
    # How many e-mails enclose it, and what they and all their attachments have used of the shared limits.
    depth: int = 0
    spent: Counter[str] = field(default_factory=Counter)

    def text(self, declared_encoding: str | None = None) -> str:
        text = decode(self.content, declared_encoding)
        if text is None or CONTROL_CHARACTERS.search(text):
            raise self.unsupported("of no known type, and holds bytes that are not text")
        if not text.strip():
            raise self.empty()
        return text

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
        self.spent["unpacked"] += size
        if self.spent["unpacked"] > MAX_UNPACKED_BYTES:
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

    def check_grid(self, grid: CellGrid, before: int) -> int:
        """Gives the count of cells with this sheet's."""
        rows, columns = grid_size(grid)
        self.check_cells(before + rows * columns)
        return before + rows * columns

    def damaged(self) -> InvalidInput:
        return InvalidInput(
            "DAMAGED_FILE",
            f"{self.name} is truncated or damaged.",
            "Copy or export it again from its source.",
        )

    def encrypted(self, takes_password: bool = False) -> InvalidInput:
        remedy = "Save a copy without the password" + ", or give it with --password-file" * takes_password
        return InvalidInput("ENCRYPTED_FILE", f"{self.name} is encrypted with a password.", f"{remedy}.")

    def empty(self) -> InvalidInput:
        return InvalidInput(
            "EMPTY_FILE", f"{self.name} is empty.", "Copy or export it again from its source."
        )

    def unsupported(self, kind: str) -> InvalidInput:
        return InvalidInput(
            "UNSUPPORTED_FILE",
            f"{self.name} is {kind}.",
            "Unpack an archive first. Save any other file as PDF, an image, an Office file or plain text.",
        )
