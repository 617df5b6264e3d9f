"""TIFF, PNG, JPEG, BMP, GIF and WebP: each frame is a scanned page."""

import io
import warnings

import numpy as np
from PIL import Image, ImageOps

from bundwall.v1.intake_pb2 import Document
from bundwall_services.intake.layout.margins import mark_margins
from bundwall_services.intake.layout.page import Paginator
from bundwall_services.intake.scan.pages import read_in_order
from bundwall_services.intake.scan.pixels import Pixels, reading_scale
from bundwall_services.intake.source import Source

# Source.check_pixels sets a lower limit, and words its refusal better.
Image.MAX_IMAGE_PIXELS = None
TIFF_KIND, THUMBNAIL = 254, 1


def open_image(source: Source) -> tuple[Image.Image, list[int]]:
    """Gives the file and the frames that are pages, all checked against the limits before any is decoded."""
    image = Image.open(io.BytesIO(source.content), formats=["TIFF", "PNG", "JPEG", "BMP", "GIF", "WEBP"])
    frames = []
    with warnings.catch_warnings(action="error"):  # Pillow only warns of a TIFF cut between its pages.
        count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    source.check_pages(count)
    for index in range(count):
        image.seek(index)
        source.check_pixels(*image.size)
        if not (index and image.getexif().get(TIFF_KIND, 0) & THUMBNAIL):
            frames.append(index)
    return image, frames


def frame_pixels(image: Image.Image, index: int) -> Pixels:
    image.seek(index)
    across, down = (float(value) or 1.0 for value in image.info.get("dpi", (1, 1)))
    # A fax has half as many lines to the inch as it has dots.
    width, height = image.width, image.height * (across / down if 0.4 < across / down < 2.5 else 1)
    scale = reading_scale(width, height, across)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    image.draft(None, size)
    frame = image
    if frame.mode.startswith("I"):
        frame = Image.fromarray((np.asarray(frame) >> 8).astype(np.uint8))
    elif frame.has_transparency_data:
        frame = Image.alpha_composite(Image.new("RGBA", frame.size, "white"), frame.convert("RGBA"))
    if frame.mode not in ("L", "RGB"):
        frame = frame.convert("L" if frame.mode == "1" else "RGB")
    if (frame.width > frame.height) != (size[0] > size[1]) and across == down:
        size = size[::-1]
    return np.asarray(
        ImageOps.exif_transpose(
            frame.resize(size, Image.Resampling.HAMMING if scale < 1 else Image.Resampling.BICUBIC)
        )
    )


def read(source: Source, document: Document) -> None:
    image, frames = open_image(source)
    paginator = Paginator()
    pages = ((document.pages.add(scanned=True), frame_pixels(image, index)) for index in frames)
    for page, scan in read_in_order(source, pages):
        if scan:
            scan.record(document, page, scan.sheet.degrees)
            paginator.write(scan.layout([]), *scan.extent, page)
    mark_margins(document)
