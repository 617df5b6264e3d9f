"""The few CSS properties that hide or strike text, from a page's own style sheets and attributes."""

import re
from collections import defaultdict
from contextlib import suppress

import tinycss2
from cssselect2 import ElementWrapper, Matcher, SelectorError, compile_selector_list
from lxml.html import HtmlElement
from tinycss2.color3 import RGBA, parse_color

from bundwall_services.intake.formats.looks import Colour, Look

Declarations = dict[str, str]
PROPERTIES = re.compile(
    r"display|visibility|opacity|color|background(-color|-image)?|font-size|text-decoration(-line)?|clip"
    r"|vertical-align|left|top|text-indent|margin-left|(max-)?(height|width)|overflow|mso-hide"
)
LENGTH = re.compile(r"(-?\d*\.?\d+)(px|pt|r?em|%)?")
OFF_THE_PAGE = -600  # Points.
ATTRIBUTES = {"bgcolor": "background-color", "background": "background-image", "color": "color"}


class Styles:
    def __init__(self, root: HtmlElement) -> None:
        self._matched: dict[HtmlElement, Declarations] = defaultdict(dict)
        matcher = Matcher()
        for style in root.iter("style"):
            _add_rules(matcher, style.text or "")
        for element in ElementWrapper.from_html_root(root).iter_subtree() if matcher.order else ():
            for _, _, pseudo_element, declarations in matcher.match(element):
                if not pseudo_element:
                    self._matched[element.etree_element] |= declarations

    def look(self, element: HtmlElement, outer: Look) -> Look:
        css = {name: element.get(key) for key, name in ATTRIBUTES.items() if element.get(key)}
        css |= self._matched.get(element, {})
        if style := element.get("style"):
            css |= _declarations(style)
        if element.tag in ("s", "strike", "del") or any("line-through" in value for value in css.values()):
            outer = outer._replace(struck=True)
        if element.tag == "sup" or css.get("vertical-align") == "super":
            outer = outer._replace(raised=True)
        if element.tag == "template" or element.get("hidden") is not None or (css and _hides(css)):
            return outer._replace(hidden=True)
        if not css:
            return outer
        size = _points(css.get("font-size", ""), outer.points)
        behind = css.get("background-image") or css.get("background-color") or css.get("background", "")
        plain = behind in ("", "none", "transparent", "inherit")
        return outer._replace(
            points=outer.points if size is None else size,
            colour=_colour(css["color"]) if "color" in css else outer.colour,
            background=outer.background if plain else _colour(behind),
        )


def _add_rules(matcher: Matcher, sheet: str) -> None:
    for rule in tinycss2.parse_stylesheet(sheet):
        if rule.type == "qualified-rule" and (declarations := _declarations(rule.content)):
            with suppress(SelectorError):
                for selector in compile_selector_list(rule.prelude):
                    matcher.add_selector(selector, declarations)


def _declarations(css: object) -> Declarations:
    return {
        item.lower_name: tinycss2.serialize(item.value).strip().lower()
        for item in tinycss2.parse_blocks_contents(css)
        if item.type == "declaration" and PROPERTIES.fullmatch(item.lower_name)
    }


def _hides(css: Declarations) -> bool:
    def points(*names: str) -> list[float]:
        return [length for name in names if (length := _points(css.get(name, ""), 12)) is not None]

    ink, opacity = parse_color(css.get("color", "")), LENGTH.fullmatch(css.get("opacity", ""))
    shut = css.get("overflow") == "hidden" or css.get("clip", "").startswith("rect")
    return (
        css.get("display") == "none"
        or css.get("visibility") in ("hidden", "collapse")
        or css.get("mso-hide") == "all"
        or (isinstance(ink, RGBA) and ink.alpha < 0.1)
        or (opacity is not None and float(opacity[1]) < 0.1)
        or min(points("left", "top", "text-indent", "margin-left"), default=0) < OFF_THE_PAGE
        or (shut and min(points("height", "max-height", "width", "max-width"), default=9) <= 1)
    )


def _points(value: str, outer: float) -> float | None:
    if not (length := LENGTH.fullmatch(value)):
        return None
    return float(length[1]) * {"pt": 1, "em": outer, "rem": 12, "%": outer / 100}.get(length[2], 0.75)


def _colour(value: str) -> Colour | None:
    colour = parse_color(value)
    return tuple(round(255 * channel) for channel in colour[:3]) if isinstance(colour, RGBA) else None
