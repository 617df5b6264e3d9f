"""An empty presentation in the site's look or the built-in one, and the two layouts that slides use."""

import io
from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.util import Pt

from bundwall.errors import InvalidInput
from bundwall_services.artifact.page_styles import recolour_theme

_BODIES = (PP_PLACEHOLDER.OBJECT, PP_PLACEHOLDER.BODY)
_TITLES = {PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE}
_FURNITURE = {PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER}
_SMALLEST_BODY = Pt(140)


def open_presentation(template: bytes | None) -> tuple[Any, Any, Any]:
    """The presentation, its layout for the first slide and its layout for the others."""
    presentation = _emptied(template) if template else _built_in()
    layouts = [layout for master in presentation.slide_masters for layout in master.slide_layouts]
    titled = [layout for layout in layouts if _TITLES.intersection(_types(layout))]
    roomy = [each for each in titled if (body := body_of(each)) and (body.height or 0) >= _SMALLEST_BODY]
    if not roomy:
        raise InvalidInput(
            "BAD_TEMPLATE",
            "The template has no layout with a title and a large content placeholder.",
            "Add one, such as Title and Content, in PowerPoint's Slide Master view.",
        )
    content = min(roomy, key=lambda each: (len(_types(each)), PP_PLACEHOLDER.OBJECT not in _types(each)))
    cover = next((each for each in titled if PP_PLACEHOLDER.SUBTITLE in _types(each)), content)
    return presentation, cover, content


def body_of(page: Any) -> Any:
    """The largest placeholder for content on a slide or layout, if there is one."""
    bodies = [shape for shape in page.placeholders if shape.placeholder_format.type in _BODIES]
    return max(bodies, key=lambda shape: (shape.width or 0) * (shape.height or 0), default=None)


def _types(layout: Any) -> list[PP_PLACEHOLDER]:
    return [
        kind for shape in layout.placeholders if (kind := shape.placeholder_format.type) not in _FURNITURE
    ]


def _emptied(template: bytes) -> Any:
    presentation: Any = pptx.Presentation(io.BytesIO(template))
    root = presentation.element
    slides = [slide.rId for slide in root.xpath("p:sldIdLst/p:sldId")]
    sections = "p:extLst/p:ext[*[local-name()='sectionLst']]"
    for listing in root.xpath(f"p:sldIdLst/p:sldId | p:custShowLst | {sections}"):
        listing.getparent().remove(listing)
    for key in slides:
        presentation.part.rels.pop(key)
    return presentation


def _built_in() -> Any:
    """python-pptx's own template, widened to 16:9, with titles on the left."""
    presentation: Any = pptx.Presentation()
    master = presentation.slide_master
    for layout in list(master.slide_layouts)[2:]:
        master.slide_layouts.remove(layout)
    presentation.slide_width = presentation.slide_width * 4 // 3
    presentation.element.sldSz.attrib.pop("type", None)
    for page in (master, *master.slide_layouts):
        for place in page.element.xpath("//a:xfrm/a:off | //a:xfrm/a:ext"):
            across = "x" if "x" in place.attrib else "cx"
            place.set(across, str(int(place.get(across)) * 4 // 3))
    title, body = list(master.placeholders)[:2]
    title.top, title.height, body.top, body.height = Pt(24), Pt(66), Pt(96), Pt(420)
    master.element.xpath("//p:titleStyle/a:lvl1pPr")[0].set("algn", "l")
    master.element.xpath("//p:titleStyle//a:defRPr")[0].set("b", "1")
    master.element.xpath("//p:titleStyle//a:schemeClr")[0].set("val", "accent1")
    for paragraph in master.slide_layouts[0].element.xpath("//a:lvl1pPr[@algn='ctr']"):
        paragraph.set("algn", "l")
    cover, subtitle = list(master.slide_layouts[0].placeholders)[:2]
    subtitle.left, subtitle.width = cover.left, cover.width
    recolour_theme(master.part)
    return presentation
