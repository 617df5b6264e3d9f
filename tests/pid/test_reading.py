import struct
import zlib
from functools import cache

import numpy as np
import pytest
from PIL import Image

from bundwall.errors import InvalidInput, OverLimit
from bundwall.settings import Settings
from bundwall_services.intake.pid.page import MAX_SHEETS
from bundwall_services.intake.pid.reading import read_sheets
from bundwall_services.intake.source import Source
from tests.pid import pictures
from tests.pid.pictures import HEIGHT, LINES, TAGGED, WIDTH, pdf_of, pump_station, rendered, saved, scanned


def read(content):
    return read_sheets(Source("sheet", content, Settings()))


@cache
def scan():
    return scanned(rendered(pump_station, 2.5), 1.7)


def hairlines():
    """Symbols as pale as a viewer draws them with a pen far thinner than a pixel."""

    def draw(canvas):
        canvas.setStrokeGray(0.82)
        pump_station(canvas)

    return saved(rendered(draw))


ARRIVALS = {
    "png": lambda: saved(rendered(pump_station)),
    "hairlines": hairlines,
    "sideways scan": lambda: saved(scan().rotate(90, expand=True), "JPEG", quality=70),
    "scanned pdf, upside down": lambda: saved(scan().rotate(180), "PDF", resolution=180),
    "vector pdf after a cover page": lambda: pdf_of(pictures.text_page, pump_station),
}


@cache
def arrived(form):
    return read(ARRIVALS[form]())


@pytest.mark.parametrize("form", ARRIVALS)
def test_a_sheet_reads_alike_however_it_arrives(form):
    (sheet,) = arrived(form).sheets
    assert {node.tag: node.kind for node in sheet.nodes if node.tag} == {
        t: k for t, (k, *_) in TAGGED.items()
    }
    assert {edge.line_number for edge in sheet.edges} - {""} == LINES
    assert {(node.label, node.leads_to) for node in sheet.nodes if node.kind == "off_page"} == {
        ("CRUDE FEED", "DWG 20-PD-001"),
        ("TO DESALTER", "DWG 20-PD-003"),
    }
    block = sheet.title_block
    assert (block.number, block.revision, block.sheet) == ("20-PD-002", "C", "1 OF 2")
    assert block.title == "CRUDE CHARGE PUMP"
    tags = {node.id: node.tag for node in sheet.nodes}
    pairs = [{tags[edge.source], tags[edge.target]} for edge in sheet.edges]
    assert {"HV-2011", "D-201"} in pairs
    assert {"HV-2012", "P-201A"} in pairs


def test_positions_are_in_the_files_own_pixels():
    (sheet,) = arrived("sideways scan").sheets
    assert (sheet.width, sheet.height) == scan().size[::-1]
    for node in (node for node in sheet.nodes if node.tag):
        _, x, y = TAGGED[node.tag]
        turned = sheet.width * (1 - y / HEIGHT), sheet.height * (1 - x / WIDTH)
        assert np.mean(np.reshape(node.box, (2, 2)), axis=0) == pytest.approx(turned, abs=30)


def test_a_page_that_is_left_out_is_named():
    (sheet,) = arrived("vector pdf after a cover page").sheets
    assert (sheet.page, sheet.source) == (2, "vector")
    assert "Page 1 is not a P&ID, and was left out." in sheet.warnings


def test_a_very_small_pid_is_accepted():
    fax = rendered(pictures.tank_and_valves, 3).point(lambda shade: 255 * (shade > 150)).convert("1")
    (sheet,) = read(saved(fax, "TIFF", compression="group4")).sheets
    assert {node.tag for node in sheet.nodes} - {""} == {"D-201", "HV-2011", "HV-2012"}


NO_DRAWINGS = {
    **{
        draw.__name__: lambda draw=draw: saved(rendered(draw, 1.7))
        for draw in (pictures.valve_list, pictures.chart, pictures.flowchart, pictures.floor_plan)
    },
    "text": lambda: saved(rendered(pictures.text_page)),
    "blank": lambda: saved(scanned(Image.new("L", (800, 600), 255), 0)),
    "noise": lambda: saved(Image.fromarray(np.random.default_rng(0).integers(0, 255, (600, 800), np.uint8))),
    "one pixel": lambda: saved(Image.new("L", (1, 1))),
    "other xml": lambda: b"<svg xmlns='http://www.w3.org/2000/svg'/>",
}


@pytest.mark.parametrize("kind", NO_DRAWINGS)
def test_what_is_no_pid_gets_no_graph(kind):
    with pytest.raises(InvalidInput) as refusal:
        read(NO_DRAWINGS[kind]())
    assert refusal.value.reason == "NOT_A_DRAWING"


def test_too_many_pixels_are_refused_from_the_header():
    small = saved(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", 15_000, 10_001) + small[24:29]
    with pytest.raises(OverLimit, match="15,000 by 10,001 pixels, over the limit of 150 million"):
        read(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


def test_too_many_pages_are_refused():
    with pytest.raises(OverLimit, match=f"limit of {MAX_SHEETS} sheets"):
        read(pdf_of(*[pictures.tank_and_valves] * (MAX_SHEETS + 1)))


def test_a_cut_file_is_called_damaged():
    with pytest.raises(InvalidInput, match="truncated or damaged"):
        read(ARRIVALS["png"]()[:9000])
