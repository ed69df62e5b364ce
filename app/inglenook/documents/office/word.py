"""Word files. What anydoc would drop or misread is first rewritten as plain runs of text."""

import re
from collections.abc import Iterator
from copy import deepcopy

from lxml import etree

from inglenook.documents.anydoc_markdown import convert
from inglenook.documents.notation import LEAST_SHIFT, NEW_LINE, comment_label, scripted
from inglenook.documents.office.charts import chart_in
from inglenook.documents.office.package import (
    RELATIONSHIP,
    Element,
    Package,
    remove,
    resolve,
    text_of,
)
from inglenook.documents.office.symbol_fonts import SYMBOL_FONTS, in_unicode
from inglenook.documents.office.word_numbering import repair_numbering, write_numerals
from inglenook.documents.omissions import Kind, not_read

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_VALUE, _OFF = f"{W}val", ("0", "false", "off")
_RUN_PROPERTIES = tuple(W + name for name in ("vertAlign", "vanish", "position", "rFonts"))


def read_word(package: Package, main: str) -> Iterator[str]:
    body = package.tree(main).find(f"{W}body")
    if body is None:
        raise ValueError("it has no body")
    package.budget.found_text(sum(len(text.text or "") for text in body.iter(f"{W}t")))
    _add_headers(package, main, body)
    _add_comments(package, main, body)
    styles, left_out = _run_styles(package, main), set[Kind]()
    parts = [main, *package.linked(main, "footnotes", "endnotes")]
    for part in parts:
        root = package.tree(part)
        if _accept_changes(root):
            left_out.add("tracked deletions")
        if _apply_run_properties(root, styles):
            left_out.add("hidden text")
        _spell_out(root)
        _mark_drawings(package, part)
    for part in package.linked(main, "numbering"):
        repair_numbering(package.tree(part), body)
    yield from map(write_numerals, convert(package.repacked(), "docx", package.budget))
    yield from (f"{not_read(kind)}\n" for kind in sorted(left_out))


def _text(text: str) -> Element:
    (element := etree.Element(f"{W}t")).text = text
    return element


def _run(text: str) -> Element:
    (run := etree.Element(f"{W}r")).append(_text(text))
    return run


def _paragraph(text: str = "") -> Element:
    (paragraph := etree.Element(f"{W}p")).append(_run(text))
    return paragraph


def _replace(element: Element, text: str) -> None:
    element.addprevious(_text(text))
    remove(element)


def _enclose(container: Element, label: str) -> None:
    """Wraps its blocks so that they read `[label: …]`."""
    if not len(container) or container[0].tag != f"{W}p":
        container.insert(0, _paragraph())
    if container[-1].tag != f"{W}p":
        container.append(_paragraph())
    container[0].insert(0, _run(f"[{label}: "))
    container[-1].append(_run("]"))


def _share_links(package: Package, part: str, main: str) -> None:
    """Copies a part's links to the main one, so that its pictures and links can move there."""
    for link in map(deepcopy, package.relationships(part)):
        link.set("Id", f"{part}#{link.get('Id')}")
        if link.get("TargetMode") != "External":
            link.set("Target", "/" + resolve(part, link.get("Target", "")))
        package.relationships(main).append(link)
    for element in package.tree(part).iter():
        for name, value in element.items():
            if name.startswith(RELATIONSHIP):
                element.set(name, f"{part}#{value}")


def _add_headers(package: Package, main: str, body: Element) -> None:
    """Adds each distinct one once: headers before the text, and footers after it."""
    links, seen = package.links(main), set()
    settings = map(package.tree, package.linked(main, "settings"))
    has_even = any(_is_on(each.find(f"{W}evenAndOddHeaders")) for each in settings)
    # A section inherits those of the section before, so one that shows them shows any.
    has_first = any(map(_is_on, body.iter(f"{W}titlePg")))
    headers: list[Element] = []
    for reference in list(body.iter(f"{W}headerReference", f"{W}footerReference")):
        if not {"even": has_even, "first": has_first}.get(reference.get(f"{W}type", ""), True):
            continue
        link = links[reference.get(f"{RELATIONSHIP}id")]
        root = package.tree(link.part)
        key = (link.kind, text_of(root).strip(), len(root.findall(f".//{W}drawing")))
        if key not in seen and (any(key[1:]) or root.find(f".//{W}pict") is not None):
            seen.add(key)
            _share_links(package, link.part, main)
            _enclose(root, link.kind.capitalize())
            (headers if link.kind == "header" else body).extend(list(root))
    body[:0] = headers


