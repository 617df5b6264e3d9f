"""Reads several pages' pixels at once, and hands the pages on in their order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

from bundwall_services.intake.source import Source

if TYPE_CHECKING:
    from bundwall_services.intake.scan.pixels import Pixels
    from bundwall_services.intake.scan.reading import Scan

PageT = TypeVar("PageT")
# How many typed pages may be read ahead while a scanned one is at work.
MOST_WAITING = 30


def read_in_order(
    source: Source, pages: Iterable[tuple[PageT, "Pixels | None"]]
) -> Iterator[tuple[PageT, "Scan | None"]]:
    """`pages` is drawn from on this thread alone, since PDFium can be used from no other."""
    waiting: deque[tuple[PageT, Future[Scan | None] | None]] = deque()
    at_once = 1
    with ThreadPoolExecutor(MOST_WAITING) as threads:
        for page, image in pages:
            if image is None:
                waiting.append((page, None))
            else:
                read, at_once = _reader(source)
                waiting.append((page, threads.submit(read, image)))
            while waiting and (
                waiting[0][1] is None
                or len(waiting) > MOST_WAITING
                or sum(scan is not None for _, scan in waiting) >= at_once
            ):
                done, scan = waiting.popleft()
                yield done, scan.result() if scan else None
        for done, scan in waiting:
            yield done, scan.result() if scan else None


def _reader(source: Source) -> tuple[Callable[["Pixels"], "Scan | None"], int]:
    """OpenVINO, NumPy and OpenCV take longer to load than most typed files take to read."""
    from bundwall_services.intake.scan.models import load_models
    from bundwall_services.intake.scan.reading import read_pixels

    models = load_models(source.quick)
    return lambda image: read_pixels(models, image), models.threads + 1 if source.quick else 1
