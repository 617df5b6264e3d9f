"""Cuts regions out of a PDF or an image, for a person to look at."""

from collections.abc import Callable, Sequence
from contextlib import closing

import cv2

from bundwall.errors import InvalidInput
from bundwall.v1.evidence_pb2 import Box
from bundwall.v1.intake_pb2 import CropRequest, CropResponse
from bundwall_services.intake.formats.image import frame_pixels, open_image
from bundwall_services.intake.formats.pdf import open_page, open_pdf
from bundwall_services.intake.formats.pdf_pixels import DPI, render
from bundwall_services.intake.scan.pixels import Pixels, Rect, turned
from bundwall_services.intake.sniffing import sniff
from bundwall_services.intake.source import Source

# As fractions of the page's longer side: enough to show the neighbouring cells.
CONTEXT_ACROSS, CONTEXT_DOWN = 0.09, 0.025
OUTLINE = (0, 110, 255)


def crop_regions(source: Source, regions: Sequence[CropRequest.Region]) -> CropResponse:
    images = [b""] * len(regions)
    with source.parsing():
        count, draw = _pages(source)
        for number, rotation in {(region.page, region.rotation) for region in regions}:
            if not 1 <= number <= count:
                raise InvalidInput("NO_SUCH_PAGE", f"{source.name} has no page {number}.")
            page = turned(draw(number - 1), rotation)
            for index, region in enumerate(regions):
                if (region.page, region.rotation) == (number, rotation):
                    images[index] = _cut(page, region.box) if region.HasField("box") else _whole(page)
    return CropResponse(images=images)


def _pages(source: Source) -> tuple[int, Callable[[int], Pixels]]:
    """How many pages there are, and how to draw one."""
    kind = sniff(source)
    if kind == "image":
        image, frames = open_image(source)
        return len(frames), lambda index: frame_pixels(image, frames[index])
    if kind != "pdf":
        raise InvalidInput("NO_PICTURE", "Only PDFs and images have regions to show.")
    pdf = open_pdf(source)

    def draw(index: int) -> Pixels:
        with closing(open_page(pdf, index)) as page:
            return render(page, DPI)

    return len(pdf), draw


def _whole(page: Pixels) -> bytes:
    pixels = page if page.ndim == 2 else cv2.cvtColor(page, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()


def _cut(page: Pixels, box: Box) -> bytes:
    if not (0 <= box.x0 <= box.x1 <= 1 and 0 <= box.y0 <= box.y1 <= 1):
        raise InvalidInput("BAD_REGION", "A region must lie on its page, in fractions from 0 to 1.")
    height, width = page.shape[:2]
    rect = Rect(int(box.x0 * width), int(box.y0 * height), int(box.x1 * width), int(box.y1 * height))
    rect = rect.grown(3, 3)
    window = rect.grown(CONTEXT_ACROSS * max(width, height), CONTEXT_DOWN * max(width, height))
    crop = cv2.cvtColor(window.of(page), cv2.COLOR_GRAY2BGR if page.ndim == 2 else cv2.COLOR_RGB2BGR)
    outline = rect.within(window)
    cv2.rectangle(crop, outline[:2], outline[2:], OUTLINE, 2)
    return cv2.imencode(".png", crop)[1].tobytes()
