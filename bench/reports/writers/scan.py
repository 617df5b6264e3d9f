"""A sheet printed, then passed through a simulated scanner."""

from io import BytesIO
from pathlib import Path
from random import Random

import numpy as np
import pypdfium2
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from bench.reports.plan import Plan
from bench.reports.sheet import Sheet
from bench.reports.writers.pdf import render_pdf

RESOLUTIONS = {"clean": [200, 200, 240, 300], "poor": [150, 170, 170, 200], "bilevel": [200, 200, 300]}
TURNS = [Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_270, Image.Transpose.ROTATE_180]


def write_scan(sheet: Sheet, plan: Plan, path: Path, rng: Random) -> None:
    dpi = rng.choice(RESOLUTIONS[plan.scan])
    with pypdfium2.PdfDocument(render_pdf(sheet, plan, rng)) as printed:
        pages = [_scan(page.render(scale=dpi / 72).to_pil(), plan, rng) for page in printed]
    if plan.scan == "bilevel":
        turned = range(rng.choice([0, 1, 1]), len(pages))
        pages = [page.transpose(rng.choice(TURNS)) if n in turned else page for n, page in enumerate(pages)]
    first, *others = pages
    quality = rng.randint(45, 65) if plan.scan == "poor" else 85
    if plan.medium == "tiff":
        first.save(path, save_all=True, append_images=others, compression="group4", dpi=(dpi, dpi))
    elif plan.medium == "scan_pdf":
        first.save(path, save_all=True, append_images=others, resolution=dpi, quality=quality)
    elif plan.medium == "png":
        compressed = BytesIO()
        first.save(compressed, "JPEG", quality=quality)
        Image.open(compressed).save(path, dpi=(dpi, dpi), compress_level=3)
    else:
        first.save(path, dpi=(dpi, dpi), quality=quality)


def _scan(page: Image.Image, plan: Plan, rng: Random) -> Image.Image:
    poor = plan.scan == "poor"
    skew = rng.choice([-1, 1]) * (rng.uniform(0.8, 2.2) if poor else rng.uniform(0.1, 0.7))
    page = page.convert("RGB" if plan.mark else "L").rotate(skew, Image.Resampling.BICUBIC, fillcolor="white")
    page = page.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 0.75) if poor else 0.45))
    pixels: NDArray[np.floating] = np.atleast_3d(np.asarray(page, dtype=np.float32))
    height, width, _ = pixels.shape
    if poor:
        across = np.linspace(0, 1, width, dtype=np.float32)[:: rng.choice([-1, 1])]
        shading = rng.uniform(0.88, 0.95) - rng.uniform(0.1, 0.25) * np.exp(-across * 6)
        pixels = (pixels * 0.88 + 30) * shading[None, :, None]
    noise = np.random.default_rng(rng.getrandbits(32)).standard_normal((height, width, 1), dtype=np.float32)
    pixels = pixels + noise * {"clean": 2, "poor": 6, "bilevel": 12}[plan.scan]
    if plan.scan == "bilevel":
        return Image.fromarray(pixels[:, :, 0] > rng.uniform(150, 170))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8).squeeze())
