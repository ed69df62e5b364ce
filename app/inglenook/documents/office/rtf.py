"""RTF files. What anydoc would drop or misread is first rewritten as plain text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from inglenook.documents.anydoc_markdown import convert
from inglenook.documents.limits import Budget
from inglenook.documents.notation import END_SCRIPT, LEAST_SHIFT, SCRIPTS, comment_label
from inglenook.documents.office.symbol_fonts import SYMBOL_FONTS, in_unicode
from inglenook.documents.omissions import Kind, not_read
from inglenook.documents.source import BLANKS, Source

_TOKEN = re.compile(rb"(\\\*[\r\n]*)?\\([a-zA-Z]+)(-?\d{1,10})? ?|\\'..|\\.|[{}]|[^\\{}]+", re.S)
_FONT = re.compile(
    rb"\\f(\d+)(?:\\[a-z]+\d*|\{\\\*[^{}]*\}|\s){0,50}+(Symbol|Wingdings 2|Wingdings)[;{]"
)
_AUTHOR = re.compile(rb"[^{}]*")
_LABELS = {
    **dict.fromkeys((b"header", b"headerl", b"headerr", b"headerf"), "Header"),
    **dict.fromkeys((b"footer", b"footerl", b"footerr", b"footerf"), "Footer"),
    b"shptxt": "Text box",
}
# Groups that hold no text of the document, as do those that begin with \*.
_DEFINITIONS = {b"fonttbl", b"stylesheet", b"info", b"colortbl"}
_STAND_INS = {b"nonshppict", b"shprslt"}  # Copies for older programs.
_BREAKS = {b"par", b"cell", b"row", b"line", b"sect", b"page"}
_CHARACTERS = {
    *(b"u", b"tab", b"line", b"par", b"bullet", b"emdash", b"endash", b"emspace", b"enspace"),
    *(b"lquote", b"rquote", b"ldblquote", b"rdblquote"),
}
_END_LABEL = "\ufdd6"
_EMPTY_LABEL = re.compile(rf"\[(?:{'|'.join(set(_LABELS.values()))}):\s*{_END_LABEL}")


@dataclass
class _Group:
    script: str = ""
    font: str | None = None
    is_deleted: bool = False
    is_hidden: bool = False
    is_definition: bool = False
    is_dropped: bool = False
    closing: bytes = b""


def read_rtf(source: Source) -> Iterator[str]:
    data, budget = source.whole().lstrip(BLANKS), source.budget
    # Most scripts are written as escapes, one or two to a character, which are slow to parse.
    numbered = sum(data.count(b"\\u%c" % start) for start in b"-123456789")
    budget.found_text(max(numbered, data.count(b"\\'") // 2))
    rewriter = _Rewriter(data, budget)
    text = "".join(convert(rewriter.rewritten(), "rtf", budget))
    *enclosed, rest = _EMPTY_LABEL.sub("", text).split(_END_LABEL)
    yield re.sub(r"\n{3,}", "\n\n", "]".join([*map(str.rstrip, enclosed), rest])).lstrip("\n")
    yield from (f"{not_read(kind)}\n" for kind in sorted(rewriter.left_out))


class _Rewriter:
    def __init__(self, data: bytes, budget: Budget) -> None:
        self._data, self._at = data, 0
        self._budget, self._length = budget, 0
        self._fonts = {int(key): name.decode() for key, name in _FONT.findall(data[: 2**18])}
        self._groups, self._written = [_Group()], bytearray()
        self._open_script, self._author = "", b""
        self.left_out = set[Kind]()

    def rewritten(self) -> bytes:
        while token := _TOKEN.match(self._data, self._at):
            self._at, group = token.end(), self._groups[-1]
            if token[0] == b"{":
                if len(self._groups) > 256:
                    raise RecursionError
                self._groups.append(replace(group, closing=b""))
                self._write(b"{")
            elif token[0] == b"}":
                self._close_group()
                if len(self._groups) == 1:
                    return bytes(self._written)
            elif token[2] == b"bin":
                self._at += max(0, int(token[3] or 0))
            elif not token[2] or token[2] in _CHARACTERS:
                self._character(token)
            elif not group.is_dropped:
                self._word(token)
        raise ValueError("its end is missing")

    def _write(self, data: bytes) -> None:
        if not self._groups[-1].is_dropped:
            self._written += data

    def _set_script(self, script: str) -> None:
        if script != self._open_script:
            self._write(_escaped(END_SCRIPT * bool(self._open_script) + script))
            self._open_script = script

    def _close_group(self) -> None:
        if not self._groups[-1].is_dropped:
            self._set_script("")
        group = self._groups.pop()
        self._write(group.closing + b"}")

    def _character(self, token: re.Match[bytes]) -> None:
        group, text = self._groups[-1], token[0]
        if group.is_definition or group.is_dropped or not text.strip(b"\r\n"):
            self._write(text)
        elif group.is_deleted or group.is_hidden:
            if text.strip() and token[2] not in _BREAKS:
                self.left_out.add("tracked deletions" if group.is_deleted else "hidden text")
            self._write(b"{}")  # Ends the control word before it.
        else:
            if not text.startswith(b"\\"):
                self._length += len(text)
                self._budget.found_text(self._length)
            self._set_script("" if token[2] in _BREAKS else group.script)
            self._write(_symbols(token, group.font) if group.font in SYMBOL_FONTS else text)

    def _word(self, token: re.Match[bytes]) -> None:
        group, word, is_on = self._groups[-1], token[2], token[3] != b"0"
        if self._destination(word, group):
            return
        if word in _BREAKS or token[1]:
            self._set_script("")
        if word == b"footnote":
            group.script, group.is_definition = "", False
        elif token[1] or word in _DEFINITIONS:
            group.is_definition = True
        elif word == b"plain":
            group.script, group.font, group.is_hidden, group.is_deleted = "", None, False, False
        elif word in (b"super", b"sub"):
            group.script = SCRIPTS[f"{word.decode()}script"] * is_on
        elif word in (b"up", b"dn"):
            position = "superscript" if word == b"up" else "subscript"
            group.script = SCRIPTS[position] * (abs(int(token[3] or LEAST_SHIFT)) >= LEAST_SHIFT)
        elif word == b"nosupersub":
            group.script = ""
        elif word == b"v":
            group.is_hidden = is_on
        elif word in (b"deleted", b"mvf"):
            group.is_deleted = is_on
        elif word == b"f":
            group.font = self._fonts.get(int(token[3] or 0))
        self._write(token[0].replace(b"\\striked", b"\\strike"))

    def _destination(self, word: bytes, group: _Group) -> bool:
        """Returns whether the word began a group that is rewritten."""
        if word == b"atnauthor" and (name := _AUTHOR.match(self._data, self._at)):
            self._author, group.is_dropped = name[0].strip(), True
        elif word == b"annotation":
            label = comment_label("\0" if self._author else None).encode()
            self._write(b" [" + label.replace(b"\0", self._author) + b": ")
            group.closing = _escaped(_END_LABEL)
        elif word in _LABELS:
            self._write(f"[{_LABELS[word]}: ".encode())
            group.closing = _escaped(_END_LABEL) + rb"\par"
        elif word == b"pict":
            self._write(b"" if group.is_deleted else not_read("picture").encode())
            group.is_dropped = True
        elif word in _STAND_INS:
            group.is_dropped = True
        elif word not in (b"shppict", b"shp", b"shpinst", b"shpgrp", b"sp", b"sn", b"sv"):
            return False
        elif word in (b"sn", b"sv"):  # A shape's properties, one of which can be its picture.
            group.is_dropped = word == b"sn" or not self._data.startswith(b"{", self._at)
            return True
        group.is_definition, group.script = False, ""
        return True


def _escaped(text: str) -> bytes:
    return rb"{\uc0" + b"".join(b"\\u%d " % ord(each) for each in text) + b"}"


def _symbols(token: re.Match[bytes], font: str | None) -> bytes:
    """`\\u` keeps its form, because the character that follows it is only its stand-in."""
    text = token[0]
    if token[2] == b"u":
        return b"\\u%d " % ord(in_unicode(chr(int(token[3] or 32) % 2**16), font))
    if text.startswith(b"\\'"):
        text = bytes.fromhex(text[2:].decode())
    elif text.startswith(b"\\"):
        return text
    letters = text.decode("latin-1").replace("\r", "").replace("\n", "")
    return token[0] if (signs := in_unicode(letters, font)) == letters else _escaped(signs)
