"""PowerPoint files. What anydoc would drop or misread is first rewritten as plain text boxes."""

from collections.abc import Iterable, Iterator
from copy import deepcopy

from lxml import etree

from inglenook.core.messages import PAGE_BREAK
from inglenook.documents.anydoc_markdown import convert
from inglenook.documents.notation import NEW_PAGE, comment, scripted
from inglenook.documents.office.charts import chart_in
from inglenook.documents.office.package import (
    DRAWING,
    RELATIONSHIP,
    Element,
    Package,
    remove,
    text_of,
)
from inglenook.documents.office.symbol_fonts import in_unicode
from inglenook.documents.omissions import not_read

_P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
_OFF = ("0", "false")


def read_slides(package: Package, main: str) -> Iterator[str]:
    links = package.links(main)
    listed = package.tree(main).iterfind(f"{_P}sldIdLst/{_P}sldId")
    slides = [links[slide.get(f"{RELATIONSHIP}id")].part for slide in listed]
    package.budget.check_pages(len(slides))
    authors = {
        author.get("id"): author.get("name")
        for part in package.linked(main, "commentAuthors", "authors")
        for author in package.tree(part)
    }
    length = 0
    for slide in dict.fromkeys(slides):
        _repair_slide(package, slide, authors)
        package.budget.found_text(length := length + len(text_of(package.tree(slide))))
        package.budget.finished_page()
    if slides:
        yield from as_pages(convert(package.repacked(), "pptx", package.budget))


def as_pages(blocks: Iterable[str]) -> Iterator[str]:
    """Each page begins with a block that holds NEW_PAGE."""
    has_begun = False
    for block in blocks:
        if NEW_PAGE in block:
            yield PAGE_BREAK * has_begun
            has_begun, block = True, block.partition(NEW_PAGE)[2].lstrip()
        yield block
    yield PAGE_BREAK


def mark_scripts(root: Element) -> None:
    for run in root.iter(f"{DRAWING}r"):
        properties, text = run.find(f"{DRAWING}rPr"), run.find(f"{DRAWING}t")
        if properties is not None and text is not None:
            if (font := properties.find(f"{DRAWING}latin")) is not None:
                text.text = in_unicode(text.text or "", font.get("typeface"))
            if shift := float(properties.get("baseline", "0").rstrip("%")):
                text.text = scripted(text.text or "", "superscript" if shift > 0 else "subscript")


def _shape(text: str) -> Element:
    element = shape = etree.Element(f"{_P}sp")
    for tag in (f"{_P}txBody", f"{DRAWING}p", f"{DRAWING}r", f"{DRAWING}t"):
        element = etree.SubElement(element, tag)
    element.text = text
    return shape


def _repair_slide(package: Package, part: str, authors: dict[str | None, str | None]) -> None:
    slide, links = package.tree(part), package.links(part)
    if (shapes := slide.find(f"{_P}cSld/{_P}spTree")) is None:
        raise ValueError(f"{part} is no slide")
    shapes.extend(_inherited_shapes(package, part))
    for name in shapes.findall(f".//{_P}cNvPr[@hidden]"):
        if name.get("hidden") not in _OFF and (shape := name.find("../..")) is not None:
            shapes.append(_shape(not_read("hidden text")))
            remove(shape)
    for frame in list(shapes.iter(f"{_P}graphicFrame")):
        if chart := chart_in(frame, package, links):
            outer = next(frame.iterancestors("{*}AlternateContent"), frame)
            outer.addprevious(_shape(chart))
            remove(outer)
    mark_scripts(shapes)
    for placeholder in list(shapes.iter(f"{_P}ph")):
        shape = next(placeholder.iterancestors(f"{_P}sp"), None)
        if placeholder.get("type") in ("ftr", "dt") and (text := _words(shape)):
            shapes.append(_shape(f"[Footer: {text}]"))
    for comments in package.linked(part, "comments"):
        for each in package.tree(comments).iter("{*}cm", "{*}reply"):
            text = each.findtext("{*}text") or _words(each.find("{*}txBody"))
            shapes.append(_shape(comment(authors.get(each.get("authorId")), text)))
    for notes in map(package.tree, package.linked(part, "notesSlide")):
        mark_scripts(notes)
        for placeholder in list(notes.iter(f"{_P}ph")):
            if placeholder.get("type") in ("sldNum", "hdr", "ftr", "dt"):
                remove(next(placeholder.iterancestors(f"{_P}sp"), placeholder))
        if _words(notes):
            shapes.append(_shape("[Speaker notes]"))
    shapes.insert(0, _shape(NEW_PAGE + "[Hidden slide]" * (slide.get("show") in _OFF)))


def _inherited_shapes(package: Package, part: str) -> Iterator[Element]:
    """Fixed text that the slide's layout and master put on it."""
    if package.tree(part).get("showMasterSp") in _OFF:
        return
    kind = "slideMaster" if package.tree(part).tag == f"{_P}sldLayout" else "slideLayout"
    if package.tree(part).tag != f"{_P}sldMaster":
        for base in package.linked(part, kind):
            for shape in package.tree(base).iter(f"{_P}sp"):
                if shape.find(f".//{_P}ph") is None and _words(shape):
                    yield deepcopy(shape)
            yield from _inherited_shapes(package, base)


def _words(shape: Element | None) -> str:
    paragraphs = () if shape is None else shape.iter(f"{DRAWING}p")
    return " ".join("".join(map(text_of, p.iter(f"{DRAWING}t"))) for p in paragraphs).strip()
