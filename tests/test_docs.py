"""The manual's links, and the page that is generated."""

import re
import runpy
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def local_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        yield (page.parent / name).resolve() if name else page, anchor


def test_every_link_leads_to_a_file_and_a_heading():
    links = [(page.name, *link) for page in PAGES for link in local_links(page)]
    assert len(links) > len(PAGES)
    assert not [
        (source, target.name, anchor)
        for source, target, anchor in links
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


def test_every_page_and_picture_is_linked_to():
    targets = {target for page in PAGES for target, _ in local_links(page) if target != page}
    assert {*ROOT.glob("docs/*.md"), *ROOT.glob("docs/*.png")} - targets == set()


def test_the_settings_reference_is_current():
    script = runpy.run_path(ROOT / "packaging" / "settings_reference.py")
    assert script["PAGE"].read_text(encoding="utf-8") == script["reference"]()
