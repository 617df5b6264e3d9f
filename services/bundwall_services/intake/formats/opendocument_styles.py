"""An OpenDocument file's parts, its inherited formatting and its automatic numbers."""

import io
import re
import zipfile
from collections import defaultdict
from functools import cache

from lxml import etree
from lxml.etree import _Element as Element

from bundwall_services.intake.blocks import spell_number
from bundwall_services.intake.formats.looks import Look, hex_colour

OFFICE, TEXT, TABLE, STYLE, DRAW, PRESENTATION = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "text", "table", "style", "drawing", "presentation")
)
COLOUR = re.compile(r"#[0-9a-fA-F]{6}")
NUMERALS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}


class Package:
    def __init__(self, content: bytes) -> None:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parser = etree.XMLParser(resolve_entities=False, remove_comments=True)
            parts = [name for name in ("styles.xml", "content.xml") if name in archive.namelist()]
            roots = [etree.fromstring(archive.read(name), parser) for name in parts]
        self.body: Element = roots[-1].find(f"{OFFICE}body/*")
        self.master_pages: list[Element] = list(roots[0].iter(STYLE + "master-page"))
        tags = (STYLE + "style", TEXT + "list-style")
        self._styles = {style.get(STYLE + "name"): style for root in roots for style in root.iter(*tags)}
        self._styles[None] = roots[0].find(f".//{TEXT}outline-style")
        self._counters: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._named = cache(self._inherited)

    def settings(self, element: Element) -> dict[str, str]:
        """Its style's properties by their local names, with those that the style inherits."""
        names = (element.get(space + "style-name") for space in (TEXT, TABLE, DRAW, PRESENTATION))
        return self._named(next(filter(None, names), ""))

    def _inherited(self, name: str) -> dict[str, str]:
        if (style := self._styles.get(name)) is None:
            return {}
        own = {etree.QName(key).localname: value for group in style for key, value in group.items()}
        parent = style.get(STYLE + "parent-style-name", "")
        return (self._named(parent) if parent != name else {}) | own

    def look(self, element: Element, outer: Look) -> Look:
        settings = self.settings(element)
        shown = (element.get(TEXT + "display"), element.get(DRAW + "display"), settings.get("display"))
        unseen = (element.get(TABLE + "visibility"), settings.get("visibility"))
        if {"none", "false"} & set(shown) or {"collapse", "filter", "hidden"} & set(unseen):
            return outer._replace(hidden=True)
        if colour := COLOUR.fullmatch(settings.get("color", "")):
            outer = outer._replace(colour=hex_colour(colour[0]))
        if settings.get("use-window-font-color") == "true":
            outer = outer._replace(colour=None)
        if (behind := COLOUR.fullmatch(settings.get("background-color", ""))) is not None:
            outer = outer._replace(background=hex_colour(behind[0]))
        if size := re.fullmatch(r"(\d*\.?\d+)pt", settings.get("font-size", "")):
            outer = outer._replace(points=float(size[1]))
        if stroke := settings.get("text-line-through-style"):
            outer = outer._replace(struck=stroke != "none")
        if position := settings.get("text-position"):
            outer = outer._replace(raised=re.match("super|[1-9]", position) is not None)
        return outer

    def restart(self, list_style: str) -> None:
        self._counters[list_style].clear()

    def next_mark(self, list_style: str | None, depth: int) -> str:
        """Such as "7.2 " or "- ". Call it once for each item or heading, in order. None is the outline."""
        scheme = self._styles.get(list_style)
        levels = {int(level.get(TEXT + "level", 0)): level for level in ([] if scheme is None else scheme)}
        if depth not in levels or not levels[depth].get(STYLE + "num-format"):
            return "" if list_style is None else "- "
        level, counters = levels[depth], self._counters[list_style]
        counters[depth] = counters.get(depth, int(level.get(TEXT + "start-value", 1)) - 1) + 1
        for deeper in [other for other in counters if other > depth]:
            del counters[deeper]
        parts = [
            spell_number(counters.setdefault(at, 1), NUMERALS.get(levels[at].get(STYLE + "num-format"), ""))
            for at in sorted(levels)
            if depth - int(level.get(TEXT + "display-levels", 1)) < at <= depth
        ]
        return f"{level.get(STYLE + 'num-prefix', '')}{'.'.join(parts)}{level.get(STYLE + 'num-suffix', '')} "
