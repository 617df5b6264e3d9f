"""Numbers and units as plant people type them."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pint import UnitRegistry

# Pint's name, then the spellings. Pint alone reads "mil" as an angle, and "bbl" as a small barrel.
_TABLE = """
mm mm millimetre millimeter; cm cm centimetre centimeter; m m metre meter; km km kilometre kilometer;
um µm μm um micron micrometre; inch in inch inches " ″; ft ft foot feet; thou mil thou; mile mile;
yard yd yard; year y yr year annum; month month; week week wk; day d day; hour h hr hour;
minute min minute; s s sec second; bar bar barg bara; mbar mbar mbarg millibar; psi psi psig psia;
ksi ksi; Pa pa pascal; kPa kpa kpag kpaa kilopascal; MPa mpa mpag mpaa megapascal; GPa gpa;
atm atm atmosphere; mmHg mmhg; inHg inhg; inH2O inh2o inwc; mmH2O mmh2o mmwc; torr torr;
degC c °c ºc degc celsius centigrade; degF f °f ºf degf fahrenheit; K k kelvin; kg kg kilogram kilo;
g g gram; mg mg; tonne t te tonne; lb lb pound; N n newton; kN kn; lbf lbf; kgf kgf; liter l litre liter;
ml ml; gallon gal gallon usgal; oil_barrel bbl barrel; W w watt; kW kw kilowatt; MW mw megawatt;
hp hp horsepower; J j joule; kJ kj; MJ mj; GJ gj; kWh kwh; MWh mwh; Btu btu; kcal kcal; Hz hz;
cP cp centipoise; cSt cst; percent % percent; ppm ppm; thou/year mpy; mm/year mmpy; gallon/minute gpm;
oil_barrel/day bpd; ft**3/minute cfm; mile/hour mph; km/hour kph
"""
_NAMES = {spelling: row.split()[0] for row in _TABLE.split(";") for spelling in row.split()[1:]}
_BY_CASE = {"Nm": "N*m", "kNm": "kN*m", "mW": "mW", "mPa": "mPa", "nm": "nm"}
_BY_CASE |= {"Mg": "Mg", "ML": "megaliter", "Ml": "megaliter", "mJ": "mJ", "mWh": "mWh"}
_NAMES |= {name + "s": unit for name, unit in _NAMES.items() if len(name) > 2 or name in ("yr", "hr", "lb")}
_SPELLING = "|".join(map(re.escape, sorted({*_NAMES, "nm", "knm"}, key=len, reverse=True)))
_ATOM = (
    r"(?:(?:deg(?:rees?)?\.? |° )(?=[cf])|(?:square|sq|cubic|cu) )?"
    rf"(?!in (?:the|an?|\d))(?:{_SPELLING})(?:(?:\^|\*\*)?[23]|[²³])?(?!\w|\((?![ag]\)))"
)
_PER = r"\s?/\s?| (?:per|an?|each|every) "
UNIT = rf"(?i:{_ATOM}(?:(?:{_PER}|·){_ATOM})*(?:\s?\([ag]\))?)"
_FRACTION = r"(?:\d+[ -])?\d+/[1-9]\d?(?=\s?(?:in\b|inch|\"|″))"
_GROUPED = r"[1-9]\d{0,2}(?:,\d{3})+(?!\d)(?:\.\d+)?"
NUMBER = rf"(?:{_FRACTION}|{_GROUPED}|(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?)"
# Not the digits of a tag, or of a unit such as m3.
AMOUNT = re.compile(rf"(?<![\w.])(?<![A-Z]-)(?P<number>{NUMBER})(?:[ -]?(?P<unit>{UNIT}))?")


class Amount(NamedTuple):
    text: str
    start: int
    end: int
    unit: str


def amounts(text: str) -> list[Amount]:
    """Each number with its sign and unit, less those that name something, as in Class 2."""
    found = []
    for match in AMOUNT.finditer(text):
        before = text[max(match.start() - 10, 0) : match.start()]
        if not re.search(r"(?i)\b(?:class|rev|revision|cml|no\.|clause|grade|schedule|sch) ?$", before):
            start = match.start() - bool(re.search(r"(?:^|[\s(=])[-−–]$", before))
            found.append(Amount(text[start : match.end()], start, match.end(), match["unit"] or ""))
    return found


def may_be_decimal(text: str) -> list[str]:
    """The figures such as 1,250, whose comma is read as marking thousands."""
    return re.findall(r"(?<![\w.,])[1-9]\d{0,2},\d{3}(?![.,]?\d)", text)


def number_of(text: str) -> float:
    if "/" in text:
        *whole, above, below = map(float, re.split(r"[ /-]", text))
        return sum(whole) + above / below
    return float(text.replace(",", "" if re.fullmatch(_GROUPED, text) else "."))


def unit_of(text: str) -> Any:
    """For a text that UNIT matches."""
    text = re.sub(r"(?i)\s?\([ag]\)|deg(?:rees?)?\.? |° ", "", text)
    text = re.sub(r"(?i)^kg(?=/cm\^?[2²]$)", "kgf", text)  # As on a gauge.
    first, *divisors = re.split(rf"(?i){_PER}", text)
    return registry().Unit(
        "/".join(f"({'*'.join(map(_atom, part.split('·')))})" for part in (first, *divisors))
    )


def _atom(text: str) -> str:
    if text.lower() in _NAMES and text not in _BY_CASE:
        return _NAMES[text.lower()]
    power = 2 if re.search(r"(?i)^sq|[2²]$", text) else 3 if re.search(r"(?i)^cu|[3³]$", text) else 1
    name = re.sub(r"^\w+ |[*^]*[23²³]$", "", text)
    unit = _BY_CASE.get(name) or _NAMES.get(name.lower(), name)
    return f"({unit})**{power}"


def fits(unit: str, other: str) -> bool:
    return bool(unit_of(unit).dimensionality == unit_of(other).dimensionality)


def pressure_datum(unit: str) -> str:
    """ "g" for a gauge pressure, "a" for an absolute one, and empty if the unit does not say."""
    found = re.fullmatch(r"(?i)(?:m?bar|psi|[km]pa)([ag])|.*\(([ag])\)", unit)
    return (found[1] or found[2]).lower() if found else ""


@cache
def registry() -> "UnitRegistry[Any]":
    from pint import UnitRegistry

    return UnitRegistry()
