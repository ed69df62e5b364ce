"""HTML as Markdown.

anydoc drops text that stands where the standard allows none, as in many real pages, and
markdownify takes quadratic time over a list or a table.
"""

import re
from collections.abc import Iterator

from lxml import etree

from inglenook.core.errors import UserError
from inglenook.core.messages import PAGE_BREAK
from inglenook.documents.anydoc_markdown import list_marker, mathml_as_latex
from inglenook.documents.limits import TOO_DEEP, Budget
from inglenook.documents.notation import NEW_LINE, scripted, struck, table
from inglenook.documents.office.package import (
    MAX_ELEMENTS,
    TOO_MANY_ELEMENTS,
    Element,
    count_elements,
    text_of,
)
from inglenook.documents.omissions import not_read
from inglenook.documents.source import Source
from inglenook.markup.fencing import fenced

_UNSEEN = {"script", "style", "template", "datalist", "rp", "noframes"}
_EMBEDDED = {"iframe", "frame", "object", "embed", "video", "audio", "canvas"}
_BLOCKS = {
    *("address", "article", "aside", "body", "caption", "center", "dd", "details", "dialog"),
    *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "legend"),
    *("main", "nav", "p", "section", "summary", "title", "tr", "td", "th"),
}
_AROUND = {"q": ("“", "”"), "rt": ("(", ")"), "button": (" ", " "), "textarea": (" ", " ")}
_LISTS = ("ol", "ul", "menu")
_NUMBERING = {"a": "lower_alpha", "A": "upper_alpha", "i": "lower_roman", "I": "upper_roman"}
_HIDDEN = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")
_SHIFTED = re.compile(r"(?i)(?:vertical-align|text-position)\s*:\s*(super|sub)\b")
_SPACES = re.compile(r"[ \t\r\n\f]+")
_GAP = re.compile(r"(?<! ) *\n[ \n]*")
# Holds indents and code through the collapsing of white space.
_SPACE = "\ufdd5"


def read_web_page(source: Source) -> Iterator[str]:
    yield as_markdown(source.text(), source.budget)
    yield not_read("page source") + "\n"


def as_markdown(source: str, budget: Budget, style_sheet: str = "") -> str:
    # XHTML may close any element at once, where HTML would take all that follows as its content.
    source = re.sub(r"(?i)<(script|style|title|textarea|iframe)\b[^<>]*/>", "", source)
    # The parser stops at the end tags, and a browser doesn't.
    data = re.sub(r"(?i)</(body|html)\s*>", "", source).encode(errors="replace")
    if count_elements(data) > MAX_ELEMENTS:
        raise UserError(TOO_MANY_ELEMENTS, path=budget.path)
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = etree.fromstring(b"<html>" + data, parser)
    if any("depth" in error.message for error in parser.error_log):
        raise UserError(TOO_DEEP, path=budget.path)
    writer = _Writer(budget, style_sheet + "".join(map(text_of, root.iter("style"))))
    text = _tidy(writer.element(root)).replace(_SPACE, " ").replace(NEW_LINE, "\n")
    return f"{text}\n\n" + f"{not_read('hidden text')}\n\n" * writer.has_hidden_text


