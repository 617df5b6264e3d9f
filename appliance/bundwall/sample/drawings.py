"""The fictional plant's crude charge, from its surge drum through the pumps to the heater, as P&IDs."""

from bundwall.sample.proteus import Sheet

PUMP = "P-4410A"
_DRUM, _PUMPS, _HEATER = "TBR-PID-4100", "TBR-PID-4400", "TBR-PID-4500"
_SUCTION, _CHARGE = "10-P-4111-A2A", "8-P-4417-A2A"


def sheets() -> dict[str, bytes]:
    """By file name. The bytes never vary."""
    return {
        f"{_DRUM}_rev1_surge_drum.xml": _surge_drum().xml(),
        f"{_PUMPS}_rev1_charge_pumps.xml": _pumps(revised=False).xml(),
        f"{_PUMPS}_rev2_charge_pumps.xml": _pumps(revised=True).xml(),
        f"{_HEATER}_rev1_crude_heater.xml": _heater().xml(),
    }


def _row(sheet: Sheet, y: float, *items: tuple[str, str, float]) -> list[str]:
    for kind, name, x in items:
        sheet.put(kind, name, x, y)
    return [name for _, name, _ in items]


def _station(sheet: Sheet, x: float, y: float, control: str, first_valve: int, bypass: str) -> list[str]:
    """A control valve between two block valves, with a bypass below."""
    before, after, round_it = (f"GV-{first_valve + each}" for each in range(3))
    kinds, names = ("tee", "gate", "control", "gate", "tee"), ("split", before, control, after, "rejoin")
    run = _row(sheet, y, *zip(kinds, names, (x - 38, x - 24, x, x + 24, x + 38), strict=True))
    sheet.put("gate", round_it, x, y - 30)
    sheet.pipe(bypass, "split", (x - 38, y - 30), round_it, (x + 38, y - 30), "rejoin")
    return run


def _drain(sheet: Sheet, start: str, valve: str, x: float, y: float) -> None:
    sheet.put("gate", valve, x, y, upright=True)
    sheet.put("blind", blind := f"blind-{valve[3:]}", x, y - 8, upright=True)
    sheet.pipe("", start, valve, blind)


def _surge_drum() -> Sheet:
    sheet = Sheet(_DRUM, "1", "CRUDE SURGE DRUM")
    sheet.connect("in", 32, 180, "CRUDE FROM TANKS", "TBR-PID-1000")
    sheet.connect("flare", 388, 250, "TO FLARE", "TBR-PID-9000")
    sheet.connect("out", 388, 90, "CRUDE TO PUMPS", _PUMPS)
    sheet.put("drum", "D-4108", 240, 180)
    sheet.pipe("14-P-1020-A2A", "in", *_station(sheet, 140, 180, "LCV-4109", 4101, "10-P-1021-A2A"), "D-4108")
    sheet.put("relief", "PSV-4108", 280, 250)
    sheet.pipe("6-FL-4112-A1A", "D-4108", (240, 250), "PSV-4108", "flare")
    outlet = _row(sheet, 90, ("tee", "low-point", 265), ("gate", "GV-4104", 295))
    sheet.pipe(_SUCTION, "D-4108", (240, 90), *outlet, "out")
    _drain(sheet, "low-point", "GV-4105", 265, 76)
    sheet.put("bubble", "LT-4109", 290, 180)
    sheet.put("gate", "GV-4106", 270, 180)
    sheet.pipe("", "D-4108", "GV-4106", "LT-4109")
    sheet.put("bubble", "LIC-4109", 140, 225)
    sheet.signal("LT-4109", (290, 225), end="LIC-4109")
    sheet.signal("LIC-4109", end="LCV-4109")
    return sheet


def _pumps(*, revised: bool) -> Sheet:
    """The second revision gains a block valve in the charge line, and a drain for the second pump."""
    sheet = Sheet(_PUMPS, "2" if revised else "1", "CRUDE CHARGE PUMPS")
    sheet.connect("in", 32, 165, "CRUDE FROM D-4108", _DRUM)
    sheet.connect("out", 388, 165, "CRUDE TO H-4501", _HEATER)
    sheet.put("tee", "suction", 90, 165)
    sheet.pipe(_SUCTION, "in", "suction")
    charge = _row(sheet, 165, ("tee", "discharge", 280), ("bubble", "FI-4415", 300))
    charge += _row(sheet, 165, *[("gate", "GV-4419", 320)] * revised)
    sheet.pipe(_CHARGE, *charge, "out")
    for side, y, line in (("A", 220, 4413), ("B", 110, 4415)):
        pump, tapping = f"P-4410{side}", f"tapping-{side.lower()}"
        inlet = _row(
            sheet,
            y,
            ("gate", f"GV-4411{side}", 130),
            ("tee", f"low-{side.lower()}", 148),
            ("pump", pump, 180),
        )
        sheet.pipe(f"10-P-{line}-A2A", "suction", (90, y), *inlet)
        outlet = _row(
            sheet,
            y,
            ("tee", tapping, 204),
            ("check", f"NRV-4412{side}", 232),
            ("gate", f"GV-4413{side}", 260),
        )
        sheet.pipe(f"8-P-{line + 1}-A2A", pump, *outlet, (280, y), "discharge")
        sheet.put("gate", f"GV-4414{side}", 204, y + 16, upright=True)
        sheet.put("bubble", f"PI-4414{side}", 204, y + 32)
        sheet.pipe("", tapping, f"GV-4414{side}", f"PI-4414{side}")
        if side == "A" or revised:
            _drain(sheet, inlet[1], f"GV-4416{side}", 148, y - 20)
    return sheet


def _heater() -> Sheet:
    sheet = Sheet(_HEATER, "1", "CRUDE HEATER")
    sheet.connect("in", 32, 200, "CRUDE FROM PUMPS", _PUMPS)
    sheet.connect("out", 388, 200, "CRUDE TO V-2203", "TBR-PID-2200")
    sheet.connect("fuel", 32, 100, "FUEL GAS", "TBR-PID-6000")
    sheet.put("heater", "H-4501", 250, 200)
    sheet.pipe(_CHARGE, "in", *_station(sheet, 150, 200, "FCV-4502", 4503, "6-P-4418-A2A"), "H-4501")
    sheet.pipe("10-P-4520-B1A", "H-4501", *_row(sheet, 200, ("gate", "GV-4506", 300)), "out")
    valves = ("gate", "GV-4511", 110), ("tee", "supply", 135), ("gate", "XV-4512", 165), ("tee", "rail", 200)
    sheet.put("burner", "B-4510", 250, 160)
    sheet.pipe("12-FG-6015-A1A", "fuel", *_row(sheet, 100, *valves), (250, 100), "B-4510", "H-4501")
    for tee, gauge, x in (("supply", "PI-4505", 135), ("rail", "PI-4514", 200)):
        sheet.put("bubble", gauge, x, 122)
        sheet.pipe("", tee, gauge)
    return sheet
