import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from bundwall.errors import InvalidInput, OverLimit
from bundwall_services.inference.runners.picture import read_picture

FORMATS = ["PNG", "JPEG", "WEBP", "TIFF", "BMP"]
LEFT_HALF_DARK = np.repeat([[64] * 32 + [192] * 32], 32, axis=0).astype(np.uint8)
PLAIN = Image.fromarray(LEFT_HALF_DARK)


def saved(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def sideways():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return saved(PLAIN.rotate(90, expand=True), "JPEG", exif=exif)


@pytest.mark.parametrize(
    "content",
    [
        *(pytest.param(saved(PLAIN, kind), id=kind) for kind in FORMATS),
        pytest.param(sideways(), id="sideways"),
        pytest.param(saved(PLAIN.convert("CMYK"), "JPEG"), id="cmyk"),
        pytest.param(saved(Image.fromarray(LEFT_HALF_DARK.astype(np.uint16) * 257)), id="16-bit"),
        pytest.param(saved(Image.fromarray(np.dstack([0 * LEFT_HALF_DARK, ~LEFT_HALF_DARK]))), id="clear"),
        pytest.param(saved(PLAIN.resize((640, 320), Image.Resampling.NEAREST), "JPEG"), id="large"),
    ],
)
def test_however_it_was_saved_the_model_sees_the_same(content):
    seen = np.asarray(read_picture(content, 64), int)
    assert seen.shape == (32, 64, 3)
    assert np.abs(seen - LEFT_HALF_DARK[..., None]).mean() < 3


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "UNREADABLE_PICTURE"),
        (b"%PDF-1.7", "UNREADABLE_PICTURE"),
        (saved(PLAIN, "BMP")[:-500], "UNREADABLE_PICTURE"),
        (saved(Image.new("RGB", (50, 50), "white")), "BLANK_PICTURE"),
        (saved(Image.new("1", (9000, 9000))), "PICTURE_TOO_LARGE"),
    ],
    ids=["empty", "pdf", "cut", "blank", "large"],
)
def test_a_picture_with_nothing_to_see_is_refused(content, reason):
    with pytest.raises((InvalidInput, OverLimit)) as refusal:
        read_picture(content, 64)
    assert refusal.value.reason == reason


@pytest.mark.filterwarnings("ignore:::PIL")
@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(FORMATS), st.integers(0, 200), st.binary(min_size=4, max_size=4))
def test_a_damaged_picture_is_read_or_refused(kind, at, damage):
    content = saved(PLAIN, kind)
    try:
        assert read_picture(content[:at] + damage + content[at + 4 :], 64).mode == "RGB"
    except (InvalidInput, OverLimit) as error:
        assert error.remedy
