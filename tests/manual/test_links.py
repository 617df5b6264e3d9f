import re
from urllib.parse import urlsplit

from tests.manual.pages import PAGES, inline, tokens


def links(page):
    """Those that stay in the repository, as a file and an anchor."""
    targets = [token.attrGet("href") or token.attrGet("src") for token in inline(page)]
    parts = [urlsplit(target) for target in targets if target]
    here = PAGES[page]
    return [((here.parent / p.path).resolve() if p.path else here, p.fragment) for p in parts if not p.scheme]


def anchors(path):
    every = tokens(path)
    headings = [every[at + 1].content for at, token in enumerate(every) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_and_anchor_leads_somewhere():
    broken = [
        f"{page}: {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - {path.name for path, _ in links("README.md")} == {"README.md"}
