"""A picture file's pixels."""

import io

from PIL import Image, ImageOps

from bundwall.errors import InvalidInput, OverLimit

MOST_MEGAPIXELS = 80
_FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP")
_LEAST_CONTRAST = 8  # Of 255.


def read_picture(content: bytes, longest_side: int) -> Image.Image:
    """In RGB, upright, on white, and no larger than asked."""
    try:
        opened = Image.open(io.BytesIO(content), formats=_FORMATS)
        if opened.width * opened.height > MOST_MEGAPIXELS * 1e6:
            raise Image.DecompressionBombError
        opened.draft("RGB", (longest_side, longest_side))
        upright = ImageOps.exif_transpose(opened)
        if upright.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white.
            upright = upright.convert("I").point(lambda level: level / 257)
        picture = upright.convert("RGBA")
    except Image.DecompressionBombError:
        raise OverLimit(
            "PICTURE_TOO_LARGE", f"The picture has over {MOST_MEGAPIXELS} megapixels.", "Scale it down."
        ) from None
    except (OSError, SyntaxError, ValueError):
        raise InvalidInput(
            "UNREADABLE_PICTURE",
            "The file is damaged, or is not a picture in a known format.",
            "Give JPEG, PNG, WebP, TIFF or BMP.",
        ) from None
    picture.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    levels = [level for level, count in enumerate(picture.convert("L").histogram()) if count]
    if levels[-1] - levels[0] < _LEAST_CONTRAST:
        raise InvalidInput("BLANK_PICTURE", "The picture is blank.", "Check that it is the right file.")
    return picture
