"""Figures read right, and time taken, by Bundwall and by Tesseract on the same scans.

The scans are the sample's typed reports, printed and spoiled here, so their own text is the truth.
Run: python -m bench.reading
"""

import io
import re
import resource
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pypdfium2
from PIL import Image, ImageFilter

import bundwall
from bundwall_services.intake.reading import read_document
from bundwall_services.intake.scan.models import load_models

REPORTS = Path(bundwall.__file__).parent / "sample" / "reports"
TYPED = ["r01.pdf", "r15.pdf", "r17.pdf", "r19.pdf", "r21.pdf", "r23.pdf"]
# Dots per inch, skew in degrees, blur in pixels, noise in grey levels.
QUALITIES = {"clean": (200, 0.4, 0.4, 2), "poor": (150, 1.6, 0.8, 8)}
FIGURE = re.compile(r"(?<![\d.])\d+\.\d+(?![\d.])")


def spoil(page: pypdfium2.PdfPage, dpi: int, skew: float, blur: float, noise: float) -> bytes:
    image = (
        page.render(scale=dpi / 72)
        .to_pil()
        .convert("L")
        .rotate(skew, Image.Resampling.BICUBIC, fillcolor=255)
    )
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(blur))) * 0.85 + 20
    pixels += np.random.default_rng(0).normal(0, noise, pixels.shape)
    output = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(output, "JPEG", quality=65, dpi=(dpi, dpi))
    return output.getvalue()


def by_bundwall(scan: bytes, quick: bool = False) -> tuple[str, int]:
    """Gives the text that stands without a doubt, and how many figures have one."""
    blocks = read_document("scan", scan, quick=quick).pages[0].blocks
    cells = [cell for block in blocks for row in (block.line, *block.table.rows) for cell in row.cells]
    doubted = sum(len(FIGURE.findall(cell.text)) for cell in cells if cell.doubt)
    return " ".join(cell.text for cell in cells if not cell.doubt), doubted


def by_tesseract(scan: bytes) -> tuple[str, int]:
    """In its mode for one block of text, which suits tables, and on one thread, where it is fastest."""
    command = ["env", "OMP_THREAD_LIMIT=1", "tesseract", "-", "-", "--psm", "6"]
    return subprocess.run(command, input=scan, capture_output=True, check=True).stdout.decode(), 0


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def main() -> None:
    readers: dict[str, Callable[[bytes], tuple[str, int]]] = {
        "Bundwall, inspection": by_bundwall,
        "Bundwall, documents": partial(by_bundwall, quick=True),
    }
    if shutil.which("tesseract"):
        readers["Tesseract"] = by_tesseract
    for quick in (False, True):
        load_models(quick).warm_up()
    pages = [pypdfium2.PdfDocument(REPORTS / name)[0] for name in TYPED]
    truths = [Counter(FIGURE.findall(page.get_textpage().get_text_range())) for page in pages]
    print(
        "| Scans | Reader | Figures right | Wrong, no doubt | Doubted | Seconds a page | CPU seconds a page |"
    )
    print("|---|---|---|---|---|---|---|")
    for quality, harm in QUALITIES.items():
        scans = [spoil(page, *harm) for page in pages]
        for name, reader in readers.items():
            wall, cpu = time.perf_counter(), cpu_seconds()
            results = [reader(scan) for scan in scans]
            wall, cpu = (time.perf_counter() - wall) / len(scans), (cpu_seconds() - cpu) / len(scans)
            pairs = [
                (Counter(FIGURE.findall(text)), truth)
                for (text, _), truth in zip(results, truths, strict=True)
            ]
            right = sum((found & truth).total() for found, truth in pairs)
            wrong = sum((found - truth).total() for found, truth in pairs)
            total, doubted = sum(truth.total() for truth in truths), sum(count for _, count in results)
            print(
                f"| {quality} | {name} | {right} of {total} | {wrong} | {doubted} | {wall:.2f} | {cpu:.2f} |"
            )


if __name__ == "__main__":
    main()
