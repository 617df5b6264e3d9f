"""The pages of an image file, in its own pixels."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageOps

from bundwall_services.intake.formats.image import open_image
from bundwall_services.intake.pid.page import MAX_WORKING_PIXELS, Page
from bundwall_services.intake.scan.pixels import Pixels
from bundwall_services.intake.source import Source

# Rows converted at once, so that a large scan is never held twice in colour.
BAND = 512


def image_pages(source: Source) -> Iterator[Page]:
    for index in open_image(source)[1]:
        yield Page(_pixels(source, index))


def _pixels(source: Source, index: int) -> Pixels:
    """Opens the file anew, so that Pillow's own copy is gone before the page is read."""
    with open_image(source)[0] as image:
        image.seek(index)
        large = image.width * image.height > MAX_WORKING_PIXELS
        mode = "L" if large or Image.getmodebase(image.mode) == "L" else "RGB"
        image.draft(mode, None)
        ImageOps.exif_transpose(image, in_place=True)
        width, height = image.size
        pixels = np.empty((height, width) if mode == "L" else (height, width, 3), np.uint8)
        for top in range(0, height, BAND):
            band = image.crop((0, top, width, min(top + BAND, height)))
            pixels[top : top + BAND] = np.asarray(_on_white(band).convert(mode))
    return pixels


def _on_white(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image
