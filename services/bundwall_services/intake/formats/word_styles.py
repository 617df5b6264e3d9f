"""What Word works out at display time: inherited formatting and automatic numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lxml.etree import _Element as Element

from bundwall_services.intake.blocks import spell_number

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
NAMESPACES = {"w": W.strip("{}")}
BODY_TEXT = "9"  # The outline level of a paragraph that is no heading.


def value(element: Element | None, path: str, attribute: str = "val") -> str | None:
    """A property's value. A switch that is present without one is "1"."""
    found = None if element is None else element.find(path, NAMESPACES)
    return None if found is None else str(found.get(W + attribute, "1"))


def _by_id(root: Element | None, tag: str, attribute: str) -> dict[str, Element]:
    return {} if root is None else {child.get(W + attribute): child for child in root.iterfind(W + tag)}


class Styles:
    def __init__(self, styles: Element | None, numbering: Element | None) -> None:
        self._styles = _by_id(styles, "style", "styleId")
        self._lists = _by_id(numbering, "num", "numId")
        self._schemes = _by_id(numbering, "abstractNum", "abstractNumId")
        self._counters: dict[str, dict[int, int]] = defaultdict(dict)
        self._started: set[tuple[str, int]] = set()

    def ancestry(self, style_id: str | None) -> Iterator[Element]:
        seen = set()
        while style_id is not None and style_id in self._styles and style_id not in seen:
            seen.add(style_id)
            yield self._styles[style_id]
            style_id = value(self._styles[style_id], "w:basedOn")

    def run_format(self, run: Element, paragraph: Element) -> dict[str, str]:
        """The run's properties by name, with those that it inherits."""
        owners = [run, *self.ancestry(value(run, "w:rPr/w:rStyle"))]
        owners += self.ancestry(value(paragraph, "w:pPr/w:pStyle"))
        return {
            setting.tag.removeprefix(W): setting.get(W + "val", "1")
            for owner in reversed(owners)
            for setting in owner.iterfind(f"{W}rPr/*")
        }

    def heading_level(self, paragraph: Element) -> int:
        owners = [paragraph, *self.ancestry(value(paragraph, "w:pPr/w:pStyle"))]
        level = next(filter(None, (value(owner, "w:pPr/w:outlineLvl") for owner in owners)), BODY_TEXT)
        return 0 if level == BODY_TEXT else int(level) + 1

    def next_number(self, paragraph: Element) -> str:
        """The paragraph's automatic number, such as "7.2", or "-". Call it once for each, in order."""
        owners = [paragraph, *self.ancestry(value(paragraph, "w:pPr/w:pStyle"))]
        list_id = next(filter(None, (value(owner, "w:pPr/w:numPr/w:numId") for owner in owners)), "")
        depth = int(next(filter(None, (value(owner, "w:pPr/w:numPr/w:ilvl") for owner in owners)), 0))
        scheme_id = value(self._lists.get(list_id), "w:abstractNumId") or ""
        levels = _by_id(self._schemes.get(scheme_id), "lvl", "ilvl")
        if (form := value(levels.get(str(depth)), "w:numFmt")) in (None, "bullet"):
            return "-" if form else ""
        counters = self._counters[scheme_id]
        restart = value(self._lists[list_id], f"w:lvlOverride[@w:ilvl='{depth}']/w:startOverride")
        if restart and (list_id, depth) not in self._started:
            counters[depth] = int(restart) - 1
        self._started.add((list_id, depth))
        for level in range(depth + 1):
            counters.setdefault(level, int(value(levels.get(str(level)), "w:start") or 1) - (level == depth))
        counters[depth] += 1
        for deeper in [level for level in counters if level > depth]:
            del counters[deeper]

        def spell(match: re.Match[str]) -> str:
            level = int(match[1]) - 1
            return spell_number(counters.get(level, 1), value(levels.get(str(level)), "w:numFmt") or "")

        return re.sub(r"%(\d)", spell, value(levels[str(depth)], "w:lvlText") or "")
