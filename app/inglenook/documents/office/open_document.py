"""OpenDocument files. What anydoc would drop or misread is first rewritten as plain text."""

from collections.abc import Iterator
from typing import Literal

from lxml import etree

from inglenook.core.errors import UserError
from inglenook.documents import unrounded
from inglenook.documents.anydoc_markdown import convert
from inglenook.documents.limits import ENCRYPTED
from inglenook.documents.notation import END_SCRIPT, NEW_LINE, NEW_PAGE, SCRIPTS, comment, table
from inglenook.documents.office.package import Element, Package, remove, resolve, text_of
from inglenook.documents.office.slides import as_pages
from inglenook.documents.omissions import Kind, not_read

_OFFICE, _TEXT, _TABLE, _STYLE, _DRAW, _SLIDES = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "text", "table", "style", "drawing", "presentation")
)
_PARAGRAPHS = (f"{_TEXT}p", f"{_TEXT}h")
_SLIDE_COMMENT = "{http://openoffice.org/2009/office}annotation"
_MANIFEST = "META-INF/manifest.xml"
_FORMATS: dict[str, Literal["odt", "ods", "odp"]] = {
    f"{_OFFICE}text": "odt",
    f"{_OFFICE}spreadsheet": "ods",
    f"{_OFFICE}presentation": "odp",
}

Styles = dict[str | None, dict[str, str]]


def read_open_document(package: Package) -> Iterator[str]:
    if _MANIFEST in package and package.tree(_MANIFEST).find(".//{*}encryption-data") is not None:
        raise UserError(ENCRYPTED, path=package.budget.path)
    body = package.tree("content.xml").find(f"{_OFFICE}body/*")
    if body is None or not (kind := _FORMATS.get(str(body.tag))):
        raise ValueError("it is no text, spreadsheet or presentation")
    package.budget.found_text(len(text_of(body)))
    styles, left_out = _styles(package), set[Kind]()
    if kind == "odt" and "styles.xml" in package:
        _add_headers(package.tree("styles.xml"), body)
    for changes in body.findall(f"{_TEXT}tracked-changes"):
        if changes.find(f".//{_TEXT}deletion") is not None:
            left_out.add("tracked deletions")
        remove(changes)
    if _apply_styles(body, styles):
        left_out.add("hidden text")
    _spell_out(package, body)
    if kind == "odt":
        yield from convert(package.repacked(), kind, package.budget)
        yield from (f"{not_read(each)}\n" for each in sorted(left_out))
        return
    pages = body.findall(f"{_TABLE}table" if kind == "ods" else f"{_DRAW}page")
    package.budget.check_pages(len(pages))
    for page in pages:
        (_repair_sheet if kind == "ods" else _repair_slide)(page, styles)
    if kind == "ods":
        _as_text_document(body)
    yield from as_pages(
        convert(package.repacked(), "odt" if kind == "ods" else kind, package.budget)
    )


def _styles(package: Package) -> Styles:
    """The properties that each style has or inherits, by their names without a namespace."""
    found: Styles = {}
    for part in filter(package.__contains__, ("styles.xml", "content.xml")):
        for style in package.tree(part).iter(f"{_STYLE}style"):
            own = {str(k).rpartition("}")[2]: str(v) for each in style for k, v in each.items()}
            inherited = found.get(style.get(f"{_STYLE}parent-style-name"), {})
            found[style.get(f"{_STYLE}name")] = inherited | own
    return found


def _element(tag: str, text: str) -> Element:
    (element := etree.Element(_TEXT + tag)).text = text
    return element


def _replace(element: Element, text: str) -> None:
    parent = element.getparent()
    is_inline = parent is not None and parent.tag in (*_PARAGRAPHS, f"{_TEXT}span", f"{_TEXT}a")
    element.addprevious(_element("span" if is_inline else "p", text))
    remove(element)


def _surround(first: Element, last: Element, opening: str, closing: str) -> None:
    first.text = opening + (first.text or "")
    last.append(_element("span", closing))


def _enclose(container: Element, label: str) -> None:
    if text_of(container).strip() and (lines := list(container.iter(*_PARAGRAPHS))):
        _surround(lines[0], lines[-1], f"[{label}: ", "]")