class _Writer:
    def __init__(self, budget: Budget, style_sheet: str) -> None:
        self._class_styles = _class_styles(style_sheet)
        self._budget, self._length = budget, 0
        self._markers: dict[Element, str] = {}
        self.has_hidden_text = False

    def element(self, element: Element) -> str:
        tag, style = str(element.tag), element.get("style", "")
        if tag in _UNSEEN:
            return ""
        if element.get("hidden") not in (None, "until-found") or _HIDDEN.search(style):
            self.has_hidden_text |= bool(text_of(element).strip())
            return ""
        if (whole := self._whole(element, tag)) is not None:
            return whole
        if tag in _LISTS:
            self._number(element)
        text = self._text(element.text) + "".join(
            [self.element(child) + self._text(child.tail) for child in element]
        )
        for name in element.get("class", "").split():
            style += self._class_styles.get(name, "")
        if "line-through" in style or tag in ("del", "s", "strike"):
            text = struck(text)
        if tag not in ("sup", "sub") and (shifted := _SHIFTED.search(style)):
            text = scripted(text, f"{shifted[1].lower()}script")
        return self._marked_up(element, tag, text)

    def _text(self, text: str | None) -> str:
        self._budget.check_text(len(text or ""))
        text = _SPACES.sub(" ", text or "")
        self._length += len(text.strip())
        self._budget.found_text(self._length)
        return text

    def _whole(self, element: Element, tag: str) -> str | None:
        """Converts the elements that aren't written child by child."""
        match tag:
            case "pre":
                for line_break in element.iter("br", "div"):
                    line_break.tail = "\n" + (line_break.tail or "").removeprefix("\n")
                code = fenced(text_of(element).replace(PAGE_BREAK, "\n").strip("\n"))
                return f"\n\n{code.replace(' ', _SPACE).replace(chr(10), NEW_LINE)}\n\n"
            case "table":
                return self._table(element)
            case "img":
                return not_read("picture", element.get("alt"))
            case "svg":
                return not_read("picture", " ".join(map(text_of, element.iter("title", "text"))))
            case "math":
                return f"${_latex(element)}$"
            case "input":
                return _input(element)
            case "select":
                options = list(element.iter("option"))
                chosen = [option for option in options if option.get("selected") is not None]
                return f" {', '.join(self._text(text_of(o)) for o in chosen or options[:1])} "
        return None

    def _marked_up(self, element: Element, tag: str, text: str) -> str:
        match tag:
            case "h1" | "h2" | "h3" | "h4" | "h5" | "h6" if text.strip():
                return f"\n\n{'#' * int(tag[1])} {' '.join(text.split())}\n\n"
            case "li":
                marker = self._markers.pop(element, "-")
                return f"\n{marker} " + _prefixed(text, _SPACE * 3)
            case "ol" | "ul" | "menu":
                return f"\n{text}\n\n"
            case "blockquote":
                return f"\n\n> {_prefixed(text, '> ')}\n\n"
            case "br":
                return "\n"
            case "hr":
                return "\n\n---\n\n"
            case "sup" | "sub":
                return scripted(text, "superscript" if tag == "sup" else "subscript")
            case "a" if element.get("href", "").startswith(("http:", "https:", "mailto:")):
                words, address = text.strip(), element.get("href", "")
                if words and "\n" not in text and words not in address:
                    return text.replace(words, f"[{words}]({address})", 1)
        if tag in _EMBEDDED:
            return not_read("embedded object", element.get("title")) + text
        before, after = _AROUND.get(tag, ("\n\n" * (tag in _BLOCKS),) * 2)
        return f"{before}{text}{after}"

    def _number(self, items: Element) -> None:
        if items.tag != "ol":
            return
        entries = list(_within(items, ("li",), _LISTS))
        step = 1 if items.get("reversed") is None else -1
        number = _whole_number(items.get("start"), 1 if step > 0 else len(entries))
        kind = _NUMBERING.get(items.get("type", ""), "decimal")
        for entry in entries:
            number = _whole_number(entry.get("value"), number)
            self._markers[entry] = list_marker(kind, number)
            number += step

    def _table(self, element: Element) -> str:
        """A merged cell is written once. A table of tables only lays the page out."""
        lines = list(_within(element, ("tr",), ("table",)))
        if not lines or element.find(".//table") is not None:
            element.tag = "div"
            return self.element(element)
        rows, covered_until = [], dict[int, int]()
        for number, line in enumerate(lines):
            row: list[str] = []
            is_hidden = line.get("hidden") is not None or _HIDDEN.search(line.get("style", ""))
            for cell in list(_within(line, ("td", "th"), ())):
                while covered_until.get(len(row), 0) > number:
                    row.append("")
                width = min(1000, max(1, _whole_number(cell.get("colspan"), 1)))
                if (height := _whole_number(cell.get("rowspan"), 1)) > 1:
                    covered_until |= dict.fromkeys(
                        range(len(row), len(row) + width), number + height
                    )
                if is_hidden:
                    cell.set("hidden", "")
                row += [_tidy(self.element(cell)), *[""] * (width - 1)]
                cell.clear(keep_tail=True)
            self._length += 3 * len(row)
            if any(row):
                rows.append(row)
        element.tag = "div"
        rest = self.element(element)  # The caption, and whatever strayed between the cells.
        if rows:
            rows[0] += [""] * (max(map(len, rows)) - len(rows[0]))
        return f"{rest}{''.join(table(rows))}\n\n"


def _class_styles(style_sheet: str) -> dict[str, str]:
    """The CSS rules whose selector is a single class, as word processors write them."""
    styles = {}
    for rule in re.sub(r"/\*[^*]*\*/", "", style_sheet).split("}"):
        selectors, _, declarations = rule.partition("{")
        if "line-through" in declarations or _SHIFTED.search(declarations):
            for selector in selectors.split(","):
                if simple := re.fullmatch(r"\w*\.([\w-]+)", selector.strip()):
                    styles[simple[1]] = f";{declarations}"
    return styles


def _within(parent: Element, tags: tuple[str, ...], bounds: tuple[str, ...]) -> Iterator[Element]:
    """The outermost of these tags, at any depth, but not inside the `bounds`."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in bounds:
            yield from _within(child, tags, bounds)


def _tidy(text: str) -> str:
    text = _GAP.sub(lambda gap: "\n" * min(2, gap[0].count("\n")), text)
    return re.sub("  +", " ", text).strip()


def _prefixed(text: str, prefix: str) -> str:
    """Prefixes all lines but the first."""
    lines = _tidy(text).replace("\n\n", "\n")
    return lines.replace("\n", f"\n{prefix}").replace(NEW_LINE, NEW_LINE + prefix)


def _whole_number(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"-?\d{1,9}", text.strip()) else default


def _input(element: Element) -> str:
    kind = element.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return "☐" if element.get("checked") is None else "☒"
    return "" if kind in ("hidden", "password") else f" {element.get('value', '')} "


def _latex(math: Element) -> str:
    stated = math.findtext(".//annotation[@encoding='application/x-tex']") or math.get("alttext")
    return " ".join((stated or mathml_as_latex(math)).split())