def _add_comments(package: Package, main: str, body: Element) -> None:
    """Adds each comment after the paragraph that it is about."""
    for part in package.linked(main, "comments"):
        _share_links(package, part, main)
        subjects, places = _commented_texts(body), {}
        for reference in body.iter(f"{W}commentReference"):
            places[reference.get(f"{W}id")] = next(reference.iterancestors(f"{W}p"), None)
        for comment in reversed(package.tree(part)):
            label, key = comment_label(comment.get(f"{W}author")), comment.get(f"{W}id")
            _enclose(comment, f"{label} on “{subjects[key]}”" if subjects.get(key) else label)
            if (place := places.get(key)) is None:
                body.extend(list(comment))
            else:
                for block in list(reversed(comment)):
                    place.addnext(block)


def _commented_texts(body: Element) -> dict[str | None, str]:
    texts, growing = dict[str | None, str](), set[str | None]()
    for element in body.iter(f"{W}commentRangeStart", f"{W}commentRangeEnd", f"{W}t"):
        if element.tag == f"{W}commentRangeStart":
            growing.add(element.get(f"{W}id"))
        elif element.tag == f"{W}commentRangeEnd":
            growing.discard(element.get(f"{W}id"))
        elif growing:
            position = element.find(f"../{W}rPr/{W}vertAlign")
            text = scripted(element.text or "", None if position is None else position.get(_VALUE))
            for key in list(growing):
                texts[key] = texts.get(key, "") + text
                if len(texts[key]) > 80:
                    texts[key] = re.sub(r"\s\S{0,20}$", "", texts[key][:80]) + "…"
                    growing.remove(key)
    return texts


def _accept_changes(root: Element) -> bool:
    """Returns whether anything was deleted."""
    changes = list(root.iter(f"{W}del", f"{W}moveFrom", f"{W}cellDel"))
    has_deletions = any(change.tag != f"{W}moveFrom" for change in changes)
    ended = []
    for change in changes:
        properties = change.getparent()
        owner = None if properties is None else properties.getparent()
        if properties is None or owner is None:
            continue
        if properties.tag in (f"{W}trPr", f"{W}tcPr"):
            remove(owner)
        elif owner.tag == f"{W}pPr":
            ended.append(owner.getparent())
        else:
            remove(change)
    for paragraph in reversed(ended):  # Without its mark it joins the next, and has no number.
        following = None if paragraph is None else paragraph.getnext()
        if paragraph is None:
            continue
        content = [child for child in paragraph if child.tag != f"{W}pPr"]
        if following is not None and following.tag == f"{W}p":
            for child in reversed(content):
                following.insert(0, child)
            remove(paragraph)
        elif not text_of(paragraph).strip():
            paragraph[:] = content
    etree.strip_tags(root, f"{W}ins", f"{W}moveTo")
    return has_deletions


def _is_on(switch: Element | None) -> bool:
    return switch is not None and switch.get(_VALUE) not in _OFF


def _properties(properties: Element | None) -> dict[str, str]:
    if properties is None:
        return {}
    return {
        str(each.tag).removeprefix(W): each.get(_VALUE) or each.get(f"{W}ascii") or "on"
        for each in properties.iterchildren(*_RUN_PROPERTIES)
    }


def _run_styles(package: Package, main: str) -> dict[str | None, dict[str, str]]:
    """The properties that each style has or inherits."""
    styles = {
        style.get(f"{W}styleId"): style
        for part in package.linked(main, "styles")
        for style in package.tree(part).iter(f"{W}style")
    }

    def inherited(name: str | None, depth: int = 0) -> dict[str, str]:
        if name not in styles or depth > 20:
            return {}
        base = styles[name].find(f"{W}basedOn")
        own = _properties(styles[name].find(f"{W}rPr"))
        return own if base is None else inherited(base.get(_VALUE), depth + 1) | own

    found = {name: inherited(name) for name in styles}
    return {name: properties for name, properties in found.items() if _matters(properties)}


def _matters(properties: dict[str, str]) -> bool:
    return bool(properties.keys() - {"rFonts"}) or properties.get("rFonts") in SYMBOL_FONTS


def _apply_run_properties(root: Element, styles: dict[str | None, dict[str, str]]) -> bool:
    """Returns whether any text was hidden."""
    runs: dict[Element, dict[str, str]] = {}
    for tag in ("pStyle", "rStyle"):  # Each overrides the one before.
        for style in root.iter(W + tag):
            if properties := styles.get(style.get(_VALUE)):
                owner = style.find("../..")
                if owner is not None and owner.tag in (f"{W}p", f"{W}r"):
                    for run in owner.iter(f"{W}r"):
                        runs.setdefault(run, {}).update(properties)
    for each in root.iter(*_RUN_PROPERTIES):
        if each.tag != f"{W}rFonts" or runs or each.get(f"{W}ascii") in SYMBOL_FONTS:
            direct = each.getparent()
            owner = None if direct is None else direct.getparent()
            is_run = owner is not None and owner.tag == f"{W}r"
            if owner is not None and is_run and (owner in runs or _matters(_properties(direct))):
                runs.setdefault(owner, {}).update(_properties(direct))
    has_hidden = False
    for run, properties in runs.items():
        is_hidden = properties.get("vanish", "off") not in _OFF
        for text in run.findall(f"{W}t"):
            has_hidden |= is_hidden and bool((text.text or "").strip())
            shown = "" if is_hidden else in_unicode(text.text or "", properties.get("rFonts"))
            text.text = scripted(shown, _position(properties, shown))
        for hyphen in run.findall(f"{W}noBreakHyphen"):
            _replace(hyphen, "" if is_hidden else scripted("-", properties.get("vertAlign")))
    return has_hidden