def _words(container: Element) -> str:
    for space in container.iter(f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
        space.text = " "
    return " ".join(map(text_of, container.iter(*_PARAGRAPHS)))


def _add_headers(styles: Element, body: Element) -> None:
    seen, headers = set(), list[Element]()
    for part in styles.findall(f".//{_STYLE}master-page/*"):
        key = label, _ = str(part.tag).removeprefix(_STYLE)[:6].capitalize(), text_of(part)
        is_shown = part.get(f"{_STYLE}display") != "false"
        if label in ("Header", "Footer") and is_shown and key not in seen:
            seen.add(key)
            _enclose(part, label)
            (headers if label == "Header" else body).extend(list(part))
    body[:0] = headers


def _apply_styles(body: Element, styles: Styles) -> bool:
    """Returns whether any text was hidden."""
    has_hidden = False
    for element in list(body.iter(f"{_TEXT}span", f"{_TEXT}section", *_PARAGRAPHS)):
        style = styles.get(element.get(f"{_TEXT}style-name"), {})
        shift = style.get("text-position", "0").split()[0].rstrip("%")
        if "none" in (style.get("display"), element.get(f"{_TEXT}display")):
            has_hidden |= bool(text_of(element).strip())
            remove(element)
        elif shift.strip("0."):
            position = "subscript" if shift == "sub" or shift.startswith("-") else "superscript"
            _surround(element, element, SCRIPTS[position], END_SCRIPT)
    return has_hidden


def _spell_out(package: Package, body: Element) -> None:
    for note in list(body.iter(f"{_OFFICE}annotation", _SLIDE_COMMENT)):
        if (cell := note.getparent()) is not None and cell.tag == f"{_TABLE}table-cell":
            cell.append(note)  # After the value.
        _replace(note, " " + comment(note.findtext("{*}creator"), _words(note)))
    for box in body.iter(f"{_DRAW}text-box") if body.tag == f"{_OFFICE}text" else ():
        _enclose(box, "Text box")
    for frame in list(body.iter(f"{_DRAW}frame")):
        if (text := _frame(package, frame)) is not None:
            _replace(frame, text)
    if body.tag != f"{_OFFICE}presentation":
        for shape in list(body.iter(f"{_DRAW}custom-shape", f"{_DRAW}rect", f"{_DRAW}ellipse")):
            _replace(shape, (words := _words(shape).strip()) and f" [Text box: {words}] ")
    for control in list(body.iter(f"{_DRAW}control")):
        _replace(control, not_read("embedded object", "form field"))


def _frame(package: Package, frame: Element) -> str | None:
    """The frame as text, or None if anydoc can read it itself."""
    if frame.find(f"{_TABLE}table") is not None:
        etree.strip_elements(frame, f"{_DRAW}image")  # Its preview.
        return None
    if frame.find(f"{_DRAW}text-box") is not None:
        return None
    description = frame.findtext("{*}desc") or frame.findtext("{*}title")
    if not len(frame) or frame[0].tag == f"{_DRAW}image":
        return not_read("picture", description)
    part = resolve("", frame[0].get("{http://www.w3.org/1999/xlink}href", "") + "/content.xml")
    if part != "content.xml" and part in package:
        if str((root := package.tree(part)).tag).endswith("}math"):
            return None
        if (chart := root.find(".//{*}chart/{*}chart")) is not None:
            return _chart(chart)
    return not_read("embedded object", description)


def _chart(chart: Element) -> str:
    title = "; ".join(map(_words, chart.iter("{*}title")))
    etree.strip_elements(chart, f"{_DRAW}g")
    rows = ([_words(cell) for cell in row] for row in chart.iter(f"{_TABLE}table-row"))
    text = f"\n[Chart{': ' * bool(title)}{title}]\n{''.join(table(rows))}"
    return text.replace("\n", NEW_LINE)


def _repair_slide(page: Element, styles: Styles) -> None:
    is_hidden = styles.get(page.get(f"{_DRAW}style-name"), {}).get("visibility") == "hidden"
    for notes in page.findall(f"{_SLIDES}notes"):
        for frame in notes.findall(f"*[@{_SLIDES}class]"):
            if frame.get(f"{_SLIDES}class") != "notes":
                remove(frame)
        _enclose(notes, "Speaker notes")
    page.insert(0, _element("p", NEW_PAGE + "[Hidden slide]" * is_hidden))
    for paragraph in page.findall(f".//{_DRAW}g/{_TEXT}p") + page.findall(f"{_TEXT}p"):
        paragraph.addprevious(frame := etree.Element(f"{_DRAW}frame"))
        etree.SubElement(frame, f"{_DRAW}text-box").append(paragraph)
    page[0].set(f"{_SLIDES}class", "title")  # Titles are written first.


def _repair_sheet(sheet: Element, styles: Styles) -> None:
    is_hidden = styles.get(sheet.get(f"{_TABLE}style-name"), {}).get("display") == "false"
    name = f"{NEW_PAGE}# {sheet.get(f'{_TABLE}name')}{' [Hidden sheet]' * is_hidden}"
    sheet.addprevious(_element("p", name))
    charts = [each for each in sheet.iter(f"{_TEXT}p") if (each.text or "").startswith(NEW_LINE)]
    for shape in reversed(sheet.findall(f"{_TABLE}shapes/*") + charts):
        sheet.addnext(shape)
    for row in sheet.iter(f"{_TABLE}table-row"):
        for cell in row:
            if (formula := cell.get(f"{_TABLE}formula")) and cell.find(f"{_TEXT}p") is None:
                cell.append(_element("p", formula.removeprefix("of:")))
        first = row.find(f"*/{_TEXT}p")
        if first is not None and row.get(f"{_TABLE}visibility", "visible") != "visible":
            first.text = f"[Hidden row] {first.text or ''}"


def _as_text_document(body: Element) -> None:
    """In a spreadsheet anydoc would write the stored values, not those that are displayed."""
    body.tag = f"{_OFFICE}text"
    for cell in body.iter(f"{_TABLE}table-cell"):
        if (line := cell.find(f"{_TEXT}p")) is not None:
            cell.attrib.pop(f"{_OFFICE}value-type", "")
            shown = text_of(line).removeprefix("[Hidden row] ")
            if mark := unrounded.mark(shown, cell.get(f"{_OFFICE}value", "")):
                line.append(_element("span", mark))
