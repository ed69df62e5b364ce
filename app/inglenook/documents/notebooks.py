"""Jupyter notebooks: their cells, and the text that each gave."""

import json
import re
from collections.abc import Iterator
from typing import Any

from inglenook.core.errors import UserError
from inglenook.core.messages import PAGE_BREAK
from inglenook.documents.limits import Budget
from inglenook.documents.office.package import MAX_ELEMENTS, TOO_MANY_ELEMENTS
from inglenook.documents.omissions import not_read
from inglenook.documents.source import Source
from inglenook.documents.web_pages import as_markdown
from inglenook.markup.fencing import fenced

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_EMBEDDED_PICTURE = re.compile(
    r"""!\[([^\[\]\n]*)\]\((?:data|attachment):[^()]*\)|<img\b[^<>]*["']data:[^<>]*>"""
)
# The plain form of a table, a widget or a plot often names only the object.
_STAND_IN = re.compile(r"<[^\n]*>|")


def read_notebook(source: Source) -> Iterator[str]:
    text, budget = source.text(), source.budget
    if text.count("{") + text.count("[") > MAX_ELEMENTS:
        raise UserError(TOO_MANY_ELEMENTS, path=budget.path)
    notebook = json.loads(text)
    if not isinstance(notebook, dict) or not notebook.keys() & {"cells", "worksheets"}:
        raise ValueError("it has no cells")
    metadata = notebook.get("metadata", {})
    language = metadata.get("language_info", {}).get("name", "")
    language = language or metadata.get("kernelspec", {}).get("language", "")
    for sheet in notebook.get("worksheets", [notebook]):  # Version 3 had worksheets.
        for cell in sheet["cells"]:
            for block in _blocks(cell, language, budget):
                yield block.replace(PAGE_BREAK, "\n") + "\n\n"


def _blocks(cell: dict[str, Any], language: str, budget: Budget) -> Iterator[str]:
    text = _joined(cell.get("source", cell.get("input", "")))
    if text.strip() and cell.get("cell_type") == "code":
        yield fenced(text, language)
    elif text.strip():
        yield _EMBEDDED_PICTURE.sub(lambda match: not_read("picture", match[1]), text).rstrip()
    for output in cell.get("outputs", ()):
        if shown := _output(output, budget):
            yield f"[Output]\n{shown}"


def _output(output: dict[str, Any], budget: Budget) -> str:
    if "ename" in output:
        lines = output.get("traceback") or [f"{output['ename']}: {output.get('evalue', '')}"]
        return _printed("\n".join(lines))
    forms = output.get("data", output)
    if any(form.startswith("image/") or form in ("png", "jpeg", "svg") for form in forms):
        return not_read("picture")
    for form in ("text/markdown", "text/latex"):
        if form in forms:
            return _joined(forms[form]).strip()
    plain = _joined(forms.get("text/plain", forms.get("text", "")))
    budget.check_text(plain.count("\n"))
    if "text/html" in forms and (text := as_markdown(_joined(forms["text/html"]), budget).strip()):
        return text
    if _STAND_IN.fullmatch(plain) and "data" in output:
        if "application/json" in forms:
            return fenced(json.dumps(forms["application/json"], ensure_ascii=False), "json")
        if forms.keys() - {"text/plain"}:
            return not_read("embedded object", plain.strip("<>"))
    return _printed(plain)


def _printed(text: str) -> str:
    """As a terminal leaves it: a progress bar writes over its line."""
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in _COLOUR.sub("", text).split("\n"))
    return fenced("\n".join(lines)) if text.strip() else ""


def _joined(text: str | list[str]) -> str:
    return "".join(text)