def _position(properties: dict[str, str], text: str) -> str | None:
    """Text can also be raised by hand, in half points. Long text is so moved only for its looks."""
    shift = properties.get("position", "")
    if len(text) <= 8 and re.fullmatch(r"-?\d+", shift) and abs(int(shift)) >= LEAST_SHIFT:
        return "superscript" if int(shift) > 0 else "subscript"
    return properties.get("vertAlign")


def _spell_out(root: Element) -> None:
    for hyphen in list(root.iter(f"{W}noBreakHyphen")):
        _replace(hyphen, "-")
    for tab in root.findall(f".//{W}r/{W}tab"):
        _replace(tab, "\t")
    for symbol in list(root.iter(f"{W}sym")):
        character = chr(int(symbol.get(f"{W}char", "20"), 16))
        position = symbol.find(f"../{W}rPr/{W}vertAlign")
        text = in_unicode(character, symbol.get(f"{W}font"))
        _replace(symbol, scripted(text, None if position is None else position.get(_VALUE)))
    for ruby in list(root.iter(f"{W}ruby")):
        base, reading = (text_of(ruby.find(W + tag)).strip() for tag in ("rubyBase", "rt"))
        _replace(ruby, f"{base}({reading})")
    for field in list(root.iter(f"{W}ffData")):
        if (start := field.getparent()) is not None:
            start.addprevious(_text(_choice(field)))
    for chunk in list(root.iter(f"{W}altChunk", f"{W}subDoc")):
        make = _paragraph if chunk.tag == f"{W}altChunk" else _run
        chunk.addprevious(make(not_read("embedded object", "document")))
    # anydoc skips table rows that stand inside these.
    etree.strip_elements(root, f"{W}sdtPr", f"{W}sdtEndPr", f"{W}customXmlPr", with_tail=False)
    etree.strip_tags(root, f"{W}sdt", f"{W}sdtContent", f"{W}customXml")


def _choice(field: Element) -> str:
    """A form's check box or list keeps its state outside the text."""
    if (box := field.find(f"{W}checkBox")) is not None:
        state = box.find(f"{W}checked")
        return "☒" if _is_on(box.find(f"{W}default") if state is None else state) else "☐"
    entries = [entry.get(_VALUE, "") for entry in field.iter(f"{W}listEntry")]
    chosen = field.findall(f"{W}ddList/{W}result") or field.findall(f"{W}ddList/{W}default")
    index = int(chosen[0].get(_VALUE, 0)) if chosen else 0
    return "".join(entries[index : index + 1])


def _mark_drawings(package: Package, part: str) -> None:
    root, links = package.tree(part), package.links(part)
    for choice in list(root.iter("{*}AlternateContent")):
        # anydoc would read the stand-in of a new kind of chart or canvas, and miss its content.
        drawing = choice.find(f"{{*}}Choice/{W}drawing")
        if drawing is not None and any(True for _ in drawing.iter("{*}chart", f"{W}txbxContent")):
            choice.addprevious(drawing)
            remove(choice)
    for box in list(root.iter(f"{W}txbxContent")):
        if text_of(box).strip():
            _enclose(box, "Text box")
    for drawing in reversed(list(root.iter(f"{W}drawing", f"{W}pict"))):
        has_boxes = drawing.find(f".//{W}txbxContent") is not None
        words = (each.get("string") for each in drawing.iter("{*}textpath"))
        texts = [f"[Watermark or WordArt: {text}]" for text in words if text]
        if chart := chart_in(drawing, package, links):
            texts.append(NEW_LINE + chart + NEW_LINE)
            etree.strip_elements(drawing, "{*}chart")
        if has_boxes:  # anydoc reads nothing else of such a drawing.
            texts += (not_read("picture") for _ in drawing.iterfind(".//{*}pic"))
            etree.strip_elements(drawing, "{*}pic")
        drawing.addprevious(_text("".join(texts)))
        if has_boxes and (paragraph := next(drawing.iterancestors(f"{W}p"), None)) is not None:
            etree.SubElement(paragraph, f"{W}r").append(drawing)  # Not in mid-sentence.
        elif texts:
            remove(drawing)
